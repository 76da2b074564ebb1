package qp

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// One mistake in a loop repeats itself, and the first few errors show it.
const maxBuilderErrors = 10

// Builder assembles a [Model] from named variables and rows. Its zero value is
// an empty minimization. No method fails: mistakes are collected, and
// [Builder.Model] reports them by name. Do not copy a Builder that is in use,
// or use it from two goroutines at once.
type Builder struct {
	// Name becomes the model's name.
	Name string

	maximize        bool
	variables, rows intervals
	cost            []float64
	constant        float64
	p, a            sparse.Builder
	offsets         []float64 // the rows' constants; ends at the last one that was set
	products        []product // of the rows
	cones           []namedCone
	penalties       map[int]float64 // by row
	boundRows       map[int]Row     // by variable, the row that takes bounds with a penalty
	errs            []error
}

// Maximize asks for the largest objective instead of the smallest.
func (b *Builder) Maximize() { b.maximize = true }

// Constant adds c to the objective.
func (b *Builder) Constant(c float64) {
	b.constant += c
	if !kernel.IsFinite(b.constant) {
		b.fail("the objective's constant is %v", b.constant)
	}
}

// Quadratic adds c·x·y to the objective, so Quadratic(c, x, x) adds c·x². There
// is no factor ½ here: P gains 2c on its diagonal, or c on each side of it.
func (b *Builder) Quadratic(c float64, x, y Variable) {
	switch {
	case x.builder != b || y.builder != b:
		b.fail("a quadratic term has a variable that this builder did not declare")
	case !kernel.IsFinite(2 * c):
		b.fail("the coefficient of %q * %q in the objective is %v", x.Name(), y.Name(), c)
	case x == y:
		b.p.Add(x.index, x.index, 2*c)
	default:
		b.p.Add(x.index, y.index, c)
		b.p.Add(y.index, x.index, c)
	}
}

// Model returns the model built so far, which shares no storage with the builder.
// P and A are each a *[sparse.Matrix], in which a coefficient given as zero is a
// stored entry. The error lists the mistakes made, and matches [admm.ErrInvalid].
func (b *Builder) Model() (*Model, error) {
	n, m := len(b.variables.names), len(b.rows.names)
	if len(b.errs) > 0 {
		return nil, fmt.Errorf("%w: %w", admm.ErrInvalid, errors.Join(b.errs...))
	}
	a, err := b.a.Matrix(m, n)
	if err != nil {
		return nil, fmt.Errorf("%w: the sum of the rows' terms: %w", admm.ErrInvalid, err)
	}
	model := &Model{Name: b.Name, Maximize: b.maximize, Q: slices.Clone(b.cost), Constant: b.constant, A: a}
	model.Variables, model.Lower, model.Upper, model.BoundCompliance = b.variables.clone()
	model.Rows, model.RowLower, model.RowUpper, model.RowCompliance = b.rows.clone()
	b.moveBounds(model)
	for i, c := range b.offsets {
		model.RowLower[i], model.RowUpper[i] = model.RowLower[i]-c, model.RowUpper[i]-c
	}
	b.addSlacks(model, a)
	err = b.placeCones(model, a)
	if err == nil {
		err = b.liftQuadraticRows(model, a)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", admm.ErrInvalid, err)
	}
	model.recordReformulation(n, m)
	model.P, err = b.p.Matrix(len(model.Q), len(model.Q))
	if err != nil {
		return nil, fmt.Errorf("%w: the sum of the quadratic terms: %w", admm.ErrInvalid, err)
	}
	return model, nil
}

func (b *Builder) fail(format string, args ...any) {
	if len(b.errs) < maxBuilderErrors {
		b.errs = append(b.errs, fmt.Errorf(format, args...))
	}
}

// check records err, if there is one, as an error of the named row or variable.
func (b *Builder) check(kind, name string, err error) {
	if err != nil {
		b.fail("%s %q: %w", kind, name, err)
	}
}

// extended appends zeros to v until it has at least the given length.
func extended(v []float64, length int) []float64 {
	return append(v, make([]float64, max(length-len(v), 0))...)
}

// intervals holds what rows and variables both have: a name, two bounds and a compliance.
type intervals struct {
	nameTable
	lower, upper []float64
	compliance   []float64 // ends at the last one that was set
}

// declare appends an interval with no finite bound.
func (s *intervals) declare(name string) (int, error) {
	at, isNew := len(s.names), s.add(name)
	spareCapacity := cap(s.names) - at // as the names double, where append alone would copy five times as much
	s.lower = append(slices.Grow(s.lower, spareCapacity), math.Inf(-1))
	s.upper = append(slices.Grow(s.upper, spareCapacity), math.Inf(1))
	if !isNew {
		return at, errors.New("the name is declared twice")
	}
	return at, nil
}

// limit sets both bounds. Crossed bounds are no mistake: the solver calls them infeasible.
func (s *intervals) limit(at int, lower, upper float64) error {
	if !(lower < Infinity) {
		return fmt.Errorf("no value is at least %v", lower)
	}
	if !(upper > -Infinity) {
		return fmt.Errorf("no value is at most %v", upper)
	}
	if lower <= -Infinity {
		lower = math.Inf(-1)
	}
	if upper >= Infinity {
		upper = math.Inf(1)
	}
	s.lower[at], s.upper[at] = lower, upper
	return nil
}

func (s *intervals) soften(at int, compliance float64) error {
	if compliance < 0 || !kernel.IsFinite(compliance) {
		return fmt.Errorf("the compliance is %v, but must be finite and at least 0", compliance)
	}
	s.compliance = extended(s.compliance, at+1)
	s.compliance[at] = compliance
	return nil
}

func (s *intervals) clone() (names []string, lower, upper, compliance []float64) {
	if s.compliance != nil {
		compliance = extended(slices.Clone(s.compliance), len(s.names))
	}
	return slices.Clone(s.names), slices.Clone(s.lower), slices.Clone(s.upper), compliance
}
