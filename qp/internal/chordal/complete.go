package chordal

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

// The search for a shift that makes the cliques definite starts at minShift times the largest entry, and multiplies
// it by shiftGrowth.
const minShift, shiftGrowth = 1e-15, 3

// A matrix up to this order is completed after the context has ended.
const maxUninterruptedOrder = 1000

// completion fills in a matrix that is known on its cliques.
type completion struct {
	products        dense.Workspace
	cholesky        dense.Cholesky
	n               int
	matrix, small   []float64
	getContextError func() error
}

// complete overwrites the entries of y that lie in no clique, so that Y = −y is as near to
// semidefinite as its cliques are. With the shift ε that makes those definite, it is the
// completion of Y + εI with the largest determinant, less εI. That makes a clique's own rows,
// given its shared ones, independent of all earlier rows.
func (c *completion) complete(y []float64, t tree) {
	n := t.cone.Order()
	isCancelled := func() bool { return n > maxUninterruptedOrder && c.getContextError() != nil }
	if isCancelled() {
		return
	}
	c.n, c.matrix = n, make([]float64, n*n)
	for _, k := range t.cliques {
		if isCancelled() {
			return
		}
		for _, i := range k.own {
			for _, j := range k.vertices() {
				c.set(i, j, -y[packed(i, j)]/weight(i, j))
			}
		}
	}
	largest := kernel.MaxAbs(c.matrix)
	shift := minShift * largest
	for _, k := range t.cliques {
		for shift > 0 && shift <= float64(n)*largest && !c.factor(k.vertices(), shift) {
			shift *= shiftGrowth
		}
	}
	var earlier []int32
	row, weights := make([]float64, n), make([]float64, n)
	for _, k := range slices.Backward(t.cliques) {
		if isCancelled() {
			return
		}
		if len(k.shared) > 0 && c.factor(k.shared, 2*shift) {
			others := slices.DeleteFunc(slices.Clone(earlier), func(j int32) bool { return slices.Contains(k.shared, j) })
			for _, i := range k.own {
				c.extend(i, k.shared, others, row, weights)
			}
		}
		earlier = append(earlier, k.own...)
	}
	for i := int32(0); int(i) < n && !isCancelled(); i++ {
		for j := range i + 1 {
			y[packed(i, j)] = -weight(i, j) * c.matrix[int(i)*n+int(j)]
		}
	}
}

func weight(i, j int32) float64 {
	if i == j {
		return 1
	}
	return math.Sqrt2
}

func (c *completion) set(i, j int32, v float64) {
	c.matrix[int(i)*c.n+int(j)], c.matrix[int(j)*c.n+int(i)] = v, v
}

// factor reports whether the shifted matrix on the given rows is definite. A check is never cut short.
func (c *completion) factor(rows []int32, shift float64) bool {
	c.small = c.small[:0]
	for _, i := range rows {
		for _, j := range rows {
			c.small = append(c.small, c.matrix[int(i)*c.n+int(j)])
		}
	}
	return c.cholesky.Factor(context.Background(), &c.products, dense.ByRows(len(rows), len(rows), c.small), shift) == nil
}

// extend sets Y[i, others] = Y[i, shared]·Y[shared, shared]⁻¹·Y[shared, others].
func (c *completion) extend(i int32, shared, others []int32, row, weights []float64) {
	for a, j := range shared {
		weights[a] = c.matrix[int(i)*c.n+int(j)]
	}
	c.cholesky.Solve(weights, weights)
	clear(row)
	for a, j := range shared {
		kernel.Axpy(weights[a], c.matrix[int(j)*c.n:][:c.n], row)
	}
	for _, j := range others {
		c.set(i, j, row[j])
	}
}
