package certificate

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/sparse"
)

const (
	// Each correction can identify further entries as zero, or add a cut.
	maxCorrections = 10
	// Refinement ends after this many corrections that do not halve an error below vanishingError.
	maxIdleCorrections, vanishingError = 2, 1e-2
	// Corrections that leave less than this fraction of the margin have removed what the candidate was to prove.
	minMarginFraction = 0.1
	// A correction that leaves less than this fraction of an entry has shown that it must be zero.
	vanishingFraction = 1e-4
	// The equations are dependent, so their block of the linear system needs a diagonal. Iterative refinement,
	// for up to maxRefinementSteps, takes it out again down to a residual of targetResidual.
	regularization, maxRefinementSteps, targetResidual = 1e-13, 8, 1e-16
)

// Refine is [Checker.Check] after least-squares corrections to the relative sizes of the vector's nonzero
// entries. An entry of the dependent part up to cutoff is driven to zero. The vector is the best one found.
func (c *Checker) Refine(ctx context.Context, p *form.Problem, kind Kind, vector []float64,
	cutoff float64) (backwardError float64, isValid bool) {
	c.load(p, kind, vector)
	c.cutoff = cutoff
	backwardError = math.Inf(1)
	firstMargin, idleCount := 0.0, 0
	for correctionCount := range maxCorrections {
		current, margin := c.evaluate(ctx), c.computeMargin()
		if correctionCount == 0 {
			firstMargin = margin
		}
		if math.IsNaN(current) || !(margin > minMarginFraction*firstMargin) {
			break
		}
		// Entries that have yet to vanish keep the error near 1, which is no sign of a stall.
		if current > backwardError/2 && current < vanishingError {
			idleCount++
		}
		if current < backwardError {
			backwardError = current
			c.store(vector)
		}
		// Half of the limit is left for the rounding errors of unscaling.
		if backwardError <= c.maxBackwardError/2 || idleCount == maxIdleCorrections || c.correct(ctx) != nil {
			break
		}
	}
	return backwardError, backwardError <= c.maxBackwardError
}

// correct adds size∘δ to u, for the least ‖δ‖ that satisfies the equations and is tangent to the cuts.
func (c *Checker) correct(ctx context.Context) error {
	support, equations, residuals := c.buildEquations()
	count := len(support)
	upper := ldl.Upper(sparse.Zero(count, count), equations, nil, make([]float64, count))
	factor, err := ldl.Analyze(ctx, upper, ldl.Options{Threads: c.Projector.Threads, Factorizations: 1, Leading: count})
	if err != nil {
		return err
	}
	identity := slices.Repeat([]float64{1}, count)
	diagonal := slices.Concat(identity, slices.Repeat([]float64{-regularization}, len(residuals)))
	if _, err := factor.Factor(ctx, diagonal); err != nil {
		return err
	}
	rhs := append(make([]float64, count), residuals...)
	solution := make([]float64, len(rhs))
	factor.Solve(solution, rhs)
	clear(diagonal[count:])
	weight := slices.Concat(identity, slices.Repeat([]float64{1 / targetResidual}, len(residuals)))
	new(ldl.Refiner).Refine(factor, solution, rhs, diagonal, weight, maxRefinementSteps)
	for k, i := range support {
		corrected := c.u[i] + c.size[i]*solution[k]
		if math.Abs(corrected) < vanishingFraction*math.Abs(c.u[i]) {
			corrected = 0
		}
		c.u[i] = corrected
	}
	return nil
}

// buildEquations returns the entries of u that may change, the equations for δ as columns of unit 1-norm, and
// their right-hand sides.
func (c *Checker) buildEquations() (support []int, equations *sparse.Matrix, residuals []float64) {
	position := make([]int32, len(c.u))
	for i, size := range c.size {
		if size > 0 {
			position[i] = int32(len(support))
			support = append(support, i)
		}
	}
	equations = sparse.Zero(len(support), 0)
	addTerm := func(i int, coefficient float64) {
		if term := coefficient * c.size[i]; term != 0 {
			equations.Index, equations.Value = append(equations.Index, position[i]), append(equations.Value, term)
		}
	}
	endEquation := func(residual float64) {
		terms, norm := equations.Value[equations.Start[equations.Cols]:], 0.0
		for _, term := range terms {
			norm += math.Abs(term)
		}
		if norm == 0 {
			return
		}
		for k := range terms {
			terms[k] /= norm
		}
		equations.Start, equations.Cols = append(equations.Start, int32(len(equations.Index))), equations.Cols+1
		residuals = append(residuals, residual/norm)
	}
	from, to := c.getDependentRange()
	for i := from; i < to; i++ {
		if i < c.from {
			addTerm(i, -1)
		}
		matrix, column, sign := c.getEquation(i)
		index, value := matrix.Column(column)
		for k, entry := range index {
			addTerm(c.from+int(entry), sign*value[k])
		}
		if i >= c.to {
			addTerm(i, -1)
		}
		endEquation(c.u[i] - c.value[i])
	}
	for _, k := range c.cones {
		for i := k.First; i < k.First+k.Size; i++ {
			addTerm(i, c.cut[i])
		}
		endEquation(0)
	}
	return support, equations, residuals
}
