package fit_test

import (
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/sparse"
)

func TestAPathIsItsSingleFits(t *testing.T) {
	eachLoss(t, func(t *testing.T, x *mat.Dense, y []float64, o fit.Options) {
		data := fit.Data{X: x, Y: y}
		path := must(fit.Path(t.Context(), data, o))
		for k := range path {
			near(t, "the objective", path[k].Objective, objective(data, o, &path[k]), 1e-9)
			near(t, "the optimum", path[k].Objective, fitted(t, data, path[k].Lambda, o).Objective, 1e-8)
		}
		if len(path) != 8 || path[0].Coefficients.Entries() > 0 || path[7].Coefficients.Entries() == 0 {
			t.Errorf("the path runs from %+v to %+v", path[0].Coefficients, path[7].Coefficients)
		}
	})
}

func TestCrossValidationIsItsFoldsFittedAlone(t *testing.T) {
	eachLoss(t, func(t *testing.T, x *mat.Dense, y []float64, o fit.Options) {
		o.Ridge, o.Count = 0.2, 4
		for _, folds := range []fit.Folds{fit.StratifiedFolds(y, 3, 2), fit.TimeFolds(len(y), 2)} {
			v := must(fit.CrossValidate(t.Context(), fit.Data{X: x, Y: y}, folds, o))
			last, sum, count := v.Path[3].Lambda, 0.0, 0.0
			for fold := range 3 {
				train, test := make([]float64, len(y)), make([]float64, len(y))
				for i, other := range folds.Of {
					if other == fold {
						test[i] = 1
					} else if other < fold || !folds.Ordered {
						train[i] = 1
					}
				}
				if slices.Max(train) > 0 {
					r := must(fit.Fit(t.Context(), fit.Data{X: x, Y: y, Weights: train}, last, o))
					sum, count = sum+meanLoss(o.Loss, fit.Data{X: x, Y: y, Weights: test}, r), count+1
				}
			}
			near(t, "the held-out loss", v.Loss[3], sum/count, 1e-4)
			if v.OneSE > v.Best || v.Loss[v.Best] != slices.Min(v.Loss) ||
				v.Loss[v.OneSE] > v.Loss[v.Best]+v.StandardError[v.Best] {
				t.Errorf("chose %d and %d from %v", v.Best, v.OneSE, v.Loss)
			}
		}
	})
}

func TestFoldsKeepClassesEvenAndGroupsWhole(t *testing.T) {
	classes := slices.Repeat([]float64{0, 0, 0, 1}, 10)
	rare := make([]int, 5)
	for i, fold := range fit.StratifiedFolds(classes, 5, 3).Of {
		rare[fold] += int(classes[i])
	}
	if !slices.Equal(rare, []int{2, 2, 2, 2, 2}) {
		t.Errorf("the rare class is spread as %v", rare)
	}
	of := fit.GroupFolds([]string{"a", "b", "a", "c", "b", "a"}, 2, 3).Of
	if expected := []int{0, 1, 0, 1, 1, 0}; !slices.Equal(of, expected) {
		t.Errorf("the groups are in the folds %v; expected %v", of, expected)
	}
}

// Large sparse data takes sweeps without a Hessian, and the same data stored densely does not.
func TestSparseAndDenseStorageAgree(t *testing.T) {
	for _, loss := range losses[:4] {
		x, y := generate(seeded(2), loss, 400, 600, 0.01)
		o := fit.Options{Loss: loss}
		near(t, loss.String(), fitted(t, fit.Data{X: must(sparse.From(x)), Y: y}, 0.02, o).Objective,
			fitted(t, fit.Data{X: x, Y: y}, 0.02, o).Objective, 1e-6)
	}
}

func TestThreadsDoNotChangeTheBits(t *testing.T) {
	x, y := generate(seeded(3), losses[0], 60, 10000, 1)
	run := func(threads int) *fit.Validation {
		return must(fit.CrossValidate(t.Context(), fit.Data{X: x, Y: y}, fit.RandomFolds(60, 3, 0),
			fit.Options{Count: 5, Threads: threads}))
	}
	if !reflect.DeepEqual(run(1), run(3)) {
		t.Error("one thread and three differ")
	}
}

// Ridge regression on wide data solves over the rows. Bounds that never bind make it take the usual way.
func TestWideRidgeMatchesItsBoundedEquivalent(t *testing.T) {
	for _, loss := range losses {
		x, y := generate(seeded(4), loss, 20, 300, 1)
		data, o := fit.Data{X: x, Y: y}, fit.Options{Loss: loss, Ridge: 1}
		free := fitted(t, data, 0.5, o)
		o.Lower, o.Upper = slices.Repeat([]float64{-1e3}, 300), slices.Repeat([]float64{1e3}, 300)
		near(t, loss.String(), free.Objective, fitted(t, data, 0.5, o).Objective, 1e-6)
	}
}
