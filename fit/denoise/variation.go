package denoise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/prox"
)

const (
	// A job takes this many lines, so that columns are read by whole cache lines.
	tile = 16
	// Over-relaxation, near its limit of 2, which suits exact steps.
	relaxation = 1.8
	// ADMM's gap is not monotone, but this many steps without a decrease indicate rounding error.
	maxADMMStallIterations = 200
	// Residual balancing applies the square root of the ratio to ρ, at first every other step.
	penaltyUpdateInterval, penaltyUpdatePower = 2, 0.5
)

// A grid is the shape of an image's samples: channel by channel, and in each row by row.
type grid struct {
	width, height, channels int
	hidden                  []bool // the pixels that are tied to no neighbor, or nil
}

// variation is ADMM on
//
//	minimize ½‖y − x‖² + λ‖D_rows x‖₁ + λ‖D_columns z‖₁   subject to   x = z
//
// Both steps are exact, line by line. They leave subgradients h and v of the two
// penalties, and the duality gap at z is
//
//	½‖y − z − h − v‖² + (λ‖Dz‖₁ − (h + v)ᵀz)
type variation struct {
	*run
	grid
	lambda, rho      float64
	y, x, z, v, best []float64
	team             kernel.Team
	workers          []worker
	parts            []terms // one for each job, so that no sum depends on the threads
	total            terms
}

// terms are ‖y − z‖², λ‖Dz‖₁, ‖y − z − h − v‖² and (h + v)ᵀz.
type terms struct{ loss, penalty, mismatch, product float64 }

type worker struct {
	lines, weights []float64
	err            error
}

// minimizeVariation returns the denoised samples.
func minimizeVariation(
	ctx context.Context, r *run, g grid, y []float64, lambda float64, threads int,
) ([]float64, Summary, error) {
	m := &variation{run: r, grid: g, lambda: lambda, rho: 1, y: y, z: slices.Clone(y), best: slices.Clone(y)}
	m.parts = make([]terms, g.channels*tiles(max(g.width, g.height)))
	m.workers = make([]worker, min(kernel.Threads(threads), len(m.parts)))
	for channel := range slices.Chunk(y, g.width*g.height) {
		mean := 0.0
		for _, sample := range channel {
			mean += sample / float64(len(channel))
		}
		for _, sample := range channel {
			r.floor += objectiveFloor * (sample - mean) * (sample - mean) / 2
		}
	}
	m.sweep(ctx, g.height, m.measureRows)
	m.sweep(ctx, g.width, m.measureColumns)
	r.improves(m.total.penalty, m.total.penalty) // y itself, with h = v = 0
	summary, err := r.finish(func() (iterate.Status, error) {
		allocate(len(y), &m.x, &m.v)
		rule := iterate.PenaltyRule{Updater: m, UpdateInterval: penaltyUpdateInterval, Power: penaltyUpdatePower}
		return r.driver.RunAdaptiveLoop(ctx, m, rule)
	})
	return m.best, summary, err
}

func tiles(lines int) int { return (lines + tile - 1) / tile }

// A job works on the lines from first up to last of the channel that starts at base.
type job func(ctx context.Context, w *worker, base, first, last int) terms

// sweep runs a job on all rows or all columns, and adds its terms to the total.
func (m *variation) sweep(ctx context.Context, lines int, do job) {
	count := tiles(lines)
	parts := m.parts[:m.channels*count]
	m.team.Run(len(m.workers), len(parts), func(worker, i int) {
		first := i % count * tile
		parts[i] = do(ctx, &m.workers[worker], i/count*m.width*m.height, first, min(first+tile, lines))
	})
	for _, p := range parts {
		t := m.total
		m.total = terms{t.loss + p.loss, t.penalty + p.penalty, t.mismatch + p.mismatch, t.product + p.product}
	}
}

// along returns the penalty on the n pixels from first on, stride apart.
func (m *variation) along(w *worker, first, stride, n int) prox.TotalVariation {
	w.weights = w.weights[:0]
	for i := first; m.hidden != nil && len(w.weights) < n-1; i += stride {
		weight := 1.0
		if m.hidden[i] || m.hidden[i+stride] {
			weight = 0
		}
		w.weights = append(w.weights, weight)
	}
	return prox.TotalVariation{Lambda: m.lambda, Weights: w.weights}
}

