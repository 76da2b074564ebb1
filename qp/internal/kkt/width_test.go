package kkt

import (
	"math/rand/v2"
	"testing"

	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/sparse"
)

func TestWidthTellsLinkedBlocksFromExpanders(t *testing.T) {
	const n, block, links = 20_000, 10, 100
	rng := rand.New(rand.NewPCG(1, 2))
	within := func(k int) int { return k*block + rng.IntN(block) }
	for _, c := range []struct {
		name   string
		rows   int
		column func(row, entry int) int
		wide   bool
	}{
		{"random", n / 2, func(_, _ int) int { return rng.IntN(n) }, true},
		{"tall and random", 5 * n, func(_, _ int) int { return rng.IntN(n) }, true},
		{"two stages", n / 2, func(row, entry int) int {
			if entry == 0 {
				return rng.IntN(links)
			}
			return within(2 * row / block)
		}, false},
		{"scenario tree", n / 2, func(row, entry int) int {
			if entry < 3 {
				return within(2 * row / block / 4)
			}
			return within(2 * row / block)
		}, false},
	} {
		var a sparse.Builder
		for row := range c.rows {
			for entry := range 8 {
				a.Add(row, c.column(row, entry), 1)
			}
		}
		rows, err := a.Matrix(c.rows, n)
		if err != nil {
			t.Fatal(err)
		}
		p := form.New(n, c.rows)
		p.P, p.A, p.At = sparse.Zero(n, n), rows, rows.Transpose()
		if width := estimateWidth(p, 0); c.wide && width < n/5 || !c.wide && width > 2*links {
			t.Errorf("%s: the width is %d", c.name, width)
		}
	}
}
