package distributed

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit/internal/duality"
	"github.com/admm/admm/fit/internal/penalty"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

func (s *Solver) objective() float64 { return s.at.Value + s.Penalty.Value(s.theta) }

// size returns what the gap is relative to.
func (s *Solver) size() float64 {
	return max(duality.ComputeGapScale(s.objective(), s.null), math.SmallestNonzeroFloat64)
}

// violation returns how far θ is past the linear constraints, beyond what is allowed.
func (s *Solver) violation() float64 {
	activity := make([]float64, s.A.Rows)
	s.A.DoNonZero(func(i, v int, a float64) { activity[i] += a * s.theta[v] })
	return s.Violation(activity) - duality.FeasibilityRatio*s.Tolerance*kernel.MaxAbs(s.theta)
}

// totalCorrelation returns the correlations of p plus Aᵀy, for the constraints' multipliers y.
func (s *Solver) totalCorrelation(p point) []float64 {
	c := make([]float64, len(p.c))
	s.A.MulTransposed(c, s.model.dual)
	floats.Add(c, p.c)
	return c
}

// estimate returns the relative gap to the bound that the replies p give, whose correlations are c.
// It holds if c is zero on the free variables. A dual point that is scaled by t has a loss term
// of at least t·Dual + (1 − t)·Floor, since that is concave in t.
func (s *Solver) estimate(p point, c []float64) float64 {
	var conjugate penalty.Conjugate
	s.Penalty.Conjugate(&conjugate, s.theta, c)
	best := p.Floor
	for _, t := range []float64{conjugate.Needed, conjugate.Clean} {
		if bound := t*(p.Dual+s.MinDualTerm(s.model.dual)) + (1-t)*p.Floor - conjugate.At(t); bound > best {
			best = bound
		}
	}
	return (s.objective() - best) / s.size()
}

// certify returns the relative gap. It is proven if it is within the tolerance, which takes
// further rounds: they move the dual point until it is orthogonal to the free variables.
func (s *Solver) certify(ctx context.Context) (gap float64, err error) {
	if s.violation() > 0 {
		return math.Inf(1), nil
	}
	gap = (s.objective() - s.at.Floor) / s.size()
	if gap <= s.Tolerance {
		return max(gap, 0), nil
	}
	shift, p := make([]float64, len(s.theta)), s.at
	for projections := 0; ; projections++ {
		c := s.totalCorrelation(p)
		gap = s.estimate(p, c)
		inactive := s.findUnconverged(p, c)
		if inactive == nil || !(math.Abs(gap) <= s.Tolerance) {
			return math.Abs(gap), nil
		}
		if projections == duality.MaxProjections || !s.project(ctx, shift, c, inactive) {
			return 2 * s.Tolerance, nil
		}
		p, err = s.evaluate(ctx, s.theta, Query{Shift: s.spread(shift)}, func(i int, q *Query) {
			if x := s.at.shards[i].X; x != nil {
				q.Theta = x
			}
		})
		if err != nil {
			return math.Inf(1), err
		}
	}
}

// findUnconverged applies [duality.FindUnconverged] to the replies p, whose correlations are c.
func (s *Solver) findUnconverged(p point, c []float64) []int32 {
	return duality.FindUnconverged(s.Penalty, s.theta, c, func(v int32) float64 {
		return p.Terms*math.Sqrt(s.Size[s.Variables[v].Column]) + kernel.MaxAbs(s.model.dual)
	})
}

// project adds to shift a Newton step in the variables listed in inactive, and reports whether there is one.
func (s *Solver) project(ctx context.Context, shift, c []float64, inactive []int32) bool {
	k := len(inactive)
	if s.free == nil {
		return false
	}
	h, step, rows := make([]float64, k*k), make([]float64, k), make([]int, k)
	for a, ridge := range s.ridge(minDamping, inactive) {
		rows[a], _ = slices.BinarySearch(s.free, inactive[a])
		for b := range a + 1 {
			h[a*k+b] = s.at.Free[triangle(rows[a])+rows[b]]
		}
		h[a*k+a], step[a] = h[a*k+a]+ridge, c[inactive[a]]
	}
	var cholesky dense.Cholesky
	if cholesky.Factor(ctx, &s.model.dense.Workspace, dense.ByRows(k, k, h), 0) != nil {
		return false
	}
	cholesky.Solve(step, step)
	for a, v := range inactive {
		shift[v] += step[a]
	}
	return true
}

// isOversmoothed reports whether the smoothing error exceeds both threshold and a quarter of the gap tolerance.
func (s *Solver) isOversmoothed(threshold float64) bool {
	return s.at.Blunting > max(s.Tolerance*s.size()/4, threshold)
}

// checkGap records the gap in p and returns the status. It returns NumericalError after
// more than maxStallIterations steps in which neither the gap nor the objective decreased.
func (s *Solver) checkGap(p *iterate.Progress, method string, maxStallIterations int) iterate.Status {
	p.Method, p.Objective, p.Gap, p.Penalty = method, s.objective(), s.gap, s.Penalty.Lambda
	isNewMinimum := s.stall.RecordError(s.gap, 0.9)
	if isNewMinimum || s.stall.Steps == 1 || p.Objective < s.stallObjective-s.Tolerance*s.size()/100 {
		s.stallObjective, s.stall.StallCount = p.Objective, 0
	}
	switch {
	case s.at.Separates:
		return iterate.Unbounded
	case s.gap <= s.Tolerance:
		return iterate.Optimal
	case s.stall.StallCount > maxStallIterations:
		return iterate.NumericalError
	}
	return iterate.Running
}

// finishStep certifies a new point, and announces it.
func (s *Solver) finishStep(ctx context.Context) (err error) {
	s.gap, err = s.certify(ctx)
	if err != nil || s.Moved == nil {
		return err
	}
	return s.Moved(ctx)
}

// open returns a direction in a query's layout if nothing would stop the coefficients along it, and otherwise nil.
func (s *Solver) open(direction []float64) []float64 {
	if !s.Separable || s.Penalty.Lambda > 0 || s.A.Rows > 0 {
		return nil
	}
	for v, d := range direction {
		if d > 0 && !math.IsInf(s.Penalty.Upper[v], 1) || d < 0 && !math.IsInf(s.Penalty.Lower[v], -1) {
			return nil
		}
	}
	return s.spread(direction)
}
