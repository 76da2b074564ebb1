package newton

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit/internal/duality"
	"github.com/admm/admm/fit/internal/penalty"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

// certifier holds the dual point that bounds the optimum from below.
type certifier struct {
	u         mapValue
	objective float64

	mapValue    mapValue
	correlation []float64
	conjugate   penalty.Conjugate
	cholesky    dense.Cholesky
	hessian     []float64
}

// setGap returns the gap of the working set's problem. Where that is within the
// tolerance, it leaves the dual point with the certifier.
func (s *Solver) setGap(ctx context.Context) float64 {
	c, w := &s.certifier, &s.set
	c.objective = s.smoothed
	if s.isNonsmooth() || s.A.Rows > 0 {
		c.objective = s.Loss.Value(s.at.rows)
	}
	c.objective += w.penalty.Value(w.theta)
	// The first estimate spares the projection, and skips the free variables.
	gap := math.Abs(s.gap(&w.penalty, w.theta, w.correlation, s.dualPoint(), c.objective, false))
	violation := s.Violation(s.at.constraints) / max(kernel.MaxAbs(w.theta), math.SmallestNonzeroFloat64)
	gap = max(gap, violation/duality.FeasibilityRatio)
	if !(gap <= s.tolerance/2) {
		return gap
	}
	s.project(ctx)
	return s.gap(&w.penalty, w.theta, c.correlation, c.u, c.objective, true)
}

// gap returns the relative gap between the objective and the bound that a multiple
// of the dual point u gives, whose correlations with p's variables are given.
func (s *Solver) gap(
	p *penalty.Penalty, theta, correlation []float64, u mapValue, objective float64, strict bool,
) float64 {
	conjugate := &s.certifier.conjugate
	p.Conjugate(conjugate, theta, correlation)
	bound := func(scale float64) float64 {
		value := s.Loss.Dual(u.rows, scale) - conjugate.At(scale)
		if scale > 0 {
			value += scale * s.MinDualTerm(u.constraints)
		}
		return value
	}
	size := duality.ComputeGapScale(objective, s.null)
	best := math.Inf(-1)
	if !strict || len(s.findUnconverged(p, theta, correlation, u)) == 0 {
		best = bound(conjugate.Needed)
		if conjugate.Clean < conjugate.Needed && conjugate.Clean > 1-s.tolerance {
			best = max(best, bound(conjugate.Clean))
		}
	}
	if math.IsInf(best, -1) || objective <= s.tolerance*size && objective >= 0 {
		best = max(best, bound(0))
	}
	if objective == best {
		return 0
	}
	return (objective - best) / size
}

// findUnconverged applies [duality.FindUnconverged] to u. p is the full penalty or the working set's.
func (s *Solver) findUnconverged(p *penalty.Penalty, theta, correlation []float64, u mapValue) []int32 {
	rowNorm := -1.0 // ‖u.rows‖₁, computed on first use
	return duality.FindUnconverged(p, theta, correlation, func(v int32) float64 {
		if rowNorm < 0 {
			rowNorm = floats.Norm(u.rows, 1)
		}
		if p != s.Penalty {
			v = s.set.variables[v]
		}
		return rowNorm*math.Sqrt(s.Design.Size[s.Variables[v].Column]) + kernel.MaxAbs(u.constraints)
	})
}

// project makes a copy of the dual point orthogonal to the free variables. It moves
// as a Newton step in those variables would, which keeps it in the loss's domain.
func (s *Solver) project(ctx context.Context) {
	c, w := &s.certifier, &s.set
	copy(c.u.rows, s.slope.U)
	copy(c.u.constraints, s.constraints.dual)
	c.correlation = append(c.correlation[:0], w.correlation...)
	var factored []int32
	for range duality.MaxProjections {
		indices := s.findUnconverged(&w.penalty, w.theta, c.correlation, c.u)
		if len(indices) == 0 || len(indices) > largestDense {
			return
		}
		variables, step := make([]int32, len(indices)), make([]float64, len(indices))
		for k, a := range indices {
			variables[k], step[k] = w.variables[a], c.correlation[a]
		}
		if !slices.Equal(variables, factored) && s.factorFree(ctx, variables) != nil {
			return
		}
		factored = variables
		c.cholesky.Solve(step, step)
		s.apply(c.mapValue, variables, step)
		s.subtractHessian(c.u, c.mapValue)
		s.correlate(c.correlation, w.variables, c.u)
	}
}

func (s *Solver) factorFree(ctx context.Context, variables []int32) error {
	c, k := &s.certifier, len(variables)
	c.hessian = append(c.hessian[:0], make([]float64, k*k)...)
	h := dense.ByRows(k, k, c.hessian)
	if err := s.addHessian(ctx, h, variables, 0, 1); err != nil {
		return err
	}
	for a, v := range variables {
		// Columns may be dependent, or have no curvature at all.
		c.hessian[a*k+a] += 1e-11*c.hessian[a*k+a] + rounding*s.curvature*cmp.Or(s.Design.Size[s.Variables[v].Column], 1)
	}
	return c.cholesky.Factor(ctx, &s.gram.Workspace, h, 0)
}
