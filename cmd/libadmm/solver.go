package main

// #include "internal.h"
import "C"

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/qp"
)

type solver struct {
	*qp.Solver
	size
	result qp.Result
	busy   sync.Mutex
}

// Handles are never used twice, so one that was freed is an error and not a crash.
var (
	solvers    sync.Map
	lastHandle atomic.Uint64
)

// serveSolver is serve, with the sole use of a solver.
func serveSolver(handle C.admm_solver, call *C.admm_call, body func(context.Context, *solver) error) C.int {
	return serve(call, func(ctx context.Context) error {
		found, ok := solvers.Load(handle)
		if !ok {
			return iterate.Invalid("the solver was freed, or never set up")
		}
		s := found.(*solver)
		if !s.busy.TryLock() {
			return iterate.Invalid("the solver is in use by another thread")
		}
		defer s.busy.Unlock()
		return body(ctx, s)
	})
}

//export admm_solver_new
func admm_solver_new(model *C.const_model, options *C.const_options, handle *C.admm_solver, call *C.admm_call) C.int {
	return serve(call, func(ctx context.Context) error {
		m, size, err := convertModel(model)
		o, optionsErr := convertOptions(options)
		if err := cmp.Or(err, optionsErr, required("solver", handle)); err != nil {
			return err
		}
		s, err := qp.NewSolver(ctx, m, o)
		if err != nil {
			return err
		}
		*handle = C.admm_solver(lastHandle.Add(1))
		solvers.Store(*handle, &solver{Solver: s, size: size})
		return nil
	})
}

//export admm_solver_update
func admm_solver_update(handle C.admm_solver, data *C.const_data, call *C.admm_call) C.int {
	return serveSolver(handle, call, func(ctx context.Context, s *solver) error {
		if err := required("data", data); err != nil {
			return err
		}
		update, err := s.data(data)
		if err != nil {
			return err
		}
		return s.Update(ctx, update)
	})
}

//export admm_solver_warm_start
func admm_solver_warm_start(handle C.admm_solver, start *C.const_start, call *C.admm_call) C.int {
	return serveSolver(handle, call, func(_ context.Context, s *solver) error { return s.SetStart(s.start(start)) })
}

//export admm_solver_solve
func admm_solver_solve(handle C.admm_solver, result *C.admm_result, call *C.admm_call) C.int {
	return serveSolver(handle, call, func(ctx context.Context, s *solver) error {
		if err := required("result", result); err != nil {
			return err
		}
		err := s.SolveTo(ctx, &s.result)
		if errors.Is(err, admm.ErrInvalid) {
			return err
		}
		return s.copyResult(&s.result, err, result, call)
	})
}

//export admm_solver_free
func admm_solver_free(handle C.admm_solver) { solvers.Delete(handle) }
