// Package presolve removes the variables and rows that need no iteration, and
// maps points and certificates between the smaller problem and the original.
package presolve

import (
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
)

// Each pass looks at every row and column once. Chains of reductions longer
// than this gain too little to pay for the passes.
const maxPasses = 8

// Reduction is a problem with some of its constraints removed. Removing a
// variable's bound removes the variable.
type Reduction struct {
	// Problem is the smaller problem, or the original where nothing was removed.
	Problem  *form.Problem
	original *form.Problem

	kept  []int32   // the original of each constraint of Problem
	value []float64 // the values of the removed variables, and zero for the others
	steps []step

	// The state while reducing, by original constraint.
	lower, upper []float64
	cost         []float64
	removed      []bool
	conic        []bool  // or nil
	stale        []bool  // changed since it was last looked at
	length       []int32 // nonzero entries that remain in the column of A, or in the row
	// slop is the relative violation that counts as rounding in the data.
	slop float64

	conflictRow  int
	conflictSign float64
}

// None returns the reduction that removes nothing.
func None(p *form.Problem) *Reduction { return &Reduction{Problem: p, original: p} }

// Reduce presolves p, for a solve to the given tolerance. It leaves soft constraints and cones alone.
func Reduce(p *form.Problem, tolerance float64) *Reduction {
	r := &Reduction{
		Problem: p, original: p, slop: min(1e-9, tolerance/100),
		lower: slices.Clone(p.Lower), upper: slices.Clone(p.Upper), cost: slices.Clone(p.Q),
		value: make([]float64, p.N), removed: make([]bool, p.N+p.M), stale: make([]bool, p.N+p.M),
		length: make([]int32, p.N+p.M),
	}
	r.countEntries()
	if p.Cones != nil {
		r.conic = make([]bool, p.N+p.M)
		for _, c := range p.Cones {
			for k := range c.Size {
				r.conic[c.First+k] = true
			}
		}
	}
	for range maxPasses {
		before := len(r.steps)
		r.pass()
		if len(r.steps) == before || r.conflictSign != 0 {
			break
		}
	}
	if len(r.steps) > 0 {
		r.extract()
	}
	r.lower, r.upper, r.cost, r.stale, r.length = nil, nil, nil, nil, nil
	return r
}

func (r *Reduction) countEntries() {
	p := r.original
	for j := range p.N {
		index, value := p.A.Column(j)
		for k, i := range index {
			if value[k] != 0 {
				r.length[j]++
				r.length[p.N+int(i)]++
			}
		}
	}
	for i := range r.stale {
		r.stale[i] = true
	}
}

func (r *Reduction) pass() {
	for i, removed := range r.removed {
		if removed || !r.stale[i] || r.conflictSign != 0 {
			continue
		}
		r.stale[i] = false
		if i < r.original.N {
			r.reduceColumn(i)
		} else if r.conic == nil || !r.conic[i] {
			r.reduceRow(i)
		}
	}
}

// reduceColumn removes a variable that its bounds fix, or that the objective
// pushes to a bound with no row to resist.
func (r *Reduction) reduceColumn(j int) {
	p := r.original
	if p.Compliance[j] != 0 {
		return
	}
	if r.lower[j] == r.upper[j] {
		r.fix(j, r.lower[j])
		return
	}
	if p.P.Start[j] != p.P.Start[j+1] {
		return
	}
	mayFall, mayRise := r.cost[j] >= 0, r.cost[j] <= 0
	index, value := p.A.Column(j)
	for k := 0; k < len(index) && (mayFall || mayRise); k++ {
		if i := p.N + int(index[k]); !r.removed[i] && value[k] != 0 {
			below, above := kernel.IsFinite(r.lower[i]), kernel.IsFinite(r.upper[i])
			if value[k] < 0 {
				below, above = above, below
			}
			mayFall, mayRise = mayFall && !below, mayRise && !above
		}
	}
	switch {
	case mayFall && mayRise:
		r.fix(j, min(max(0, r.lower[j]), r.upper[j]))
	case mayFall && kernel.IsFinite(r.lower[j]):
		r.fix(j, r.lower[j])
	case mayRise && kernel.IsFinite(r.upper[j]):
		r.fix(j, r.upper[j])
	}
}

// fix removes variable j at the value x.
func (r *Reduction) fix(j int, x float64) {
	p := r.original
	r.steps = append(r.steps, step{kind: fixedVariable, variable: int32(j)})
	r.removed[j], r.value[j] = true, x
	index, value := p.A.Column(j)
	for k, row := range index {
		if i := p.N + int(row); value[k] != 0 {
			r.lower[i] -= value[k] * x
			r.upper[i] -= value[k] * x
			r.length[i]--
			r.stale[i] = true
		}
	}
	index, value = p.P.Column(j)
	for k, other := range index {
		r.cost[other] += value[k] * x
	}
}

// slack returns the violation of constraint i's bound, of the given sign, that counts as rounding.
func (r *Reduction) slack(i int, sign float64) float64 {
	return r.slop * (r.original.Unit[i] + math.Abs(r.original.Bound(i, sign)))
}
