package distributed

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm/fit/internal/newton"
	"github.com/admm/admm/fit/internal/penalty"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/sparse"
)

const (
	// LargestSet bounds the variables of a full Hessian, whose triangle then takes 16 MB.
	LargestSet = 2000
	// All shards' triangles together hold at most this many numbers.
	hessianBudget = 1 << 26
	// A piecewise loss's ρ rises by this factor once its smoothing is what keeps the gap open.
	rhoIncrease = 5
	// A new λ starts from a ρ that is this much smaller, where more rows have curvature.
	rhoDecrease = 25
)

// Affordable returns the maximum number of variables of a full Hessian, for the given shard count.
func Affordable(shards int) int {
	return min(LargestSet, int(math.Sqrt(2*hessianBudget/float64(shards))))
}

// Problem is a [newton.Problem] without its design and its loss, which the shards have.
type Problem struct {
	newton.Problem
	// Size is each column's mean square, the intercept's last, and Start each class's first intercept.
	Size, Start []float64
	// SubgradientRange is the width of a piecewise loss's range of subgradients, and 0 for any other loss.
	SubgradientRange float64
	Quadratic        bool // the Hessian of the loss is constant
	Separable        bool // the loss has no minimum on separable classes

	Shards    int
	Diagonal  bool // never use full Hessians
	Tolerance float64
	Threads   int
	// SendQueries runs one round, with a query for each shard.
	SendQueries func(ctx context.Context, query func(shard int) Query) ([]Reply, error)
	// Moved, where set, is called when the solver has a new point. Its error ends the fit.
	Moved func(ctx context.Context) error
}

// Solver fits one problem at a sequence of λ, each from the last.
type Solver struct {
	Problem
	driver     *iterate.Driver
	queryIndex []int32 // each variable's, in a query
	free       []int32 // the variables that nothing penalizes, unless they are too many

	theta []float64
	at    point
	model model
	// null is the loss at the start, and curvature its typical second derivative.
	null, curvature, smoothing, firstSmoothing float64
	gap                                        float64
	stall                                      iterate.StallDetector
	stallObjective                             float64 // at the last reset of stall.StallCount

	newton    distributedNewton
	consensus consensus
}

// point is the shards' replies at one θ, with their sum.
type point struct {
	Reply
	shards []Reply
	c      []float64 // the summed correlation, by variable
}

// New returns a solver that stands at the first intercepts, and has asked nothing.
func New(p Problem, driver *iterate.Driver) *Solver {
	s := &Solver{Problem: p, driver: driver, theta: make([]float64, len(p.Variables))}
	for v, at := range p.Variables {
		s.queryIndex = append(s.queryIndex, at.Class*int32(len(p.Size))+at.Column)
		if int(at.Column) == len(p.Size)-1 {
			s.theta[v] = p.Start[at.Class]
		}
		s.theta[v] = p.Penalty.Clip(int32(v), s.theta[v])
	}
	s.model.dual, s.model.dense.Workspace.Threads = make([]float64, p.A.Rows), p.Threads
	s.newton.Solver, s.consensus.Solver = s, s
	return s
}

// spread returns values by variable in a query's layout.
func (s *Solver) spread(values []float64) []float64 {
	all := make([]float64, len(s.Size)*len(s.Start))
	for v, at := range s.queryIndex {
		all[at] = values[v]
	}
	return all
}

// collect is the inverse of spread.
func (s *Solver) collect(all []float64) []float64 {
	values := make([]float64, len(s.queryIndex))
	for v, at := range s.queryIndex {
		values[v] = all[at]
	}
	return values
}

func (s *Solver) getQueryIndices(variables []int32) (indices []int32) {
	for _, v := range variables {
		indices = append(indices, s.queryIndex[v])
	}
	return indices
}

// evaluate makes a round at θ. own, where set, completes each shard's query.
func (s *Solver) evaluate(
	ctx context.Context, theta []float64, q Query, own func(shard int, q *Query),
) (p point, err error) {
	q.Theta, q.Smoothing = s.spread(theta), s.smoothing
	if q.Lengths == nil {
		q.Free = s.getQueryIndices(s.free)
	}
	p.shards, err = s.SendQueries(ctx, func(shard int) Query {
		q := q
		if own != nil {
			own(shard, &q)
		}
		return q
	})
	if err != nil {
		return p, err
	}
	p.Reply = p.shards[0]
	p.Correlation = slices.Clone(p.Correlation)
	for i := 1; i < len(p.shards); i++ {
		p.add(p.shards[i])
		p.shards[i].Set = nil
	}
	if q.Lengths == nil {
		p.c = s.collect(p.Correlation)
	}
	return p, nil
}

// begin makes the first round, which gives the loss its scale.
func (s *Solver) begin(ctx context.Context) (err error) {
	if s.at.c != nil {
		return nil
	}
	if s.SubgradientRange > 0 {
		s.smoothing = 1
	}
	s.listFree()
	if s.SubgradientRange > 0 || s.Diagonal || !s.newton.choose(nil) {
		s.at, err = s.evaluate(ctx, s.theta, Query{}, nil)
	} else {
		err = s.newton.refresh(ctx)
	}
	s.null, s.curvature = s.at.Value, s.at.Curvature
	if err != nil || s.SubgradientRange == 0 {
		return err
	}
	// The smoothed part is at first about as wide as the residuals.
	s.firstSmoothing = s.SubgradientRange * s.SubgradientRange / max(s.null, math.SmallestNonzeroFloat64*1e100)
	return s.smooth(ctx, s.firstSmoothing)
}

