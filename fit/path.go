package fit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/fit/internal/design"
	"github.com/admm/admm/fit/internal/newton"
	"github.com/admm/admm/internal/iterate"
)

// ErrSeparable is the error of a classifier at λ = 0 that has no optimum. It is also [admm.ErrUnbounded].
var ErrSeparable error = separable{}

type separable struct{}

func (separable) Unwrap() error { return admm.ErrUnbounded }
func (separable) Error() string {
	return "the classes are separable, so at λ = 0 there is no finite optimum; use a positive λ"
}

// Fit fits the model at one λ.
//
// The error is nil only for [admm.Optimal]. The result is nil only for rejected
// input, [admm.ErrInvalid], and otherwise holds the last iterate.
func Fit(ctx context.Context, data Data, lambda float64, options Options) (*Result, error) {
	options.Lambdas = []float64{lambda}
	path, err := Path(ctx, data, options)
	if path == nil {
		return nil, err
	}
	return &path[0], err
}

// Path fits the model at each λ of the options, and each fit starts from the one
// before. With an error, the last result is the iterate at which the path stopped.
func Path(ctx context.Context, data Data, options Options) ([]Result, error) {
	ctx, cancel := withLimit(ctx, options)
	defer cancel()
	t, err := newTask(ctx, data, options)
	if err != nil {
		return nil, err
	}
	rows, err := t.standardizeRows(t.weights, t.Threads)
	if err != nil {
		return nil, err
	}
	if t.compresses(rows.design, cmp.Or(len(t.Lambdas), t.Count)) {
		if sums, err := t.moments(ctx, rows, nil, 1); err == nil {
			rows = t.compress(sums[0], rows.standardization)
		}
	}
	return t.path(ctx, rows, t.Lambdas, t.Threads)
}

func withLimit(ctx context.Context, options Options) (context.Context, context.CancelFunc) {
	if options.TimeLimit > 0 {
		return context.WithTimeout(ctx, options.TimeLimit)
	}
	return context.WithCancel(ctx)
}

// sample is weighted rows as the solver sees them.
type sample struct {
	standardization
	design     *design.Design
	y, weights []float64
}

func (t *task) standardizeRows(weights []float64, threads int) (s sample, err error) {
	s.y, s.weights = t.y, normalized(weights)
	s.design, err = design.New(t.x.Columns, s.weights, !t.Raw, threads)
	if err != nil {
		return s, iterate.Invalid("X: %w", err)
	}
	s.center, s.scale = s.design.Center, s.design.Scale
	// A task without a target standardizes only its columns.
	if t.y != nil && t.Loss.getTraits().ShiftInvariant {
		// Subtracting one of its own values leaves a constant target exactly zero.
		s.y, s.target = slices.Clone(t.y), t.y[floats.MaxIdx(weights)]
		floats.AddConst(-s.target, s.y)
		// Predictions near zero round less, and a kink's smoothing magnifies their rounding.
		middle, _ := t.Loss.newLoss(s.y, s.weights, 1).Intercepts()
		floats.AddConst(-middle[0], s.y)
		s.target += middle[0]
	}
	return s, nil
}

func (t *task) solver(s sample, driver *iterate.Driver, constrained bool, threads int) *newton.Solver {
	problem := t.buildProblem(s.standardization, s.design.Scale[len(t.x.Columns)] != 0, constrained)
	problem.Design, problem.Loss = s.design, t.Loss.newLoss(s.y, s.weights, t.classes)
	return newton.New(problem, driver, t.Tolerance, threads)
}

// path fits the sample at each λ, or without any, along its own grid.
func (t *task) path(ctx context.Context, s sample, lambdas []float64, threads int) ([]Result, error) {
	driver := new(iterate.Driver)
	driver.Begin(iterate.Limits{MaxIterations: t.MaxIterations, OnProgress: t.Progress})
	solver := t.solver(s, driver, true, threads)
	if len(lambdas) == 0 {
		probe := solver
		if t.a.Rows > 0 {
			probe = t.solver(s, driver, false, threads) // the constraints may not allow zero at any λ
		}
		lambdas = t.grid(probe.LargestLambda(ctx, minL1Ratio))
	}
	solutions, status := solver.Path(ctx, lambdas)
	return t.results(solutions, status, solver.Variables, s.standardization)
}

// results returns a path on the data's own scale, with the error of the status at which it ended.
func (t *task) results(
	solutions []newton.Solution, status admm.Status, variables []newton.Variable, f standardization,
) ([]Result, error) {
	results := make([]Result, len(solutions))
	for k, found := range solutions {
		results[k] = t.result(found, variables, f, admm.Optimal)
	}
	last := &results[len(results)-1]
	if status != admm.Optimal {
		last.Status = status
	}
	switch last.Status {
	case admm.Optimal:
		return results, nil
	case admm.Unbounded:
		return results, ErrSeparable
	default:
		return results, fmt.Errorf("at λ = %.6g: %w", last.Lambda, last.Status.Err())
	}
}

const (
	// No λ makes ridge regression's coefficients zero, so its grid is that of this α.
	minL1Ratio = 1e-3
	// The grid's end. With more columns than rows, a smaller λ only interpolates.
	tallMinRatio, wideMinRatio = 1e-4, 1e-2
)

func (t *task) grid(largest float64) []float64 {
	if !(largest > 0 && largest < largestValue) {
		largest = 1 // nothing depends on λ
	}
	if t.Count == 1 {
		return []float64{largest}
	}
	ratio := tallMinRatio
	if countRows(t.weights) <= float64(len(t.x.Columns)) {
		ratio = wideMinRatio
	}
	return floats.LogSpan(make([]float64, t.Count), largest, largest*cmp.Or(t.MinRatio, ratio))
}
