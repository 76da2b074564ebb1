package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/fit/internal/distributed"
	"github.com/admm/admm/fit/internal/loss"
	"github.com/admm/admm/fit/internal/newton"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/iterate"
)

// coordinator is one call of a [Sharded]. Its task has columns, but no rows.
type coordinator struct {
	*Sharded
	validator
	digests [][]byte
	saved   progress
}

func (c *coordinator) run(ctx context.Context, options Options, validate bool) (*Validation, error) {
	all, err := c.setUp(ctx, options, validate)
	if err != nil {
		return nil, err
	}
	// The squared loss needs only the moments, which one round brings for every fold and every λ.
	parts, k := max(len(c.totals), 1), len(all.size)+1
	if c.Loss.getTraits().Quadratic && !c.Diagonal && k <= distributed.Affordable(2*parts*len(c.Shards)) {
		return c.fromMoments(ctx, all, parts)
	}
	if err := c.load(ctx); err != nil {
		return nil, err
	}
	path, err := c.fitPath(ctx, all, &c.saved.Whole)
	if path == nil {
		return nil, err
	}
	out := &Validation{Path: path, Best: len(path) - 1, OneSE: len(path) - 1}
	if err != nil || !validate {
		return out, err
	}
	for c.lambdas = c.saved.Lambdas; len(c.saved.Losses) < len(c.held); {
		fold := c.held[len(c.saved.Losses)]
		if err := c.holdOut(ctx, fold); err != nil && !failed(ctx, err) {
			return out, fmt.Errorf("without fold %d: %w", fold+1, err)
		} else if err != nil {
			return nil, err
		}
	}
	c.validator.summarize(out, c.saved.Losses)
	return out, nil
}

// failed reports whether an error is a failure of a shard or the checkpoint, and not a status's.
func failed(ctx context.Context, err error) bool {
	return ctx.Err() == nil && (errors.As(err, new(*ShardError)) || errors.Is(err, errCheckpoint))
}

func (c *coordinator) setUp(ctx context.Context, options Options, validate bool) (pool, error) {
	l, err := options.Loss.withDefaults()
	if err != nil {
		return pool{}, err
	}
	s, err := c.summarize(ctx, l, allFolds)
	if err != nil {
		return pool{}, err
	}
	c.Variances = s.Variance[:len(s.Sparse)]
	// One weight stands for all the rows, which the grid of λ counts.
	c.task = &task{x: Columns{Columns: make([]Column, len(s.Sparse))}, weights: []float64{s.Rows}, classes: 1}
	if l.getTraits().Target == loss.Multiclass {
		c.classes = len(s.ClassWeights)
	}
	err = c.configure(ctx, options)
	if err == nil && validate {
		c.folds.Ordered, c.totals = s.Ordered, s.FoldWeights
		c.held, err = c.folds.heldOut(c.totals)
	}
	return c.pool(s, allFolds), err
}

// sendRequests runs one round of requests with the standardization of p.
func (c *coordinator) sendRequests(
	ctx context.Context, p pool, complete func(shard int, r *request), check func(request, *reply) error,
) ([]reply, error) {
	return c.round(ctx, func(i int) request {
		r := p.request
		r.Digest = c.digests[i]
		complete(i, &r)
		return r
	}, check)
}

func (c *coordinator) fromMoments(ctx context.Context, all pool, parts int) (*Validation, error) {
	k := len(all.size) + 1
	replies, err := c.sendRequests(ctx, all, func(_ int, r *request) { r.Parts = parts },
		func(_ request, r *reply) error {
			if len(r.Moments) != parts || slices.ContainsFunc(r.Moments, func(m []float64) bool { return len(m) != k*k }) {
				return errShape
			}
			return nil
		})
	if err != nil {
		return nil, err
	}
	for part, sum := range replies[0].Moments {
		for _, r := range replies[1:] {
			floats.Add(sum, r.Moments[part])
		}
		c.sums = append(c.sums, dense.ByRows(k, k, sum))
	}
	c.allRows.standardization = all.standardization
	if c.held != nil {
		return c.validate(ctx)
	}
	path, err := c.path(ctx, c.compress(c.sums[0], all.standardization), c.Lambdas, c.Threads)
	return &Validation{Path: path}, err
}

