package main

// #include "internal.h"
import "C"

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

//export admm_solve
func admm_solve(model *C.const_model, options *C.const_options, start *C.const_start, result *C.admm_result, call *C.admm_call) C.int {
	return serve(call, func(ctx context.Context) error {
		m, size, err := convertModel(model)
		o, optionsErr := convertOptions(options)
		if err := cmp.Or(err, optionsErr, required("result", result)); err != nil {
			return err
		}
		o.Start = size.start(start)
		r, err := qp.Solve(ctx, m, o)
		if r == nil {
			return err
		}
		return size.copyResult(r, err, result, call)
	})
}

func required[T any](name string, argument *T) error {
	if argument == nil {
		return iterate.Invalid("%s is NULL", name)
	}
	return nil
}

// size is a model's numbers of variables and rows, which are the lengths of the caller's arrays.
type size struct{ n, m int }

func convertModel(model *C.admm_model) (*qp.Model, size, error) {
	if err := required("model", model); err != nil {
		return nil, size{}, err
	}
	s := size{int(model.n), int(model.m)}
	switch {
	case s.n < 0 || s.m < 0 || s.n+s.m > sparse.MaxSize:
		return nil, s, iterate.Invalid("n is %d and m is %d; they may not be negative, or add up to more than %d", s.n,
			s.m, sparse.MaxSize)
	case model.cone_count < 0 || model.cone_count > 0 && model.cones == nil:
		return nil, s, iterate.Invalid("cone_count is %d, which is not the length of cones", model.cone_count)
	}
	d, err := s.data(&model.data)
	if err != nil {
		return nil, s, err
	}
	// Package qp takes the model's size from A.
	if d.A == nil {
		d.A = sparse.Zero(s.m, s.n)
	} else if rows, cols := d.A.Dims(); rows != s.m || cols != s.n {
		return nil, s, iterate.Invalid("A is %d × %d, but m is %d and n is %d", rows, cols, s.m, s.n)
	}
	m := &qp.Model{
		Maximize: model.maximize != 0, Constant: float64(model.constant), P: d.P, Q: d.Q, A: d.A,
		RowLower: d.RowLower, RowUpper: d.RowUpper, Lower: d.Lower, Upper: d.Upper,
		RowCompliance: d.RowCompliance, BoundCompliance: d.BoundCompliance,
	}
	for _, c := range view[C.admm_cone](model.cones, int(model.cone_count)) {
		m.Cones = append(m.Cones, qp.Cone{
			Kind:  qp.ConeKind(C.GoString(c.kind)),
			First: int(c.first),
			Size:  int(c.size),
			Alpha: float64(c.alpha),
		})
	}
	return m, s, nil
}

func (s size) data(d *C.admm_data) (qp.Update, error) {
	hessian, hessianErr := convertMatrix("P", &d.P)
	rows, rowsErr := convertMatrix("A", &d.A)
	return qp.Update{
		P: hessian, A: rows,
		Q: doubles(d.q, s.n), Lower: doubles(d.lower, s.n), Upper: doubles(d.upper, s.n),
		BoundCompliance: doubles(d.bound_compliance, s.n),
		RowLower:        doubles(d.row_lower, s.m), RowUpper: doubles(d.row_upper, s.m),
		RowCompliance: doubles(d.row_compliance, s.m),
	}, cmp.Or(hessianErr, rowsErr)
}

func (s size) start(start *C.admm_start) qp.Start {
	if start == nil {
		return qp.Start{}
	}
	return qp.Start{X: doubles(start.x, s.n), Y: doubles(start.y, s.m), Z: doubles(start.z, s.n)}
}

// copyResult copies a result to the caller. It returns the solve's error, with any cause that the result adds.
func (s size) copyResult(r *qp.Result, err error, out *C.admm_result, call *C.admm_call) error {
	copy(doubles(out.x, s.n), r.X)
	copy(doubles(out.y, s.m), r.Y)
	copy(doubles(out.z, s.n), r.Z)
	violation := doubles(out.violation, s.m)
	for i := copy(violation, r.Violation); i < len(violation); i++ {
		violation[i] = math.NaN()
	}
	out.objective, out.primal, out.dual, out.gap = C.double(r.Objective), C.double(r.Primal), C.double(r.Dual), C.double(r.Gap)
	out.setup_seconds, out.solve_seconds = C.double(r.SetupTime.Seconds()), C.double(r.SolveTime.Seconds())
	out.iterations, out.factorizations = C.int64_t(r.Iterations), C.int64_t(r.Factorizations)
	setMessage(call, strings.Join(r.Notes, "; "))
	switch {
	case len(r.CrossedBounds) > 0:
		return fmt.Errorf("%w: the lower bound of variable %d exceeds its upper bound", err, r.CrossedBounds[0])
	case len(r.CrossedRows) > 0:
		return fmt.Errorf("%w: the lower bound of row %d exceeds its upper bound", err, r.CrossedRows[0])
	}
	return err
}
