package distributed

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/iterate"
)

const (
	relaxation = 1.6
	// Anderson acceleration keeps this many steps, or as many as fit in historyBudget numbers.
	longestMemory, shortestMemory, historyBudget = 60, 3, 1 << 26
	// A shard's penalty on a column is at least this fraction of the shards' mean.
	minPenaltyRatio             = 0.1
	maxConsensusStallIterations = 300
	penaltyUpdateInterval       = 5
	// The smoothing decreases once its error exceeds the gap divided by this.
	smoothingErrorDivisor = 4
)

// consensus is ADMM with a diagonal penalty hᵢ for each shard. Its state is √hᵢ·wᵢ, and a round is
//
//	θ = argmin penalty + ½Σ‖θ − wᵢ‖²_hᵢ
//	xᵢ = argmin lossᵢ + ½‖x − (2θ − wᵢ)‖²_hᵢ
//	wᵢ += xᵢ − θ
//
// The same round evaluates the loss at θ, for the gap.
type consensus struct {
	*Solver
	metric [][]float64
	total  []float64
	w      [][]float64
	// θ and the multipliers hᵢ(wᵢ − θ) at the last update of ρ.
	previousTheta []float64
	previousDual  [][]float64
}

func (c *consensus) run(ctx context.Context) (iterate.Status, error) {
	state, err := c.start(ctx)
	if err != nil {
		return iterate.Failure(ctx, err)
	}
	for {
		status, err := c.driver.Run(ctx, c, state, iterate.Scheme{
			Relaxation: relaxation, Memory: min(max(historyBudget/(2*len(state)), shortestMemory), longestMemory),
			Penalty: iterate.PenaltyRule{Updater: c, UpdateInterval: penaltyUpdateInterval, Power: 1},
		})
		if status != iterate.SwitchMethod {
			return status, err
		}
		c.smoothing *= rhoIncrease
	}
}

// start takes the penalties from the curvature at θ, and the multipliers from the slopes there.
func (c *consensus) start(ctx context.Context) (state []float64, err error) {
	p, err := c.evaluate(ctx, c.theta, Query{Diagonal: true}, nil)
	if err != nil {
		return nil, err
	}
	c.at, c.metric, c.w, c.previousDual = p, nil, nil, nil
	floor := c.ridge(minDamping*1e6, nil)
	for _, shard := range p.shards {
		c.metric = append(c.metric, c.collect(shard.Diagonal))
		floats.AddScaled(floor, minPenaltyRatio/float64(c.Shards), c.metric[len(c.metric)-1])
	}
	for i, h := range c.metric {
		w := c.collect(p.shards[i].Correlation)
		for v := range h {
			h[v] = max(h[v], floor[v])
			w[v] = c.theta[v] + w[v]/h[v]
		}
		c.w = append(c.w, w)
	}
	state = make([]float64, c.Shards*len(c.theta))
	c.encode(state)
	return state, nil
}

// encode stores the state for w, and sums the penalties.
func (c *consensus) encode(state []float64) {
	c.total = make([]float64, len(c.theta))
	for i, h := range c.metric {
		floats.Add(c.total, h)
		for v, w := range c.w[i] {
			state[i*len(h)+v] = math.Sqrt(h[v]) * w
		}
	}
}

// Step implements [iterate.FixedPointMap].
func (c *consensus) Step(ctx context.Context, move, state []float64) error {
	descent := make([]float64, len(c.theta))
	for i, h := range c.metric {
		for v := range h {
			c.w[i][v] = state[i*len(h)+v] / math.Sqrt(h[v])
			descent[v] += h[v] * (c.w[i][v] - c.theta[v])
		}
	}
	theta, err := c.model.minimizeDiagonal(ctx, c.Solver, c.total, c.theta, descent)
	if err != nil {
		return err
	}
	p, err := c.evaluate(ctx, theta, Query{Direction: c.open(theta)}, func(i int, q *Query) {
		q.Metric, q.Goal = c.spread(c.metric[i]), c.spread(c.w[i])
		floats.AddScaledTo(q.Goal, q.Theta, -1, floats.SubTo(q.Goal, q.Goal, q.Theta))
	})
	if err != nil {
		return err
	}
	c.theta, c.at = theta, p
	for i, h := range c.metric {
		for v, at := range c.queryIndex {
			move[i*len(h)+v] = math.Sqrt(h[v]) * (p.shards[i].X[at] - theta[v])
		}
	}
	return c.finishStep(ctx)
}

// CheckTermination implements [iterate.FixedPointMap].
func (c *consensus) CheckTermination(_ context.Context, p *iterate.Progress) iterate.Status {
	status := c.checkGap(p, "diagonal penalties", maxConsensusStallIterations)
	if status != iterate.Running || !c.isOversmoothed(c.gap*c.size()/smoothingErrorDivisor) {
		return status
	}
	return iterate.SwitchMethod
}

// Groups implements [iterate.PenaltyUpdater].
func (c *consensus) Groups() int { return 1 }

// ComputeRatios implements [iterate.PenaltyUpdater]. It compares the changes in the multipliers
// and in θ since the last penalty update.
func (c *consensus) ComputeRatios(ratio []float64) {
	first := c.previousDual == nil
	if first {
		c.previousTheta, c.previousDual = c.theta, make([][]float64, c.Shards)
	}
	var dualChange, moved float64
	for i, h := range c.metric {
		y := floats.SubTo(make([]float64, len(h)), c.w[i], c.theta)
		floats.Mul(y, h)
		for v := 0; v < len(h) && !first; v++ {
			dualChange += (y[v] - c.previousDual[i][v]) * (y[v] - c.previousDual[i][v]) / h[v]
			moved += (c.theta[v] - c.previousTheta[v]) * (c.theta[v] - c.previousTheta[v]) * h[v]
		}
		c.previousDual[i] = y
	}
	c.previousTheta, ratio[0] = slices.Clone(c.theta), min(max(math.Sqrt(dualChange/moved), 1e-2), 1e2)
}

// Rescale implements [iterate.PenaltyUpdater]. It keeps θ and the multipliers.
func (c *consensus) Rescale(_ context.Context, factor, state []float64) error {
	for i, h := range c.metric {
		floats.Scale(factor[0], h)
		for v, theta := range c.theta {
			c.w[i][v] = theta + (c.w[i][v]-theta)/factor[0]
		}
	}
	c.encode(state)
	return nil
}
