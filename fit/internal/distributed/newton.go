package distributed

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit/internal/penalty"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

const (
	// The model gets this fraction of each column's curvature added, and more after a short step.
	minDamping, maxDamping = 1e-12, 1.0
	// The set grows by at least this many variables beyond the required ones.
	minGrowth = 300
	// A step must gain this fraction of what the model predicts, beyond rounding.
	sufficientGain, rounding = 1e-3, 1e-14
	// A smooth loss keeps its Hessian over a step that gains less than this fraction of the objective.
	keptHessian = 1e-5
	// One round tries this many lengths.
	lengthsInRound           = 32
	maxNewtonStallIterations = 40
)

// distributedNewton is consensus under the full Hessians. With its own Hessian as the penalty, a
// shard's local step ends at the consensus point up to second order. So the shard is only
// evaluated there, and the consensus step is a proximal Newton step, which a line search guards.
type distributedNewton struct {
	*Solver
	set     []int32
	member  []bool // by unit
	hessian []float64
	damping float64
	tooMany bool
}

func (n *distributedNewton) run(ctx context.Context) (iterate.Status, error) {
	n.damping, n.tooMany = minDamping, false
	return n.driver.RunLoop(ctx, n)
}

// choose picks the variables that need a Hessian, and those with the largest correlations c
// besides. It reports whether they are affordable. Without c it succeeds only for all.
func (n *distributedNewton) choose(c []float64) bool {
	p, limit := n.Penalty, Affordable(n.Shards)-n.A.Rows
	n.set, n.member = nil, make([]bool, len(p.Units))
	var others []int
	needed := 0
	for unit, u := range p.Units {
		if u.Norm(n.theta) > 0 || p.Lambda*u.L1 == 0 && n.movable(u) || n.A.Start[u.From] < n.A.Start[u.To] {
			n.member[unit], needed = true, needed+int(u.To-u.From)
		} else {
			others = append(others, unit)
		}
	}
	capacity := min(needed+max(needed, minGrowth), limit)
	if needed > limit || len(others) > 0 && needed > limit*9/10 || c == nil && capacity < len(n.theta) {
		return false
	}
	if capacity < len(n.theta) {
		score := make([]float64, len(p.Units))
		for _, unit := range others {
			score[unit] = n.excess(p.Units[unit], c)
		}
		slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(score[b], score[a]) })
	}
	for _, unit := range others {
		needed += int(p.Units[unit].To - p.Units[unit].From)
		if needed > capacity && (needed > limit || unit != others[0]) {
			break
		}
		n.member[unit] = true
	}
	for unit, u := range p.Units {
		for v := u.From; v < u.To && n.member[unit]; v++ {
			n.set = append(n.set, v)
		}
	}
	return len(others) == 0 || n.member[others[0]]
}

func (s *Solver) movable(u penalty.Unit) bool {
	return !slices.Equal(s.Penalty.Lower[u.From:u.To], s.Penalty.Upper[u.From:u.To])
}

// excess returns a unit's correlation over that at which it leaves zero.
func (s *Solver) excess(u penalty.Unit, c []float64) float64 {
	if _, left := s.Penalty.Split(u, s.theta, c); left > 0 {
		return left / (s.Penalty.Lambda * u.L1)
	}
	return 0
}

// outgrown reports whether a unit outside the set would leave zero.
func (n *distributedNewton) outgrown() bool {
	for unit, u := range n.Penalty.Units {
		if n.set == nil || !n.member[unit] && (n.excess(u, n.at.c) > 1 || n.A.Start[u.From] < n.A.Start[u.To]) {
			return true
		}
	}
	return false
}

func (n *distributedNewton) refresh(ctx context.Context) error {
	p, err := n.evaluate(ctx, n.theta, Query{Set: n.getQueryIndices(n.set)}, nil)
	if err == nil {
		n.at, n.hessian = p, p.Set
	}
	return err
}

