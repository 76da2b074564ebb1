package newton

import (
	"cmp"
	"math"
	"slices"

	"github.com/admm/admm/fit/internal/design"
	"github.com/admm/admm/fit/internal/loss"
	"github.com/admm/admm/fit/internal/penalty"
	"github.com/admm/admm/internal/iterate"
)

// Solver fits one problem at a sequence of λ, each from the last.
type Solver struct {
	Problem
	driver    *iterate.Driver
	tolerance float64
	threads   int

	null      float64       // the loss of the intercepts alone
	exact     bool          // they fit every row
	smoother  loss.Smoother // nil unless the loss is piecewise linear-quadratic
	curvature float64       // typical of the loss
	// By variable: the value, and the correlation with the dual point at the last full pass.
	theta, correlation []float64
	earlier            []float64 // scratch, and zero between uses
	all                []int32
	byColumn           [][]float64 // that pass, by dual point and class
	checked            int         // passes so far

	set         workingSet
	at          mapValue // of θ
	slope       *loss.Derivatives
	constraints constraints
	smoothed    float64 // the loss and the constraints, as the Newton steps see them
	stepper     stepper
	certifier   certifier

	gram design.Gram
	sums []float64 // by class
	rows []int32
}

// New returns a solver that stands at the fit of the intercepts alone. They are the
// variables of the design's last column.
func New(p Problem, driver *iterate.Driver, tolerance float64, threads int) *Solver {
	count, m := len(p.Variables), p.A.Rows
	s := &Solver{
		Problem: p, driver: driver, tolerance: tolerance, threads: threads,
		theta: make([]float64, count), correlation: make([]float64, count), all: make([]int32, count),
		slope: loss.NewDerivatives(p.Design.N, p.Loss.Classes()), sums: make([]float64, p.Loss.Classes()),
	}
	s.gram.Workspace.Threads = threads
	s.stepper.dense.Workspace.Threads = threads
	s.stepper.lowRank.Workspace.Threads = threads
	s.smoother = p.Loss.Smoother()
	s.at = s.newMapValue()
	s.stepper.mapValue = s.newMapValue()
	s.certifier.u = s.newMapValue()
	s.certifier.mapValue = s.newMapValue()
	constants, exact := p.Loss.Intercepts()
	for v, at := range p.Variables {
		s.all[v] = int32(v)
		if int(at.Column) == len(p.Design.Columns)-1 {
			s.theta[v] = p.Penalty.Clip(int32(v), constants[at.Class])
		}
	}
	s.apply(s.at, s.all, s.theta)
	s.null, s.exact = p.Loss.Value(s.at.rows), exact && p.Design.Scale[len(p.Design.Scale)-1] != 0
	for v, x := range s.theta {
		s.theta[v] = p.Penalty.Clip(int32(v), x)
		s.exact = s.exact && s.theta[v] == x
	}
	s.restart()
	p.Loss.Smoothed(s.slope, s.at.rows)
	for _, root := range s.slope.Root {
		s.curvature += root * root
	}
	if s.smoother != nil {
		s.curvature = s.smoother.Curvature()
	}
	rho := firstConstraintRho * max(s.curvature, math.SmallestNonzeroFloat64)
	s.constraints = constraints{
		p.Lower, p.Upper, make([]float64, m), rho, constraintRange * rho, make([]float64, m), make([]float64, m),
	}
	s.exact = s.exact && s.Violation(s.at.constraints) == 0
	s.set = workingSet{member: make([]bool, len(p.Penalty.Units))}
	return s
}

// restart prepares the loss's smoothing for a new λ.
func (s *Solver) restart() {
	if s.smoother != nil {
		s.smoother.Restart(cmp.Or(s.null, 1))
	}
}

func (s *Solver) isNonsmooth() bool { return s.smoother != nil && s.smoother.IsNonsmooth() }

// quadratic reports whether the Hessian is constant.
func (s *Solver) quadratic() bool {
	return s.smoother != nil && s.smoother.Quadratic() && s.A.Rows == 0
}