// Step implements [iterate.Loop].
func (m *variation) Step(ctx context.Context) (err error) {
	m.total = terms{}
	m.sweep(ctx, m.height, m.minimizeRows)
	m.sweep(ctx, m.width, m.minimizeColumns)
	m.sweep(ctx, m.height, m.measureRows)
	for _, w := range m.workers {
		err = cmp.Or(err, w.err)
	}
	return cmp.Or(err, ctx.Err())
}

func (m *variation) minimizeRows(ctx context.Context, w *worker, base, first, last int) terms {
	for row := first; row < last && ctx.Err() == nil; row++ {
		at := base + row*m.width
		x, y, z, v := m.x[at:at+m.width], m.y[at:], m.z[at:], m.v[at:]
		fraction := 1 / (1 + m.rho)
		for i := range x {
			x[i] = (y[i] + m.rho*z[i] - v[i]) * fraction
		}
		w.err = cmp.Or(w.err, m.along(w, row*m.width, 1, m.width).Prox(ctx, x, x, 1+m.rho))
	}
	return terms{}
}

// minimizeColumns finds z, and then the multiplier v.
func (m *variation) minimizeColumns(ctx context.Context, w *worker, base, first, last int) (t terms) {
	if ctx.Err() != nil {
		return t
	}
	rho, overRho := m.rho, 1/m.rho
	lines := m.columns(w, last-first)
	for row := range m.height {
		for i, k := base+row*m.width+first, row; k < len(lines); i, k = i+1, k+m.height {
			lines[k] = relaxation*m.x[i] + (1-relaxation)*m.z[i] + m.v[i]*overRho
		}
	}
	for column := first; column < last; column++ {
		line, f := lines[(column-first)*m.height:][:m.height], m.along(w, column, m.width, m.height)
		w.err = cmp.Or(w.err, f.Prox(ctx, line, line, rho))
		t.penalty += f.Value(line)
	}
	for row := range m.height {
		for i, k := base+row*m.width+first, row; k < len(lines); i, k = i+1, k+m.height {
			x, y, z := m.x[i], m.y[i], lines[k]
			h := y - x + rho*(m.z[i]-x) - m.v[i]
			v := m.v[i] + rho*(relaxation*x+(1-relaxation)*m.z[i]-z)
			m.z[i], m.v[i] = z, v
			t.loss += (y - z) * (y - z)
			t.mismatch += (y - z - h - v) * (y - z - h - v)
			t.product += (h + v) * z
		}
	}
	return t
}

// columns returns the worker's buffer for count columns, one after another.
func (m *variation) columns(w *worker, count int) []float64 {
	w.lines = slices.Grow(w.lines[:0], count*m.height)
	return w.lines[:count*m.height]
}

func (m *variation) measureRows(_ context.Context, w *worker, base, first, last int) (t terms) {
	for row := first; row < last; row++ {
		t.penalty += m.along(w, row*m.width, 1, m.width).Value(m.z[base+row*m.width:][:m.width])
	}
	return t
}

func (m *variation) measureColumns(_ context.Context, w *worker, base, first, last int) (t terms) {
	line := m.columns(w, 1)
	for column := first; column < last; column++ {
		for row := range line {
			line[row] = m.z[base+row*m.width+column]
		}
		t.penalty += m.along(w, column, m.width, m.height).Value(line)
	}
	return t
}

// slack is the gap's second term. Rounding can make it negative, and its size is then its error.
func (t terms) slack() float64 { return math.Abs(t.penalty - t.product) }

// CheckTermination implements [iterate.Loop].
func (m *variation) CheckTermination(_ context.Context, p *admm.Progress) admm.Status {
	p.Method, p.Penalty = "admm", m.rho
	if t := m.total; m.improves(t.loss/2+t.penalty, t.mismatch/2+t.slack()) {
		copy(m.best, m.z)
	}
	return m.checkTermination(p, maxADMMStallIterations)
}

// Groups implements [iterate.PenaltyUpdater].
func (m *variation) Groups() int { return 1 }

// ComputeRatios implements [iterate.PenaltyUpdater]. A larger ρ shrinks the gap's second term, and a smaller one its first.
func (m *variation) ComputeRatios(ratio []float64) {
	ratio[0] = math.Sqrt(m.total.slack() / m.total.mismatch)
}

// Rescale implements [iterate.PenaltyUpdater]. v is not scaled by ρ, so it stays.
func (m *variation) Rescale(_ context.Context, factor, _ []float64) error {
	m.rho *= factor[0]
	return nil
}