// Step implements [iterate.Loop].
func (n *distributedNewton) Step(ctx context.Context) error {
	if n.outgrown() {
		n.tooMany = !n.choose(n.at.c)
		if n.tooMany {
			n.set = nil
			return nil
		}
		if err := n.refresh(ctx); err != nil {
			return err
		}
	}
	next, err := n.propose(ctx)
	if err != nil {
		return err
	}
	direction := floats.SubTo(make([]float64, len(next)), next, n.theta)
	gain := kernel.Dot(n.at.c, direction) + n.Penalty.Value(n.theta) - n.Penalty.Value(next)
	if err := n.move(ctx, next, direction, gain); err != nil {
		return err
	}
	if n.isOversmoothed(10 * gain) {
		if err := n.smooth(ctx, rhoIncrease*n.smoothing); err != nil {
			return err
		}
	}
	return n.finishStep(ctx)
}

// propose returns the minimizer of the model on the set.
func (n *distributedNewton) propose(ctx context.Context) ([]float64, error) {
	p := penalty.Penalty{Lambda: n.Penalty.Lambda}
	for unit, u := range n.Penalty.Units {
		if n.member[unit] {
			p.Add(n.Penalty, u)
		}
	}
	var theta, c []float64
	for _, v := range n.set {
		theta, c = append(theta, n.theta[v]), append(c, n.at.c[v])
	}
	theta, err := n.model.minimizeFull(ctx, n.Solver, &p, n.set, n.hessian, n.ridge(n.damping, n.set), theta, c)
	next := slices.Clone(n.theta)
	for a, x := range theta {
		next[n.set[a]] = x
	}
	return next, err
}

// move takes the whole step if that gains enough, and otherwise the best part of it.
func (n *distributedNewton) move(ctx context.Context, next, direction []float64, gain float64) error {
	before := n.at.Smoothed + n.Penalty.Value(n.theta)
	q := Query{Direction: n.open(direction)}
	if n.SubgradientRange > 0 || !n.Quadratic && gain > keptHessian*n.size() || n.Penalty.Lambda == 0 && !n.Quadratic {
		q.Set = n.getQueryIndices(n.set)
	}
	p, err := n.evaluate(ctx, next, q, nil)
	if err != nil {
		return err
	}
	noise := rounding * (math.Abs(before) + math.Abs(n.null))
	if p.Smoothed+n.Penalty.Value(next) <= before-sufficientGain*gain+noise || math.Abs(gain) <= noise {
		n.theta, n.at, n.damping = next, p, max(n.damping/10, minDamping)
		if q.Set != nil {
			n.hessian = p.Set
		}
		return nil
	}
	length, err := n.search(ctx, direction, append(floats.LogSpan(make([]float64, lengthsInRound-1), 1, 1e-9), 0))
	if err != nil {
		return err
	}
	n.theta = floats.AddScaledTo(next, n.theta, length, direction)
	n.damping = min(max(n.damping, 1e-9)/max(length, 1e-3), maxDamping)
	return n.refresh(ctx)
}

// search returns the best of the lengths, which fall. For a piecewise loss a second
// round looks between its neighbors, to end where another row gains curvature.
func (n *distributedNewton) search(ctx context.Context, direction, lengths []float64) (float64, error) {
	trial := make([]float64, len(direction))
	for round := 0; ; round++ {
		p, err := n.evaluate(ctx, n.theta, Query{Direction: n.spread(direction), Lengths: lengths}, nil)
		if err != nil {
			return 0, err
		}
		best, minMerit := len(lengths)-1, math.Inf(1)
		for k, length := range lengths {
			if merit := p.Along[k] + n.Penalty.Value(floats.AddScaledTo(trial, n.theta, length, direction)); merit < minMerit {
				best, minMerit = k, merit
			}
		}
		if n.SubgradientRange == 0 || round == 1 {
			return lengths[best], nil
		}
		lengths = floats.Span(make([]float64, lengthsInRound), lengths[max(best-1, 0)],
			lengths[min(best+1, len(lengths)-1)])
	}
}

// CheckTermination implements [iterate.Loop].
func (n *distributedNewton) CheckTermination(_ context.Context, p *iterate.Progress) iterate.Status {
	if status := n.checkGap(p, "full penalties", maxNewtonStallIterations); !n.tooMany {
		return status
	}
	return iterate.SwitchMethod
}