// refresh takes the derivatives at the predictions, and correlates the working set with them.
func (s *Solver) refresh() {
	s.smoothed = s.Loss.Smoothed(s.slope, s.at.rows) + s.constraints.smoothed(s.at.constraints)
	s.correlate(s.set.correlation, s.set.variables, s.dualPoint())
}

func (s *Solver) dualPoint() mapValue { return mapValue{s.slope.U, s.constraints.dual} }

// workingSet is the units that may move, with a penalty and values of their own.
type workingSet struct {
	member             []bool // by unit
	variables          []int32
	penalty            penalty.Penalty
	theta, correlation []float64
}

func (s *Solver) admit(unit int) {
	w, u := &s.set, s.Penalty.Units[unit]
	w.member[unit] = true
	w.penalty.Add(s.Penalty, u)
	w.variables, w.theta = append(w.variables, s.all[u.From:u.To]...), append(w.theta, s.theta[u.From:u.To]...)
	w.correlation = slices.Grow(w.correlation[:0], len(w.theta))[:len(w.theta)]
}

// resetSet leaves only the units that are free or not zero, unless there are few.
func (s *Solver) resetSet() {
	w := &s.set
	clear(w.member)
	w.variables, w.theta = w.variables[:0], w.theta[:0]
	w.penalty = penalty.Penalty{Units: w.penalty.Units[:0], Lower: w.penalty.Lower[:0], Upper: w.penalty.Upper[:0]}
	s.stepper.forgetHessian()
	// With few variables and many rows, a second run of the multipliers would cost more steps than a small set saves.
	few := (s.isNonsmooth() || s.A.Rows > 0) && len(s.theta) <= fewVariables && s.Design.N > fewVariables*10
	for unit, u := range s.Penalty.Units {
		if few || u.Norm(s.theta) > 0 || u.L1+u.L2 == 0 && s.Penalty.Lower[u.From] < s.Penalty.Upper[u.From] {
			s.admit(unit)
		}
	}
}

const (
	// The set may gain this many units in a round, and half its support besides.
	minGrowth = 50
	// Sparse columns are so cheap to carry that it may gain one in this many of all.
	sparseGrowth = 100
	// It is rebuilt when it has this many times the units that it needs.
	staleSet     = 2
	fewVariables = 128
)

// growSet admits the units that come nearest to leaving zero at the given λ. Those
// whose correlation is below the fraction nearness of their threshold stay out.
func (s *Solver) growSet(lambda, nearness float64) {
	support, growth := 0, minGrowth
	if s.Design.Sparse() {
		growth = max(growth, len(s.Penalty.Units)/sparseGrowth)
	}
	for _, u := range s.set.penalty.Units {
		if u.Norm(s.set.theta) > 0 {
			support++
		}
	}
	if size := len(s.set.penalty.Units); size == 0 || size > staleSet*(support+growth) {
		s.resetSet()
	}
	var candidates []candidate
	capacity := support/2 + growth
	for unit, u := range s.Penalty.Units {
		if s.set.member[unit] || u.Norm(s.correlation) <= nearness*lambda*u.L1 {
			continue
		}
		if _, left := s.Penalty.Split(u, s.theta, s.correlation); left > nearness*lambda*u.L1 {
			candidates = append(candidates, candidate{unit, left / u.L1})
			if lambda*u.L1 == 0 {
				capacity++ // nothing holds it at zero
			}
		}
	}
	for _, c := range best(candidates, capacity) {
		s.admit(c.unit)
	}
}

type candidate struct {
	unit  int
	score float64
}

// best returns the count highest candidates, in order. It sorts only those that beat the best so far.
func best(candidates []candidate, count int) []candidate {
	kept, bar := candidates[:0], math.Inf(-1)
	cut := func() {
		slices.SortFunc(kept, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), a.unit-b.unit) })
		kept = kept[:min(count, len(kept))]
	}
	for _, c := range candidates {
		if c.score > bar {
			kept = append(kept, c)
			if len(kept) == 2*count {
				cut()
				bar = kept[count-1].score
			}
		}
	}
	cut()
	return kept
}
