package ldl

import (
	"context"

	"github.com/admm/admm/internal/kernel"
)

// simplicialPart holds the columns that are eliminated one at a time. Each updates the simplicial
// columns above it at once, and leaves the rest of its update to the front above it.
type simplicialPart struct {
	kernel.Columns
	// inner is how many rows of each column are simplicial columns. They come first.
	inner []int32
	// targets has, for each column, each inner row a and each later row b, the
	// position of L(b, a) in Value.
	targets []int32
}

// listTargets fills inner and targets.
func (f *Factor) listTargets(l *layout) {
	inner, total := make([]int32, l.simplicial), 0
	for j := range inner {
		rows := l.rows[l.start[j]:l.start[j+1]]
		a := 0
		for ; a < len(rows) && rows[a] < l.simplicial; a++ {
			total += len(rows) - a - 1
		}
		inner[j] = int32(a)
	}
	targets, next := make([]int32, total), 0
	for j, count := range inner {
		rows := l.rows[l.start[j]:l.start[j+1]]
		for a, column := range rows[:count] {
			at := l.start[column]
			for _, i := range rows[a+1:] {
				for l.rows[at] != i {
					at++
				}
				targets[next] = at
				at, next = at+1, next+1
			}
		}
	}
	f.simplicial.inner, f.simplicial.targets = inner, targets
	f.factorWork += scatterCost * float64(total)
}

// eliminateSimplicial factors the simplicial columns, and returns the number of repairs.
func (f *Factor) eliminateSimplicial(ctx context.Context) (repaired int) {
	const pollColumns = 1 << 14
	value, pivot := kernel.Uncheck(f.simplicial.Value), kernel.Uncheck(f.pivot)
	targets := kernel.Uncheck(f.simplicial.targets)
	rows := kernel.Uncheck(f.simplicial.Index)
	j, k, next := 0, 0, 0
	for _, run := range f.simplicial.Runs {
		for range run.Columns {
			node := f.simplicial.Node[j]
			d := *pivot.At(int(node))
			if original := f.diagonal[node]; !acceptable(original, d) {
				d, repaired = replacement(original, d), repaired+1
			}
			inverse := 1 / d
			*pivot.At(int(node)), f.inverse[j] = d, inverse
			end := k + int(run.Count)
			for innerEnd := k + int(f.simplicial.inner[j]); k < innerEnd; k++ {
				l := *value.At(k) * inverse
				*pivot.At(int(*rows.At(k))) -= l * *value.At(k)
				*value.At(k) = l
				for b := k + 1; b < end; b, next = b+1, next+1 {
					*value.At(int(*targets.At(next))) -= l * *value.At(b)
				}
			}
			for ; k < end; k++ {
				*value.At(k) *= inverse
			}
			j++
			if j%pollColumns == 0 && ctx.Err() != nil {
				return repaired
			}
		}
	}
	return repaired
}