func (c *coordinator) newSolver(p pool) *distributed.Solver {
	traits := c.Loss.getTraits()
	problem := distributed.Problem{
		Problem: c.buildProblem(p.standardization, true, true), Size: p.size, Start: c.intercepts(p),
		Quadratic: traits.Quadratic, Separable: traits.Softmax,
		Shards: len(c.Shards), Diagonal: c.Diagonal, Tolerance: c.Tolerance, Threads: c.Threads,
	}
	if traits.SubgradientRange != nil {
		problem.SubgradientRange = traits.SubgradientRange(c.Loss.Parameter)
	}
	problem.SendQueries = func(ctx context.Context, query func(int) distributed.Query) ([]distributed.Reply, error) {
		replies, err := c.sendRequests(ctx, p,
			func(i int, r *request) { r.Query = new(query(i)) },
			func(q request, r *reply) error { return r.Reply.Check(*q.Query) })
		queryReplies := make([]distributed.Reply, len(replies))
		for i, r := range replies {
			queryReplies[i] = r.Reply
		}
		return queryReplies, err
	}
	driver := new(iterate.Driver)
	driver.Begin(iterate.Limits{MaxIterations: c.MaxIterations, OnProgress: c.Progress})
	return distributed.New(problem, driver)
}

// fitPath completes a path, of which done holds the solutions so far.
func (c *coordinator) fitPath(ctx context.Context, p pool, done *[]newton.Solution) ([]Result, error) {
	solver, status := c.newSolver(p), admm.Optimal
	err := c.resume(ctx, solver, *done)
	solver.Moved = func(ctx context.Context) error { return c.save(ctx, solver) }
	for err == nil && status == admm.Optimal && len(*done) < len(c.saved.Lambdas) {
		status, err = solver.Solve(ctx, c.saved.Lambdas[len(*done)])
		if status == admm.Optimal {
			*done = append(*done, solver.Solution())
		}
	}
	solutions := *done
	switch {
	case err != nil && (ctx.Err() == nil || c.saved.Lambdas == nil):
		return nil, err
	case err != nil:
		status = iterate.Ended(ctx)
	}
	if status != admm.Optimal {
		solutions = append(slices.Clip(solutions), solver.Solution())
	}
	return c.results(solutions, status, solver.Variables, p.standardization)
}

// resume brings the solver to where the checkpoint left off, or at the start of all, finds the grid.
func (c *coordinator) resume(ctx context.Context, solver *distributed.Solver, done []newton.Solution) error {
	iterate := c.saved.Iterate
	switch c.saved.Iterate = nil; {
	case c.saved.Lambdas == nil && len(c.Lambdas) > 0:
		c.saved.Lambdas = c.Lambdas
	case c.saved.Lambdas == nil:
		largest, err := solver.LargestLambda(ctx, minL1Ratio)
		if err != nil {
			return err
		}
		c.saved.Lambdas = c.grid(largest)
	case len(done) == len(c.saved.Lambdas):
		c.saved.Iterate = iterate // it belongs to a fold
	case iterate != nil:
		return solver.MoveTo(ctx, *iterate)
	}
	return nil
}

// holdOut adds a fold's mean loss at each λ to the progress.
func (c *coordinator) holdOut(ctx context.Context, fold int) error {
	s, err := c.summarize(ctx, c.Loss, fold)
	if err != nil {
		return ended(ctx, err)
	}
	training := c.pool(s, fold)
	path, err := c.fitPath(ctx, training, &c.saved.Fold)
	if err != nil {
		return ended(ctx, err)
	}
	replies, err := c.sendRequests(ctx, training, func(_ int, r *request) { r.Scored = path },
		func(_ request, r *reply) error {
			if len(r.Losses) != len(path) {
				return errShape
			}
			return nil
		})
	if err != nil {
		return ended(ctx, err)
	}
	losses := make([]float64, len(path))
	for _, r := range replies {
		floats.AddScaled(losses, 1/c.totals[fold], r.Losses)
	}
	c.saved.Losses, c.saved.Fold = append(c.saved.Losses, losses), nil
	return nil
}

// ended returns the context's status in place of an error that it has caused.
func ended(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return iterate.Ended(ctx).Err()
	}
	return err
}

// countRows counts a weight as that many rows, and a row as at least one.
func countRows(weights []float64) (rows float64) {
	for _, w := range weights {
		if w > 0 {
			rows += math.Max(w, 1)
		}
	}
	return rows
}
