package tablefit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/fit"
)

const defaultFoldCount = 10

// Search selects the values of λ, and how to choose among them. Its zero value is 10-fold cross-validation.
type Search struct {
	Lambda         *float64 // if not nil, the only λ
	IsPathOnly     bool     // fit the path and choose its last λ
	FoldCount      int
	LambdaCount    int
	LambdaMinRatio float64
	OneSE          bool // choose the largest λ within one standard error of the best
	Seed           uint64
	// FoldGroups names a column whose equal values share a fold, and FoldColumn one with a fold for each value.
	FoldGroups, FoldColumn string
	TimeOrder              bool
}

// GetFoldCount returns FoldCount or its default.
func (f *Search) GetFoldCount() int { return cmp.Or(f.FoldCount, defaultFoldCount) }

// IsCrossValidated reports whether cross-validation chooses λ.
func (f *Search) IsCrossValidated() bool { return f.Lambda == nil && !f.IsPathOnly }

// GetFoldSource names the column that decides the folds, if one does.
func (f *Search) GetFoldSource() string { return cmp.Or(f.FoldGroups, f.FoldColumn) }

// ConfigureLambdas sets o.Lambdas, o.Count and o.MinRatio.
func (f *Search) ConfigureLambdas(o *fit.Options) {
	if f.Lambda != nil {
		o.Lambdas = []float64{*f.Lambda}
	}
	o.Count, o.MinRatio = f.LambdaCount, f.LambdaMinRatio
}

// assignFolds assigns each row to a fold. keys holds each row's cell of the column [Search.GetFoldSource].
func (f *Search) assignFolds(y []float64, keys []string, loss fit.Loss) fit.Folds {
	k := f.GetFoldCount()
	switch {
	case f.FoldColumn != "":
		values, of := slices.Compact(slices.Sorted(slices.Values(keys))), make([]int, len(keys))
		for i, key := range keys {
			of[i], _ = slices.BinarySearch(values, key)
		}
		return fit.Folds{Of: of}
	case f.FoldGroups != "":
		return fit.GroupFolds(keys, k, f.Seed)
	case f.TimeOrder:
		return fit.TimeFolds(len(y), min(k, len(y)))
	case loss.Classifies():
		return fit.StratifiedFolds(y, k, f.Seed)
	default:
		return fit.RandomFolds(len(y), k, f.Seed)
	}
}

// A SearchResult is the fits at each λ, and the choice among them.
type SearchResult struct {
	fit.Validation     // whose Loss is nil unless a cross-validation was finished
	chosen         int // an index into Path
	Stop           error
}

// A fitter has the rows, here or on workers.
type fitter interface {
	Path(context.Context, fit.Options) ([]fit.Result, error)
	CrossValidate(context.Context, fit.Options) (*fit.Validation, error)
}

// localRows is the fitter of one machine.
type localRows struct {
	*Training
	search *Search
}

func (l localRows) Path(ctx context.Context, o fit.Options) ([]fit.Result, error) {
	return fit.Path(ctx, l.Data, o)
}

func (l localRows) CrossValidate(ctx context.Context, o fit.Options) (*fit.Validation, error) {
	return fit.CrossValidate(ctx, l.Data, l.search.assignFolds(l.Y, l.FoldKeys, o.Loss), o)
}

// RunLocally is [Search.Run] on rows in this process.
func (f *Search) RunLocally(ctx context.Context, rows *Training, o fit.Options) (SearchResult, error) {
	return f.Run(ctx, localRows{rows, f}, o)
}

// Run fits the rows. It gives an error where there is no iterate; a fit that ends short of the optimum says why in stop.
func (f *Search) Run(ctx context.Context, rows fitter, o fit.Options) (s SearchResult, err error) {
	if f.IsCrossValidated() {
		var v *fit.Validation
		v, s.Stop = rows.CrossValidate(ctx, o)
		if v == nil {
			return s, s.Stop
		}
		s.Validation, s.chosen = *v, v.Best
		if f.OneSE {
			s.chosen = v.OneSE
		}
	} else {
		s.Path, s.Stop = rows.Path(ctx, o)
		if s.Path == nil {
			return s, s.Stop
		}
		s.chosen = len(s.Path) - 1
	}
	s.Stop = cmp.Or(s.Stop, s.Result().Status.Err())
	return s, nil
}

// Result returns the fit at the chosen λ.
func (s *SearchResult) Result() *fit.Result { return &s.Path[s.chosen] }

// Status is that of the whole search, which may stop in a fold after every fit of Path is optimal.
func (s *SearchResult) Status() admm.Status {
	for _, status := range []admm.Status{admm.Optimal, admm.Infeasible, admm.Unbounded, admm.IterationLimit,
		admm.TimeLimit, admm.Interrupted} {
		if errors.Is(s.Stop, status.Err()) {
			return status
		}
	}
	return admm.NumericalError
}

// mapPath applies value to the fit at each λ of s.Path.
func (s *SearchResult) mapPath(value func(*fit.Result) float64) []float64 {
	values := make([]float64, len(s.Path))
	for k := range s.Path {
		values[k] = value(&s.Path[k])
	}
	return values
}

func (s *SearchResult) lambdas() []float64 {
	return s.mapPath(func(r *fit.Result) float64 { return r.Lambda })
}
