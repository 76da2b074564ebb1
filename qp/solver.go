package qp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/scale"
	"github.com/admm/admm/qp/internal/verify"
)

// Solver solves a problem again and again as its data change, each time from the
// last solution and without repeating the analysis. A Solver is for one goroutine at
// a time. Separate solvers share nothing.
type Solver struct {
	options  Options
	names    names
	sense    float64 // −1 for a maximization, whose objective problem negates
	warnings []string

	problem      *form.Problem
	rotation     *form.Rotation // its Problem is the one that is solved and verified
	estimator    scale.Estimator
	roundoffRows []int
	hasNewSizes  bool      // the sizes changed since the engine last saw them
	lower, upper []float64 // the bounds as given, which may cross
	newValues    bool      // the matrices changed since the engine last saw them
	once         bool      // no update will come, so presolve is safe

	start form.Point
	warm  bool

	driver   iterate.Driver
	verifier *verify.Verifier
	engine   *engine       // nil until the pattern is analysed
	setup    time.Duration // not yet reported
}

// Solve solves the model once, with presolve. It does not change the model.
//
// The error is nil only for [admm.Optimal], and [errors.Is] tells the other
// outcomes apart. The result is nil only for rejected input, [admm.ErrInvalid].
func Solve(ctx context.Context, model *Model, options Options) (*Result, error) {
	startTime := time.Now()
	if options.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.TimeLimit)
		defer cancel()
	}
	s, err := load(model, options)
	if err != nil {
		return nil, err
	}
	s.once = true
	// If the context ends during the test, the solve reports that at once.
	if err := s.checkConvex(ctx, s.problem.P); errors.Is(err, admm.ErrInvalid) {
		return nil, err
	}
	s.setup = time.Since(startTime)
	return s.Solve(ctx)
}

// NewSolver copies the model and analyses it. It keeps every row and variable,
// since an update could undo any reduction.
func NewSolver(ctx context.Context, model *Model, options Options) (*Solver, error) {
	startTime := time.Now()
	s, err := load(model, options)
	if err != nil {
		return nil, err
	}
	s.problem.P, s.problem.A = s.problem.P.Clone(), s.problem.A.Clone()
	if err := s.checkConvex(ctx, s.problem.P); err != nil {
		return nil, err
	}
	s.normalize(ctx, new(Result))
	if err := s.prepare(ctx); err != nil {
		return nil, wrapSetupError(ctx, err)
	}
	s.setup = time.Since(startTime)
	return s, nil
}

// wrapSetupError returns the error for set-up that ended early: the context's, or a problem too large.
func wrapSetupError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%w: %w", iterate.Ended(ctx).Err(), ctx.Err())
	}
	return iterate.Invalid("%w", err)
}

// load validates the model. The problem that it builds may share the model's matrices.
func load(model *Model, options Options) (s *Solver, err error) {
	if model == nil {
		return nil, iterate.Invalid("the model is nil")
	}
	s = &Solver{sense: 1}
	if model.Maximize {
		s.sense = -1
	}
	s.options, err = options.withDefaults()
	if err != nil {
		return nil, err
	}
	s.names, err = namesOf(model)
	if err != nil {
		return nil, err
	}
	vectors := Update{
		Q: model.Q, RowLower: model.RowLower, RowUpper: model.RowUpper, Lower: model.Lower, Upper: model.Upper,
		RowCompliance: model.RowCompliance, BoundCompliance: model.BoundCompliance,
	}
	if err := s.checkVectors(vectors); err != nil {
		return nil, err
	}
	if !kernel.IsFinite(model.Constant) {
		return nil, iterate.Invalid("Constant is %g", model.Constant)
	}
	hessian, err := s.names.hessian(model.P, s.sense)
	if err != nil {
		return nil, err
	}
	rows, err := s.names.matrix("A", model.A, s.names.m)
	if err != nil {
		return nil, err
	}
	p := form.New(s.names.n, s.names.m)
	p.P, p.A, p.At, p.Constant = hessian, rows, rows.Transpose(), s.sense*model.Constant
	p.Cones, err = s.names.placeCones(model.Cones)
	if err != nil {
		return nil, err
	}
	s.problem = p
	if p.Cones != nil {
		if err := s.checkConicRows(vectors); err != nil {
			return nil, err
		}
	}
	form.Allocate(p.N+p.M, &s.lower, &s.upper)
	for i := range s.lower {
		s.lower[i], s.upper[i] = math.Inf(-1), math.Inf(1)
	}
	s.start, s.rotation, s.newValues = p.NewPoint(), form.NewRotation(p), true
	s.verifier = verify.New(s.rotation.Problem, s.options.Tolerance, s.options.Threads)
	s.storeVectors(vectors)
	if start := options.Start; start.X == nil && start.Y == nil && start.Z == nil {
		return s, nil // which leaves the pages of a large start untouched
	}
	return s, s.SetStart(options.Start)
}

// Solve solves the problem as it is now. Its result and error are those of the function [Solve].
func (s *Solver) Solve(ctx context.Context) (*Result, error) {
	r := new(Result)
	err := s.SolveTo(ctx, r)
	if errors.Is(err, admm.ErrInvalid) {
		return nil, err
	}
	return r, err
}

