package qp

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/kernel"
)

// objective returns ½xᵀPx + qᵀx + constant + ½yᵀCy at r. Subtracting the penalty from
// the solver's objective would lose digits where ρ is large.
func (b *Block) objective(r *Result) float64 {
	p := b.solver.problem
	b.p.MulTransposed(b.product, r.X)
	sum := p.Constant + kernel.Dot(b.q, r.X) + kernel.Dot(b.product, r.X)/2
	for j, z := range r.Z {
		sum += p.Compliance[j] * z * z / 2
	}
	for i, y := range r.Y {
		sum += p.Compliance[p.N+i] * y * y / 2
	}
	return sum
}

// Value implements [admm.Valuer]: it is f(x), so the negated objective of a maximization. At the last solution it
// needs no solve. Anywhere else it solves the model with the shared variables fixed, allowing a violation within
// the tolerance, and is NaN if that fails.
func (b *Block) Value(x []float64) float64 {
	if b.solved && slices.Equal(x, b.solution) {
		return b.solver.sense*b.last.Objective + 0
	}
	if len(x) != b.Size() || !kernel.IsFinite(kernel.MaxAbs(x)) {
		return math.NaN()
	}
	if value := b.valueWithin(x, 0); kernel.IsFinite(value) {
		return value
	}
	return b.valueWithin(x, b.accepted)
}

// valueWithin returns f(x) for the model whose hard bounds are moved out by slack·(1 + |bound|),
// and whose cones are enlarged likewise.
func (b *Block) valueWithin(x []float64, slack float64) float64 {
	s, p, n := b.solver, b.solver.problem, b.solver.problem.N
	lower, upper, compliance := slices.Clone(s.lower), slices.Clone(s.upper), slices.Clone(p.Compliance)
	for i, c := range compliance {
		if c == 0 && slack > 0 {
			lower[i] -= slack * (1 + min(math.Abs(lower[i]), Infinity))
			upper[i] += slack * (1 + min(math.Abs(upper[i]), Infinity))
		}
	}
	cones := slices.Clone(p.Cones)
	for k, c := range cones {
		vertex := c.Of(lower)
		copy(vertex, c.Of(s.lower))
		enlargeCone(c, vertex, slack*(1+kernel.MaxAbs(vertex)))
		for i := range c.Size {
			upper[c.First+i] = math.Inf(1)
		}
		cones[k].First -= n
	}
	softPenalty := 0.0
	for k, j := range b.shared {
		if violation := max(lower[j]-x[k], x[k]-upper[j]); violation > 0 {
			softPenalty += violation * violation / (2 * compliance[j])
		}
		lower[j], upper[j], compliance[j] = x[k], x[k], 0
	}
	if !kernel.IsFinite(softPenalty) {
		return math.Inf(1)
	}
	fixed := &Model{
		P: b.p, Q: b.q, Constant: p.Constant, A: p.A, Cones: cones,
		Lower: lower[:n], Upper: upper[:n], BoundCompliance: compliance[:n],
		RowLower: lower[n:], RowUpper: upper[n:], RowCompliance: compliance[n:],
	}
	options := s.options
	options.Start, options.Progress, options.Tolerance = Start{}, nil, b.accepted
	switch r, err := Solve(context.Background(), fixed, options); {
	case err == nil:
		return r.Objective + softPenalty
	case errors.Is(err, admm.ErrInfeasible):
		return math.Inf(1)
	case errors.Is(err, admm.ErrUnbounded):
		return math.Inf(-1)
	}
	return math.NaN()
}

// enlargeCone subtracts distance·e from the cone's vertex, for an e in the cone's interior.
// The translated cone then contains the original one in its interior.
func enlargeCone(c Cone, vertex []float64, distance float64) {
	switch c.Kind {
	case SecondOrder:
		vertex[0] -= distance
	case Rotated, Power, DualPower:
		vertex[0] -= distance
		vertex[1] -= distance
	case Exponential, DualExponential:
		vertex[0] -= distance
		vertex[1] -= distance
		vertex[2] += distance
	case Semidefinite:
		for i := range c.Order() {
			vertex[i*(i+3)/2] -= distance
		}
	}
}
