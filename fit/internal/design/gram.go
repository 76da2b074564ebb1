package design

import (
	"context"
	"slices"

	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

// A block of about this many values stays in the second-level cache between its packing and its product.
// Its rows are a multiple of the depth that a product takes at once.
const valuesInBlock, minBlockRows = 1 << 16, 128

// Gram multiplies columns with each other, a block of rows at a time. Its zero value is ready.
type Gram struct {
	Workspace dense.Workspace
	block     []float64
	factor    []float64
}

// Term is a column, times a factor for each row.
type Term struct {
	Column int
	Factor []float64
}

// Add adds α·ZᵀZ to the symmetric matrix h, where Z has the terms as its columns
// and only the given rows, which increase. It leaves out the first known terms'
// products among themselves, and with known > 0 fills only the other terms' rows of h.
func (g *Gram) Add(
	ctx context.Context, h dense.Matrix, alpha float64, d *Design, terms []Term, rows []int32, known int,
) error {
	k := len(terms)
	if k == known {
		return nil
	}
	for chunk := range slices.Chunk(rows, (1+valuesInBlock/k/minBlockRows)*minBlockRows) {
		m := len(chunk)
		g.block = slices.Grow(g.block[:0], m*k)[:m*k]
		g.pack(d, terms, chunk)
		z := dense.ByColumns(m, k, g.block)
		var err error
		if known == 0 {
			err = g.Workspace.AddGram(ctx, h, alpha, z)
		} else {
			fresh := dense.Matrix{
				Rows: k - known, Cols: k, RowStep: h.RowStep, ColStep: 1, Data: h.Data[known*h.RowStep:],
			}
			err = g.Workspace.AddProduct(ctx, fresh, alpha, dense.ByRows(k-known, m, g.block[known*m:]), z)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// pack fills the block with the terms' values in the given rows.
func (g *Gram) pack(d *Design, terms []Term, rows []int32) {
	m := len(rows)
	for t := 0; t < len(terms); {
		factor := terms[t].Factor
		if t == 0 || &factor[0] != &terms[t-1].Factor[0] {
			g.factor = g.factor[:0]
			for _, i := range rows {
				g.factor = append(g.factor, factor[i])
			}
		}
		unlike := func(other Term) bool { return !d.Dense(other.Column) || &other.Factor[0] != &factor[0] }
		if t+4 <= len(terms) && !slices.ContainsFunc(terms[t:t+4], unlike) {
			d.packFour(g.block[t*m:][:4*m], terms[t:t+4], rows, g.factor)
			t += 4
		} else {
			d.Pack(g.block[t*m:][:m], terms[t].Column, rows, g.factor)
			t++
		}
	}
}

// packFour is [Design.Pack] for four dense columns, whose waits for memory then overlap.
func (d *Design) packFour(dst []float64, terms []Term, rows []int32, factor []float64) {
	column := func(t int) (values kernel.Unchecked[float64], shift, scale float64) {
		j := terms[t].Column
		return kernel.Uncheck(d.Columns[j].Values), d.shift[j], d.Scale[j]
	}
	x0, shift0, scale0 := column(0)
	x1, shift1, scale1 := column(1)
	x2, shift2, scale2 := column(2)
	x3, shift3, scale3 := column(3)
	m, to := len(rows), kernel.Uncheck(dst)
	for at, f := range factor[:m] {
		i := int(rows[at])
		*to.At(at) = (*x0.At(i) - shift0) * scale0 * f
		*to.At(at + m) = (*x1.At(i) - shift1) * scale1 * f
		*to.At(at + 2*m) = (*x2.At(i) - shift2) * scale2 * f
		*to.At(at + 3*m) = (*x3.At(i) - shift3) * scale3 * f
	}
}

// Pack stores column j's values in the given rows, times the factors.
func (d *Design) Pack(dst []float64, j int, rows []int32, factor []float64) {
	c, shift, scale, factor := &d.Columns[j], d.shift[j], d.Scale[j], factor[:len(dst)]
	if d.Dense(j) {
		for at, i := range rows[:len(dst)] {
			dst[at] = (c.Values[i] - shift) * scale * factor[at]
		}
		return
	}
	clear(dst)
	k, _ := slices.BinarySearch(c.Rows, rows[0])
	for at := 0; k < len(c.Rows) && c.Rows[k] <= rows[len(rows)-1]; k++ {
		for rows[at] < c.Rows[k] {
			at++
		}
		if rows[at] == c.Rows[k] {
			dst[at] = c.Values[k] * scale * factor[at]
		}
	}
}
