package qp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/internal/order"
	"github.com/admm/admm/sparse"
)

const (
	// What elimination leaves of a dependent column is below this fraction of its diagonal entries.
	dependenceTolerance = 1e-11
	// A quadratic row's factor has at most this many entries: a dense one of 4,000 variables.
	maxRootEntries = 1 << 23
)

var errNotConvex = errors.New("its quadratic terms are not convex on the side that it limits")

// A factorColumn is a sparse column of a factor.
type factorColumn struct {
	index []int32
	value []float64
}

// squareRoot returns the columns of a sparse F with FFᵀ = q, one for each independent direction.
// Where rounding in the data has left q indefinite, it adds the smallest sufficient fraction of [ldl.RoundingShift].
func squareRoot(q *sparse.Matrix) (root []factorColumn, err error) {
	graph := order.Graph{Start: make([]int32, 1, q.Cols+1)}
	for j := range q.Cols {
		rows, _ := q.Column(j)
		for _, i := range rows {
			if int(i) != j {
				graph.Adjacent = append(graph.Adjacent, i)
			}
		}
		graph.Start = append(graph.Start, int32(len(graph.Adjacent)))
	}
	sequence, err := order.MinimumDegree(context.Background(), graph)
	if err != nil {
		return nil, err
	}
	root, err = newElimination(q, sequence).run(nil, 0)
	if errors.Is(err, errNotConvex) {
		shift := ldl.RoundingShift(q)
		for _, fraction := range ldl.ShiftFractions {
			root, err = newElimination(q, sequence).run(shift, fraction)
			if !errors.Is(err, errNotConvex) {
				break
			}
		}
	}
	for _, column := range root {
		for k, i := range column.index {
			column.index[k] = sequence[i]
		}
	}
	return root, err
}

// An elimination is a left-looking Cholesky factorization that passes over dependent columns,
// which package ldl would repair instead. Its indices are positions in the sequence.
type elimination struct {
	q                  *sparse.Matrix
	sequence, position []int32
	size               []float64 // the roots of q's diagonal

	waiting [][]factorColumn // by row, what is left of the columns whose next entry is there
	pattern []int32          // of the current column
	seen    []bool
	sum     []float64
}

func newElimination(q *sparse.Matrix, sequence []int32) *elimination {
	n := q.Cols
	e := &elimination{
		q: q, sequence: sequence, position: make([]int32, n), size: make([]float64, n),
		waiting: make([][]factorColumn, n), seen: make([]bool, n), sum: make([]float64, n),
	}
	for k, j := range sequence {
		e.position[j], e.size[k] = int32(k), math.Sqrt(math.Abs(q.At(int(j), int(j))))
	}
	return e
}

// run factors q + fraction·diag(shift). A nil shift is zero.
func (e *elimination) run(shift []float64, fraction float64) (root []factorColumn, err error) {
	entries := 0
	for k, j := range e.sequence {
		e.gather(int32(k))
		if shift != nil {
			e.sum[k] += fraction * shift[j]
		}
		if slices.ContainsFunc(e.pattern,
			func(i int32) bool { return !(math.Abs(e.sum[i]) <= dependenceTolerance*e.size[i]*e.size[k]) }) {
			if !(e.sum[k] > 0) {
				return nil, errNotConvex
			}
			root = append(root, e.column(math.Sqrt(e.sum[k])))
		}
		entries += len(e.pattern)
		if entries > maxRootEntries {
			return nil, fmt.Errorf("the factor of its quadratic terms has more than the limit of %d entries",
				maxRootEntries)
		}
		for _, i := range e.pattern {
			e.sum[i], e.seen[i] = 0, false
		}
	}
	return root, nil
}

// gather sums column k of what the earlier columns leave of q.
func (e *elimination) gather(k int32) {
	e.pattern = e.pattern[:0]
	e.add(k, 0)
	rows, values := e.q.Column(int(e.sequence[k]))
	for at, i := range rows {
		if e.position[i] >= k && values[at] != 0 {
			e.add(e.position[i], values[at])
		}
	}
	for _, c := range e.waiting[k] {
		for at, i := range c.index {
			e.add(i, -c.value[0]*c.value[at])
		}
		e.pass(c)
	}
	e.waiting[k] = nil
}

func (e *elimination) add(i int32, v float64) {
	e.sum[i] += v
	if !e.seen[i] {
		e.seen[i], e.pattern = true, append(e.pattern, i)
	}
}

// pass hands the rest of a column to the row of its second entry.
func (e *elimination) pass(c factorColumn) {
	if len(c.index) > 1 {
		e.waiting[c.index[1]] = append(e.waiting[c.index[1]], factorColumn{c.index[1:], c.value[1:]})
	}
}

func (e *elimination) column(pivot float64) factorColumn {
	slices.Sort(e.pattern)
	c := factorColumn{slices.Clone(e.pattern), make([]float64, len(e.pattern))}
	for at, i := range c.index {
		c.value[at] = e.sum[i] / pivot
	}
	e.pass(c)
	return c
}
