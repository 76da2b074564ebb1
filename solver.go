package admm

import (
	"context"
	"errors"
	"fmt"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/internal/validate"
)

// Solver solves one problem again and again, as its offset and its blocks' linear
// terms change. Each solve starts from the last solution, and keeps ρ and the
// factorizations. A Solver is for one goroutine at a time.
type Solver struct {
	termination termination
	driver      iterate.Driver
	method      interface {
		run(context.Context) (Status, error)
	}
}

// Solve solves the problem once.
//
// The error is nil only for [Converged]. A failed block gives a [*BlockError], and
// [errors.Is] tells the other outcomes apart. The result is nil only for rejected
// input, [ErrInvalid].
func Solve(ctx context.Context, problem Form, options Options) (*Result, error) {
	s, err := NewSolver(problem, options)
	if err != nil {
		return nil, err
	}
	return s.Solve(ctx)
}

// NewSolver validates the problem and copies its matrices and vectors. It keeps the blocks themselves.
func NewSolver(problem Form, options Options) (*Solver, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	if isNil(problem) {
		return nil, iterate.Invalid("the problem is nil")
	}
	st, err := problem.structure()
	if err != nil {
		return nil, err
	}
	options.Threads = kernel.Threads(options.Threads)
	rows := st.a.Rows
	s := &Solver{termination: termination{
		structure: st, options: options, cy: make([]float64, rows),
		solution: point{make([]float64, st.a.Cols+st.b.Cols), make([]float64, rows)},
	}}
	if err := errors.Join(s.chooseMethod(), s.SetStart(options.Start)); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Solver) chooseMethod() error {
	r := &s.termination
	switch method := r.options.Method; {
	case method == Multipliers && (len(r.f) > 1 || len(r.g) > 0):
		return iterate.Invalid("the method of multipliers minimizes one block, F; use ADMM for several")
	case method == ADMM || method == Multipliers:
		m, err := newADMMMethod(r, &s.driver)
		if err != nil {
			return iterate.Invalid("%w", err)
		}
		s.method = m
	case method == DualAscent || method == Subgradient:
		d, err := newDualFunction(r, &s.driver)
		if err != nil {
			return err
		}
		s.method = newSubgradient(d)
		if method == DualAscent {
			s.method = newAscent(d)
		}
	default:
		return iterate.Invalid("Method is %q; it must be %q, %q, %q or %q", method, ADMM, Multipliers, DualAscent,
			Subgradient)
	}
	return nil
}

// SetOffset changes the constraint's offset. Nil is zero.
func (s *Solver) SetOffset(offset []float64) error {
	return copyValidated("Offset", s.termination.offset, offset)
}

// SetStart makes the next solve begin at start, instead of the last solution.
func (s *Solver) SetStart(start Start) error {
	solution, n := s.termination.solution, s.termination.a.Cols
	err := errors.Join(
		validate.Vector("Start.Z", start.Z, len(solution.xz)-n),
		validate.Vector("Start.Y", start.Y, len(solution.y)),
	)
	if err != nil {
		return err
	}
	if err := copyValidated("Start.X", solution.xz[:n], start.X); err != nil {
		return err
	}
	return errors.Join(copyValidated("", solution.xz[n:], start.Z), copyValidated("", solution.y, start.Y))
}

// Solve solves the problem as it is now. Its result and error are those of the function [Solve].
func (s *Solver) Solve(ctx context.Context) (*Result, error) {
	result := new(Result)
	return result, s.SolveTo(ctx, result)
}

// SolveTo is [Solver.Solve] into result, whose slices it reuses.
func (s *Solver) SolveTo(ctx context.Context, result *Result) error {
	r := &s.termination
	s.driver.Begin(iterate.Limits{
		MaxIterations: r.options.MaxIterations, TimeLimit: r.options.TimeLimit, OnProgress: r.options.Progress,
	})
	r.begin()
	penalty := r.penalty
	status, err := s.method.run(ctx)
	if err != nil && !isBlockError(err) && errors.Is(err, ErrInfeasible) {
		status = Infeasible
	}
	s.report(result, status)
	r.previousIterations = result.Iterations
	if status != Converged {
		r.previousIterations = min(r.previousIterations, 1) // a long failure is no reason to keep ρ for long
	}
	if status == Infeasible || status == Diverged {
		// A diverged iterate must not warm-start the next solve.
		clear(r.solution.xz)
		clear(r.solution.y)
		r.penalty, r.previousIterations = penalty, 0
	}
	switch {
	case err == nil:
		return status.Err()
	case status == Interrupted || status == TimeLimit:
		return fmt.Errorf("%w: %w", status.Err(), err)
	}
	return err
}

func isBlockError(err error) bool {
	_, ok := errors.AsType[*BlockError](err)
	return ok
}

func (s *Solver) report(result *Result, status Status) {
	r := &s.termination
	n := r.a.Cols
	*result = Result{
		Status: status, Objective: r.objective(),
		Primal: r.primal, Dual: r.dual, Penalty: r.penalty, Iterations: s.driver.Iterations(),
		X: append(result.X[:0], r.solution.xz[:n]...), Z: append(result.Z[:0], r.solution.xz[n:]...),
		Y: append(result.Y[:0], r.solution.y...), Parts: result.Parts[:0],
	}
	x := result.X
	for _, m := range r.f {
		result.Parts, x = append(result.Parts, x[:m.size:m.size]), x[m.size:]
	}
}
