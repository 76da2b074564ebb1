package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

// Validation is a path with its cross-validated losses.
type Validation struct {
	// Path is fitted to all the rows.
	Path []Result
	// Loss is the weighted mean loss of the held-out rows at each λ, and
	// StandardError is that of the folds' mean. Both are nil after an error.
	Loss, StandardError []float64
	// Best indexes the smallest loss, and OneSE the largest λ within one standard error of it.
	// After an error both index the last of Path.
	Best, OneSE int
	// Folds counts those that were held out, or is 0 after an error.
	Folds int
}

// CrossValidate fits a path to all the rows, and again without each fold, which is
// centered and standardized by its own training rows. The result is nil only for rejected input.
func CrossValidate(ctx context.Context, data Data, folds Folds, options Options) (*Validation, error) {
	ctx, cancel := withLimit(ctx, options)
	defer cancel()
	t, err := newTask(ctx, data, options)
	if err != nil {
		return nil, err
	}
	v := &validator{task: t, folds: folds}
	v.totals, err = folds.totals(t.weights)
	if err != nil {
		return nil, err
	}
	v.held, err = folds.heldOut(v.totals)
	if err != nil {
		return nil, err
	}
	v.allRows, err = t.standardizeRows(t.weights, t.Threads)
	if err != nil {
		return nil, err
	}
	return v.run(ctx)
}

type validator struct {
	*task
	folds   Folds
	totals  []float64 // the weight of each fold
	held    []int
	allRows sample
	sums    []dense.Matrix // each fold's moments, where the data is compressed
	lambdas []float64
}

// The folds' moments may hold as many values as a dense X, or this many.
const smallMoments = 1 << 22

func (v *validator) run(ctx context.Context) (*Validation, error) {
	p := len(v.x.Columns)
	if v.compresses(v.allRows.design, len(v.held)*cmp.Or(len(v.Lambdas), v.Count)) &&
		len(v.totals)*p*p < max(v.x.N*p, smallMoments) {
		// It fails only by the context, which the path then reports.
		v.sums, _ = v.moments(ctx, v.allRows, v.folds.Of, len(v.totals))
	}
	return v.validate(ctx)
}

// validate works from the folds' moments where it has them, and otherwise from the rows.
func (v *validator) validate(ctx context.Context) (*Validation, error) {
	if onProgress := v.Progress; onProgress != nil {
		var one sync.Mutex
		v.Progress = func(p admm.Progress) {
			one.Lock()
			defer one.Unlock()
			onProgress(p)
		}
	}
	all := v.allRows
	if v.sums != nil {
		all = v.compress(v.sumOf(func(int) bool { return true }), v.allRows.standardization)
	}
	path, err := v.path(ctx, all, v.Lambdas, v.Threads)
	out := &Validation{Path: path, Best: len(path) - 1, OneSE: len(path) - 1}
	if err != nil {
		return out, err
	}
	for _, r := range path {
		v.lambdas = append(v.lambdas, r.Lambda)
	}
	losses, errs := make([][]float64, len(v.held)), make([]error, len(v.held))
	new(kernel.Team).Run(v.Threads, len(v.held), func(_, k int) { losses[k], errs[k] = v.holdOut(ctx, v.held[k]) })
	if err := cmp.Or(errs...); err != nil {
		return out, err
	}
	v.summarize(out, losses)
	return out, nil
}

func (v *validator) sumOf(included func(fold int) bool) dense.Matrix {
	sum := dense.ByRows(v.sums[0].Rows, v.sums[0].Cols, make([]float64, len(v.sums[0].Data)))
	for fold, part := range v.sums {
		if included(fold) {
			kernel.Axpy(1, part.Data, sum.Data)
		}
	}
	return sum
}

// holdOut returns a fold's mean loss at each λ, under the fit that leaves it out.
func (v *validator) holdOut(ctx context.Context, fold int) (losses []float64, err error) {
	var training sample
	var score func(*Result) float64
	if v.sums != nil {
		training = v.compress(v.sumOf(func(other int) bool {
			return v.folds.trains(other, fold)
		}), v.allRows.standardization)
		score = func(r *Result) float64 { return squaredLoss(r, v.sums[fold], v.allRows.standardization) }
	} else {
		training, err = v.standardizeRows(v.folds.training(v.weights, fold), 1)
		if err != nil {
			return nil, err
		}
		score = v.scorer(fold)
	}
	path, err := v.path(ctx, training, v.lambdas, 1)
	if err != nil {
		return nil, fmt.Errorf("without fold %d: %w", fold+1, err)
	}
	for k := range path {
		losses = append(losses, score(&path[k]))
	}
	return losses, nil
}

// scorer returns the function that gives a result's mean loss on a fold.
func (v *validator) scorer(fold int) func(*Result) float64 {
	var rows []int
	var y, weights []float64
	for i, other := range v.folds.Of {
		if other == fold && v.weights[i] > 0 {
			rows, y, weights = append(rows, i), append(y, v.y[i]), append(weights, v.weights[i])
		}
	}
	loss := v.Loss.newLoss(y, normalized(weights), v.classes)
	all, held := make([]float64, v.x.N), make([]float64, len(rows)*v.classes)
	return func(r *Result) float64 {
		for class := range v.classes {
			r.link(all, v.x, class)
			for k, i := range rows {
				held[class*len(rows)+k] = all[i]
			}
		}
		if value := loss.Value(held); !math.IsNaN(value) {
			return value
		}
		return math.Inf(1)
	}
}

func (v *validator) summarize(out *Validation, losses [][]float64) {
	out.Folds = len(v.held)
	fractions := make([]float64, len(v.held))
	for k, fold := range v.held {
		fractions[k] = v.totals[fold]
	}
	fractions = normalized(fractions)
	out.Loss, out.StandardError = make([]float64, len(v.lambdas)), make([]float64, len(v.lambdas))
	for k, fraction := range fractions {
		kernel.Axpy(fraction, losses[k], out.Loss)
	}
	for at, mean := range out.Loss {
		variance := 0.0
		for k, fraction := range fractions {
			variance += fraction * (losses[k][at] - mean) * (losses[k][at] - mean)
		}
		out.StandardError[at] = math.Sqrt(variance / float64(max(len(fractions)-1, 1)))
	}
	out.Best = floats.MinIdx(out.Loss)
	out.OneSE = out.Best
	for at, mean := range out.Loss {
		if mean <= out.Loss[out.Best]+out.StandardError[out.Best] && v.lambdas[at] > v.lambdas[out.OneSE] {
			out.OneSE = at
		}
	}
}