// smooth changes a piecewise loss's ρ.
func (s *Solver) smooth(ctx context.Context, rho float64) (err error) {
	s.smoothing, s.newton.set = rho, nil
	if s.Diagonal || !s.newton.choose(s.at.c) {
		s.at, err = s.evaluate(ctx, s.theta, Query{}, nil)
	} else {
		err = s.newton.refresh(ctx)
	}
	if s.at.Curvature > 0 {
		s.curvature = s.at.Curvature
	}
	return err
}

func (s *Solver) listFree() {
	free := []int32{}
	for _, u := range s.Penalty.Units {
		for v := u.From; v < u.To && s.Penalty.Free(u); v++ {
			if s.Penalty.Lower[v] < s.Penalty.Upper[v] {
				free = append(free, v)
			}
		}
	}
	s.free = free
	if len(free) > Affordable(s.Shards) {
		s.free = nil
	}
}

// MoveTo makes an earlier solution or iterate the start of the next solve.
func (s *Solver) MoveTo(ctx context.Context, from newton.Solution) error {
	s.Penalty.Lambda = from.Lambda
	if err := s.begin(ctx); err != nil {
		return err
	}
	clear(s.theta)
	for k, v := range from.Variables {
		s.theta[v] = from.Values[k]
	}
	return s.smooth(ctx, s.smoothing)
}

// LargestLambda is [newton.Solver.LargestLambda]. It leaves out the linear constraints,
// which may not allow zero at any λ.
func (s *Solver) LargestLambda(ctx context.Context, floor float64) (float64, error) {
	original := s.Problem.Problem
	s.Penalty = &penalty.Penalty{
		Units: original.Penalty.Units, Lower: slices.Clone(original.Penalty.Lower),
		Upper: slices.Clone(original.Penalty.Upper),
	}
	s.Penalty.Pin(s.theta)
	s.A, s.Lower, s.Upper, s.model.dual = sparse.Zero(0, len(s.theta)), nil, nil, nil
	_, err := s.Solve(ctx, math.SmallestNonzeroFloat64*1e100)
	s.Problem.Problem, s.model.dual = original, make([]float64, original.A.Rows)
	return s.Penalty.LargestLambda(s.theta, s.at.c, floor), err
}

// Solve fits at one λ. The error is that of a round.
func (s *Solver) Solve(ctx context.Context, lambda float64) (status iterate.Status, err error) {
	s.Penalty.Lambda, s.gap, s.stall = lambda, math.Inf(1), iterate.StallDetector{}
	if err := s.prepare(ctx); err != nil {
		return iterate.Failure(ctx, err)
	}
	s.gap, err = s.certify(ctx)
	if err != nil {
		return iterate.Failure(ctx, err)
	} else if s.gap <= s.Tolerance {
		return iterate.Optimal, nil
	}
	if !s.Diagonal {
		status, err = s.newton.run(ctx)
		if status != iterate.SwitchMethod {
			return status, err
		}
	}
	return s.consensus.run(ctx)
}

// prepare brings the solver to a point that meets the constraints, with replies that suit the new λ.
func (s *Solver) prepare(ctx context.Context) error {
	if err := s.begin(ctx); err != nil {
		return err
	}
	free, stale := s.free, false
	s.listFree()
	if s.violation() > 0 {
		theta, err := s.model.minimizeDiagonal(ctx, s, s.ridge(1, nil), s.theta, make([]float64, len(s.theta)))
		if err != nil {
			return err
		}
		s.theta, stale = theta, true
	}
	if rho := max(s.smoothing/rhoDecrease, s.firstSmoothing); stale || rho != s.smoothing || !slices.Equal(free, s.free) {
		return s.smooth(ctx, rho)
	}
	return nil
}

// ridge returns the given fraction of each variable's typical curvature. Nil is all variables.
func (s *Solver) ridge(fraction float64, variables []int32) (ridge []float64) {
	add := func(at newton.Variable) {
		size := s.Size[at.Column]
		if size == 0 {
			size = 1
		}
		ridge = append(ridge, fraction*max(s.curvature, math.SmallestNonzeroFloat64*1e100)*size)
	}
	for v := 0; variables == nil && v < len(s.Variables); v++ {
		add(s.Variables[v])
	}
	for _, v := range variables {
		add(s.Variables[v])
	}
	return ridge
}

// Solution returns the point at which the solver stands.
func (s *Solver) Solution() newton.Solution {
	found := newton.Solution{
		Lambda: s.Penalty.Lambda, Objective: s.objective(), Gap: s.gap, Iterations: s.driver.Iterations(),
	}
	for v, x := range s.theta {
		if x != 0 {
			found.Variables, found.Values = append(found.Variables, int32(v)), append(found.Values, x)
		}
	}
	return found
}
