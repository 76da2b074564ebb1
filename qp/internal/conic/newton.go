package conic

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/kkt"
)

const (
	// The barrier weight of a fixed variable.
	fixedWeight = 1e12
	// A factorization that needs more solves than this is cheaper to repeat with larger weights.
	refinementSteps = 8
	// The proximal weights grow by regularizationGrowth after an inaccurate factorization.
	regularizationGrowth, maxShift = 100, 1e-6
	// The eliminated cones' multipliers are refined at most this often.
	maxRepairs = 3
)

// linear is the Newton system of one step.
type linear struct {
	// By bound: λ/s, the residual, and the target of λΔs + sΔλ.
	theta, boundResidual, boundTarget []float64
	// By constraint: Σθ, the residual of an equality or a cone, and a cone's target. A matrix's target is
	// that of Δz + H⁻¹Δs, and scaledResidual is H⁻¹ times its residual.
	barrierWeight, residual, target, scaledResidual []float64
	// By constraint: the constant part of Δy, Δw, z = −y and its step.
	offset, deltaW, z, deltaZ []float64
	// By node.
	diagonal, rhs, solution, weight []float64
	gradient                        []float64

	worst float64 // the largest residual of this step's solves, relative to the allowed one
}

func (l *linear) allocate(p *form.Problem, nodes int) {
	form.Allocate(p.N+p.M, &l.barrierWeight, &l.residual, &l.target, &l.scaledResidual,
		&l.offset, &l.deltaW, &l.z, &l.deltaZ)
	form.Allocate(nodes, &l.diagonal, &l.rhs, &l.solution, &l.weight)
	l.gradient = make([]float64, p.N)
}

// linearize sets the residuals and K.
func (m *Method) linearize(ctx context.Context) {
	p, l, at, w := m.p, &m.linear, &m.at, m.residual.Activity
	clear(l.barrierWeight)
	for k, i := range m.ConstraintIndex {
		l.theta[k], l.boundResidual[k] = at.lambda[k]/at.slack[k], m.Sign[k]*w[i]-m.Bound[k]+at.slack[k]
		l.barrierWeight[i] += l.theta[k]
	}
	for _, i := range m.Equalities {
		l.barrierWeight[i], l.residual[i] = kkt.Off, w[i]-p.Lower[i]
		if int(i) < p.N {
			l.barrierWeight[i] = fixedWeight
		}
	}
	for from, to := range p.Linear {
		for i := from; i < to; i++ {
			if k := l.barrierWeight[i]; i < p.N {
				l.diagonal[i] = k / (1 + p.Compliance[i]*k)
			} else {
				l.barrierWeight[i] = max(k, 1/kkt.Off)
				l.diagonal[m.node[i]] = 1/l.barrierWeight[i] + p.Compliance[i]
			}
		}
	}
	m.system.Clear()
	if m.extended != nil {
		m.extended.Clear()
	}
	for _, c := range m.cones {
		for i := c.First; i < c.First+c.Size; i++ {
			l.residual[i] = at.s[i] - w[i] + p.Lower[i]
		}
		if c.block != nil {
			c.block.assemble(m.system, c.strip, l.diagonal[c.node:][:c.Size], l.diagonal[c.pair:])
			continue
		}
		if m.extended != nil {
			c.matrix.addSchurExtended(ctx, m.extended)
		} else {
			c.matrix.addSchur(ctx, m.system, c.strip, l.diagonal)
		}
		c.matrix.divide(ctx, c.Of(l.scaledResidual), c.Of(l.residual))
	}
	m.weighResiduals()
}

// weighResiduals sets the residual that refinement allows in each equation.
func (m *Method) weighResiduals() {
	weight, gapWeight := m.linear.weight, 1/(form.Forcing*m.mu*math.Sqrt(m.degree+1))
	m.p.WeighResiduals(weight, m.node, m.residual, form.Point{X: m.at.x, Y: m.at.y}, m.verifier.Tolerance, gapWeight)
	for _, c := range m.cones {
		if c.block != nil && c.Size > largestDense {
			// A pair's residual enters the cone's rows through entries that are at most the square root of its H.
			size := kernel.MaxAbs(weight[c.node:][:c.Size])
			first, second := c.block.(*secondOrder).pairSizes()
			weight[c.pair], weight[c.pair+1] = size*first, size*second
		}
	}
}

// increaseRegularization raises the proximal weights, and reports whether to factor again.
func (m *Method) increaseRegularization() bool {
	if m.system.Shift >= maxShift || m.extended != nil {
		return false
	}
	m.system.Shift *= regularizationGrowth
	return true
}

// solve finds the step, with τ held, that removes the given fraction of the residuals and meets the targets.
func (m *Method) solve(ctx context.Context, d *variables, fraction float64) {
	l := &m.linear
	floats.ScaleTo(l.gradient, fraction, m.residual.Stationarity)
	worst := m.solveFor(ctx, d, fraction, true)
	if m.matrices {
		worst = max(worst, m.repairMatrices(ctx, d, fraction))
	}
	l.worst = max(l.worst, worst)
}

