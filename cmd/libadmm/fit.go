package main

// #include "internal.h"
import "C"

import (
	"cmp"
	"context"
	"unsafe"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/sparse"
)

//export admm_fit
func admm_fit(regression *C.const_regression, options *C.const_options, path *C.admm_path, call *C.admm_call) C.int {
	return serve(call, func(ctx context.Context) error {
		if err := cmp.Or(required("regression", regression), required("path", path)); err != nil {
			return err
		}
		data, o, err := convertRegression(regression, options)
		if err != nil {
			return err
		}
		v := new(fit.Validation)
		if regression.folds != nil {
			folds := fit.Folds{Of: integers(regression.folds, int(regression.X.rows)), Ordered: regression.ordered != 0}
			v, err = fit.CrossValidate(ctx, data, folds, o)
		} else {
			v.Path, err = fit.Path(ctx, data, o)
			v.Best, v.OneSE = len(v.Path)-1, len(v.Path)-1
		}
		if v == nil || len(v.Path) == 0 {
			return err
		}
		return cmp.Or(exportPath(v, path), err)
	})
}

func convertRegression(r *C.admm_regression, options *C.admm_options) (fit.Data, fit.Options, error) {
	x, xErr := convertMatrix("X", &r.X)
	a, aErr := convertMatrix("A", &r.A)
	loss, lossErr := convertLoss(r.loss)
	limits, err := convertOptions(options)
	switch {
	case limits.Method != "":
		err = iterate.Invalid("a fit takes no method")
	case r.count < 0 || r.lambdas != nil && r.count == 0:
		err = iterate.Invalid("a path cannot have %d values of λ", r.count)
	case a == nil && (r.row_lower != nil || r.row_upper != nil):
		err = iterate.Invalid("row_lower and row_upper need A")
	}
	if err := cmp.Or(xErr, aErr, lossErr, err); err != nil {
		return fit.Data{}, fit.Options{}, err
	}
	n, p, m := int(r.X.rows), int(r.X.cols), int(r.A.rows)
	return fit.Data{X: x, Y: doubles(r.y, n), Weights: doubles(r.weights, n)}, fit.Options{
		Loss: loss, Ridge: float64(r.ridge), Raw: r.raw != 0, Factors: doubles(r.factors, p), Groups: integers(r.groups, p),
		Lower: doubles(r.lower, p), Upper: doubles(r.upper, p), A: a, RowLower: doubles(r.row_lower, m),
		RowUpper: doubles(r.row_upper, m),
		Lambdas:  doubles(r.lambdas, int(r.count)), Count: int(r.count), MinRatio: float64(r.min_ratio),
		Tolerance: limits.Tolerance, TimeLimit: limits.TimeLimit, MaxIterations: limits.MaxIterations,
		Threads: limits.Threads,
	}, nil
}

func convertLoss(text *C.char) (loss fit.Loss, err error) {
	err = loss.UnmarshalText([]byte(C.GoString(text)))
	return loss, err
}

func appendColumns(to, from *sparse.Matrix, first, count int) {
	for j := range count {
		index, value := from.Column(first + j)
		to.Index, to.Value = append(to.Index, index...), append(to.Value, value...)
		to.Start = append(to.Start, int32(len(to.Index)))
	}
	to.Cols += count
}

func exportPath(v *fit.Validation, out *C.admm_path) error {
	var lambdas, objectives, gaps, intercepts []float64
	last := v.Path[len(v.Path)-1]
	all := sparse.Zero(last.Coefficients.Rows, 0)
	for _, r := range v.Path {
		lambdas, objectives, gaps = append(lambdas, r.Lambda), append(objectives, r.Objective), append(gaps, r.Gap)
		intercepts = append(intercepts, r.Intercepts...)
		appendColumns(all, r.Coefficients, 0, len(r.Intercepts))
	}
	if len(all.Index) > sparse.MaxSize {
		return iterate.Invalid("the path has %d coefficients that are not zero; the limit is %d", len(all.Index),
			sparse.MaxSize)
	}
	*out = C.admm_path{
		count: C.int32_t(len(v.Path)), outputs: C.int32_t(len(last.Intercepts)), iterations: C.int64_t(last.Iterations),
		lambdas: export[C.double](lambdas), objectives: export[C.double](objectives), gaps: export[C.double](gaps),
		intercepts: export[C.double](intercepts),
		coefficients: C.admm_matrix{
			rows: C.int32_t(all.Rows), cols: C.int32_t(all.Cols),
			start: export[C.int32_t](all.Start), index: export[C.int32_t](all.Index), value: export[C.double](all.Value),
		},
		held_out_loss: export[C.double](v.Loss), standard_error: export[C.double](v.StandardError),
		best: C.int32_t(v.Best), one_se: C.int32_t(v.OneSE),
	}
	return nil
}

//export admm_path_free
func admm_path_free(path *C.admm_path) {
	if path == nil {
		return
	}
	for _, array := range []*C.double{
		path.lambdas, path.objectives, path.gaps, path.intercepts, path.coefficients.value, path.held_out_loss,
		path.standard_error,
	} {
		C.free(unsafe.Pointer(array))
	}
	C.free(unsafe.Pointer(path.coefficients.start))
	C.free(unsafe.Pointer(path.coefficients.index))
	*path = C.admm_path{}
}
