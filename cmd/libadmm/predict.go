package main

// #include "internal.h"
import "C"

import (
	"cmp"
	"context"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/sparse"
)

//export admm_predict
func admm_predict(loss *C.const_char, path *C.const_path, k C.int32_t, features *C.const_matrix, out *C.admm_prediction, call *C.admm_call) C.int {
	return serve(call, func(context.Context) error {
		if err := cmp.Or(required("path", path), required("X", features), required("prediction", out)); err != nil {
			return err
		}
		r, err := convertFit(loss, path, int(k))
		x, xErr := convertMatrix("X", features)
		if err := cmp.Or(err, xErr); err != nil {
			return err
		}
		if out.values != nil || out.probabilities != nil {
			values, probabilities, err := r.Predict(x)
			if err != nil {
				return err
			} else if out.probabilities != nil && probabilities == nil {
				return iterate.Invalid("the %s loss gives no probabilities", r.Loss)
			}
			storeColumns(out.values, values)
			storeColumns(out.probabilities, probabilities...)
		}
		if out.link == nil {
			return nil
		}
		link, err := r.Link(x)
		storeColumns(out.link, link...)
		return err
	})
}

// convertFit returns the path's fit k.
func convertFit(loss *C.char, path *C.admm_path, k int) (*fit.Result, error) {
	l, lossErr := convertLoss(loss)
	given, err := convertMatrix("coefficients", &path.coefficients)
	if err := cmp.Or(lossErr, err, required("intercepts", path.intercepts)); err != nil {
		return nil, err
	}
	all, err := sparse.From(given)
	count, outputs := int(path.count), int(path.outputs)
	switch {
	case err != nil:
		return nil, iterate.Invalid("coefficients: %w", err)
	case k < 0 || k >= count:
		return nil, iterate.Invalid("k is %d, but the path has %d fits", k, count)
	case outputs < 1 || (outputs > 1) != (l.Family == fit.Multinomial):
		return nil, iterate.Invalid("the %s loss cannot have %d outputs", l, outputs)
	case all.Cols != count*outputs:
		return nil, iterate.Invalid("coefficients has %d columns, but count times outputs is %d", all.Cols, count*outputs)
	}
	one := sparse.Zero(all.Rows, 0)
	appendColumns(one, all, k*outputs, outputs)
	intercepts := doubles(path.intercepts, all.Cols)[k*outputs:][:outputs]
	return &fit.Result{Loss: l, Intercepts: intercepts, Coefficients: one}, nil
}

// storeColumns writes one column after another, unless the array is NULL.
func storeColumns(array *C.double, columns ...[]float64) {
	for k := 0; k < len(columns) && array != nil; k++ {
		n := len(columns[k])
		copy(doubles(array, (k+1)*n)[k*n:], columns[k])
	}
}