// SolveTo is [Solver.Solve] into r, whose slices it reuses.
func (s *Solver) SolveTo(ctx context.Context, r *Result) error {
	*r = Result{
		X: r.X, Y: r.Y, Z: r.Z, Violation: r.Violation[:0], Stages: r.Stages[:0],
		Notes: append(r.Notes[:0], s.warnings...), Method: s.options.Method,
	}
	s.driver.Begin(iterate.Limits{
		MaxIterations: s.options.MaxIterations, TimeLimit: s.options.TimeLimit, OnProgress: s.makeProgressCallback(),
	})
	earlier := s.setup
	var err error
	r.Status, err = s.runSolve(ctx, r)
	if err != nil {
		return err
	}
	s.report(r)
	s.warnOfNearCertificate(r)
	r.SetupTime, r.SolveTime = s.setup, s.driver.Elapsed()-(s.setup-earlier)
	s.setup = 0
	return r.Status.Err()
}

func (s *Solver) makeProgressCallback() func(admm.Progress) {
	if s.options.Progress == nil || s.sense > 0 {
		return s.options.Progress
	}
	return func(p admm.Progress) {
		p.Objective = -p.Objective
		s.options.Progress(p)
	}
}

// Work that is estimated to take longer than this many nanoseconds gets a context
// with the deadline. Anything shorter waits for the driver's look at the clock.
const longFactorization = 1e6

// runSolve determines the termination status, and leaves the solution in the verifier.
func (s *Solver) runSolve(ctx context.Context, r *Result) (admm.Status, error) {
	if limit := s.options.TimeLimit; limit > 0 &&
		(s.engine == nil || !s.engine.canPolish() || s.engine.factorWork() > longFactorization) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	startTime := time.Now()
	isConsistent := s.normalize(ctx, r)
	s.setup += time.Since(startTime)
	if !isConsistent {
		s.verifier.Solution.Clear()
		return admm.Infeasible, nil
	}
	s.verifier.Reset()
	if s.warm && s.verifier.Finalize(ctx, s.start) {
		return admm.Optimal, nil
	}
	startTime = time.Now()
	err := s.prepare(ctx)
	s.setup += time.Since(startTime)
	var status admm.Status
	switch {
	case ctx.Err() != nil:
		status = iterate.Ended(ctx)
	case err != nil:
		return "", iterate.Invalid("%w", err)
	default:
		status = s.engine.run(ctx, s.options.Method, s.warm)
		r.Method = s.engine.method
		r.Factorizations = s.engine.factory.FactorizationCount + s.engine.log.factorizationCount
		r.Stages = append(r.Stages, s.engine.log.stages...)
		if err := s.engine.tooLarge; err != nil && status == admm.NumericalError && s.driver.Iterations() == 0 {
			return "", iterate.Invalid("%w", err)
		}
	}
	if status != admm.Optimal && status != admm.Infeasible && status != admm.Unbounded &&
		s.verifier.Finalize(ctx, s.start) {
		status = admm.Optimal
	}
	return status, nil
}

// normalize brings the rotated problem, its sizes and its units up to date with the model. It reports false,
// with their list in r, if any bounds cross.
func (s *Solver) normalize(ctx context.Context, r *Result) bool {
	isCrossed := s.normalizeBounds(r)
	if s.newValues {
		s.roundoffRows = findRoundoffRows(s.problem, s.roundoffRows[:0])
	}
	s.dropRoundoffRows(r)
	s.rotation.Reload(s.newValues)
	if s.estimator.Update(ctx, s.rotation.Problem, s.newValues) {
		s.hasNewSizes = true
	}
	s.newValues = s.newValues && ctx.Err() != nil // an estimate that was cut short is repeated
	return !isCrossed
}

// prepare brings the engine up to date with the problem.
func (s *Solver) prepare(ctx context.Context) (err error) {
	if s.engine == nil {
		s.engine, err = newEngine(ctx, s)
	} else {
		s.engine.reload(s.hasNewSizes)
	}
	s.hasNewSizes = false
	return err
}

// warnOfNearCertificate tells an undecided result which status it came near.
func (s *Solver) warnOfNearCertificate(r *Result) {
	const warning = "the problem would be %s after relative changes of %.0e in its coefficients; " +
		"that status needs 1e-12"
	farkasError, rayError := s.verifier.GetNearErrors()
	switch {
	case r.Status != admm.NumericalError && r.Status != admm.IterationLimit && r.Status != admm.TimeLimit:
	case kernel.IsFinite(farkasError):
		r.Notes = append(r.Notes, fmt.Sprintf(warning, "infeasible", farkasError))
	case kernel.IsFinite(rayError):
		r.Notes = append(r.Notes, fmt.Sprintf(warning, "unbounded, if it is feasible,", rayError))
	}
}

// report copies the verifier's solution into r, and keeps an iterate as the next start.
func (s *Solver) report(r *Result) {
	solution, n := s.verifier.Solution, s.problem.N
	if s.once { // nothing reads the verifier's solution again
		r.X, r.Z, r.Y = solution.X, solution.Y[:n:n], solution.Y[n:]
	} else {
		r.X, r.Z = append(r.X[:0], solution.X...), append(r.Z[:0], solution.Y[:n]...)
		r.Y = append(r.Y[:0], solution.Y[n:]...)
	}
	s.rotation.Unrotate(r.Y)
	r.Iterations = s.driver.Iterations()
	if r.Status == admm.Infeasible || r.Status == admm.Unbounded {
		r.Objective, r.Primal, r.Dual, r.Gap = math.NaN(), math.NaN(), math.NaN(), math.NaN()
		return
	}
	r.Violation = s.verifier.ComputeViolation(r.Violation)
	e := s.verifier.Errors
	r.Objective, r.Primal, r.Dual, r.Gap = s.sense*e.Objective+0, e.Primal, e.Dual, e.Gap
	if !s.once && r.Status != admm.NumericalError && kernel.IsFinite(e.Worst()) {
		s.start.Set(solution)
		s.warm = true
	}
}