// solveFor solves for the gradient in place, with or without the targets, and returns the weighted residual.
func (m *Method) solveFor(ctx context.Context, d *variables, fraction float64, hasTargets bool) float64 {
	m.reduce(fraction, hasTargets)
	l := &m.linear
	m.solver.Solve(l.solution, l.rhs)
	worst, _ := m.solver.Refine(l.solution, l.rhs, l.weight, refinementSteps)
	m.expand(ctx, d, fraction, hasTargets)
	return worst
}

// reduce sets the right-hand side. Eliminating Δs and Δλ leaves Δy = barrierWeight·Δw + offset for
// each linear constraint, in series with its compliance, and the like for each matrix.
func (m *Method) reduce(fraction float64, hasTargets bool) {
	p, l := m.p, &m.linear
	clear(l.offset)
	clear(l.rhs)
	if !hasTargets {
		floats.ScaleTo(l.rhs[:p.N], -1, l.gradient)
		return
	}
	for k, i := range m.ConstraintIndex {
		l.offset[i] += m.Sign[k] * (l.theta[k]*fraction*l.boundResidual[k] + l.boundTarget[k]/m.at.slack[k])
	}
	for _, i := range m.Equalities {
		l.offset[i] = l.barrierWeight[i] * fraction * l.residual[i]
	}
	for from, to := range p.Linear {
		for i := from; i < to; i++ {
			if i < p.N {
				l.rhs[i] = -l.gradient[i] - l.offset[i]/(1+p.Compliance[i]*l.barrierWeight[i])
			} else {
				l.rhs[m.node[i]] = -l.offset[i] / l.barrierWeight[i]
			}
		}
	}
	for _, c := range m.cones {
		if c.block != nil {
			floats.AddScaledTo(l.rhs[c.node:][:c.Size], c.Of(l.target), fraction, c.Of(l.residual))
		} else {
			c.matrix.addTransposed(l.rhs,
				floats.AddScaledTo(c.Of(l.offset), c.Of(l.target), fraction, c.Of(l.scaledResidual)))
		}
	}
}

// expand completes a step from the solution of K.
func (m *Method) expand(ctx context.Context, d *variables, fraction float64, hasTargets bool) {
	p, l, at := m.p, &m.linear, &m.at
	copy(d.x, l.solution)
	for from, to := range p.Linear {
		for i := from; i < to; i++ {
			if k, c := l.barrierWeight[i], p.Compliance[i]; i < p.N {
				d.y[i] = (k*d.x[i] + l.offset[i]) / (1 + c*k)
				l.deltaW[i] = d.x[i] - c*d.y[i]
			} else {
				d.y[i] = l.solution[m.node[i]]
				l.deltaW[i] = d.y[i]/k + l.rhs[m.node[i]]
				if !kernel.IsFinite(p.Lower[i]) && !kernel.IsFinite(p.Upper[i]) {
					d.y[i] = 0 // any rounding error would make the gap infinite
				}
			}
		}
	}
	for k, i := range m.ConstraintIndex {
		target := 0.0
		if hasTargets {
			target = l.boundTarget[k]
		}
		d.lambda[k] = l.theta[k]*(m.Sign[k]*l.deltaW[i]+fraction*l.boundResidual[k]) + target/at.slack[k]
		d.slack[k] = (target - at.slack[k]*d.lambda[k]) / at.lambda[k]
	}
	for _, c := range m.cones {
		y, s, target := c.Of(d.y), c.Of(d.s), c.Of(l.target)
		if c.block != nil {
			copy(y, l.solution[c.node:])
			clear(s)
			if hasTargets {
				copy(s, target)
			}
			c.block.multiply(s, y)
			continue
		}
		floats.ScaleTo(s, -fraction, c.Of(l.residual))
		if m.extended != nil { // rounding Δx first would perturb Δy by ‖H⁻¹‖ times as much
			clear(y)
			c.matrix.addPacked(y, 1, c.matrix.sandwichExtended(c.matrix.z, s, m.extended.GetSolution()))
			c.matrix.addProduct(s, d.x)
		} else {
			c.matrix.addProduct(s, d.x)
			c.matrix.divide(ctx, y, s)
		}
		if hasTargets {
			floats.Sub(y, target)
		}
	}
}

// repairMatrices refines a step against the dual equation itself, which the Schur complement
// holds only up to its own rounding. It returns the remaining weighted residual.
func (m *Method) repairMatrices(ctx context.Context, d *variables, fraction float64) float64 {
	worst := m.computeDualResidual(d, fraction)
	for repairs := 0; worst > 1 && repairs < maxRepairs; repairs++ {
		m.solveFor(ctx, &m.repair, 0, false)
		floats.Add(m.repair.all, d.all)
		after := m.computeDualResidual(&m.repair, fraction)
		if !(after < worst) {
			break
		}
		*d, m.repair = m.repair, *d
		after, worst = after/worst, after
		if after > 0.5 {
			break
		}
	}
	return worst
}

// computeDualResidual stores a step's residual in the dual equation as the gradient, and returns its weighted size.
func (m *Method) computeDualResidual(d *variables, fraction float64) (worst float64) {
	p, l := m.p, &m.linear
	p.A.MulTransposed(l.gradient, d.y[p.N:])
	for j := range l.gradient {
		l.gradient[j] += fraction*m.residual.Stationarity[j] + d.y[j] + form.Dot(p.P, j, d.x)
		worst = max(worst, l.weight[j]*math.Abs(l.gradient[j]))
	}
	return worst
}
