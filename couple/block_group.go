package couple

import (
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/sparse"
)

// A value that is in no constraint has a proximal term at its last value, weighted by this fraction of its field's
// ρ.
const unconstrainedPenaltyRatio = 1e-4

// blockGroup is the minimizers that take their steps together, under ½‖Ax + v‖²_K.
//
// The protocol has only diagonal penalties. So a row a with several entries divides its residual equally among
// them, as in ADMM for sharing: with w = ‖a‖₁ and s = sign(a), xⱼ has the target dⱼ − sⱼv/w and the weight K|aⱼ|w,
// where d = x − s·aᵀx/w is taken at the last step. d is part of the iteration's state, and a row with one entry
// needs none.
type blockGroup struct {
	members  []*participantState
	requests map[*participantState]Request
	threads  int

	a, rows       *sparse.Matrix // A and Aᵀ
	rowNorm       []float64      // w
	unconstrained []unconstrainedValue
	size          int // of its part of the state

	x, rho, target []float64
	ax, magnitude  []float64 // Ax, and |A||x|
	portOffsets    map[*port]int
}

type unconstrainedValue struct{ index, constraintIndex int }

func newBlockGroup(
	members []*participantState, constraints []*couplingConstraint, rows int, o Options, project bool,
) (*blockGroup, error) {
	g := &blockGroup{
		members:     members,
		requests:    map[*participantState]Request{},
		threads:     o.Threads,
		portOffsets: map[*port]int{},
	}
	for _, m := range members {
		for _, p := range m.inputs {
			g.portOffsets[p], g.x = len(g.x), append(g.x, p.value...)
		}
	}
	g.rho, g.target = make([]float64, len(g.x)), make([]float64, len(g.x))
	for _, m := range members {
		r := Request{Op: Prox, Target: Fields{}, Rho: Fields{}, Project: project}
		for _, p := range m.inputs {
			p.value, r.Target[p.name], r.Rho[p.name] = g.slicePort(g.x, p), g.slicePort(g.target, p), g.slicePort(g.rho, p)
		}
		g.requests[m] = r
	}
	if err := g.assembleMatrix(constraints, rows); err != nil {
		return nil, iterate.Invalid("the interfaces: %w", err)
	}
	return g, nil
}

// slicePort returns a port's entries of a vector that is laid out like x.
func (g *blockGroup) slicePort(v []float64, p *port) []float64 {
	return v[g.portOffsets[p]:][:len(p.value):len(p.value)]
}

func (g *blockGroup) assembleMatrix(constraints []*couplingConstraint, rows int) (err error) {
	var entries sparse.Builder
	constraintIndices, first := map[*port]int{}, 0
	for i, t := range constraints {
		for _, term := range t.terms {
			if offset, inGroup := g.portOffsets[term.port]; inGroup {
				constraintIndices[term.port] = i
				term.transposed.DoNonZero(func(j, r int, v float64) { entries.Add(offset+j, first+term.row+r, term.sign*v) })
			}
		}
		first += len(t.offset)
	}
	if g.rows, err = entries.Matrix(len(g.x), rows); err != nil {
		return err
	}
	g.a = g.rows.Transpose()
	g.rowNorm, g.ax, g.magnitude = make([]float64, rows), make([]float64, rows), make([]float64, rows)
	touched := make([]bool, len(g.x))
	for r := range rows {
		index, value := g.rows.Column(r)
		for k, a := range value {
			g.rowNorm[r] += math.Abs(a)
			touched[index[k]] = touched[index[k]] || a != 0
		}
		if len(value) > 1 {
			g.size += len(value)
		}
	}
	for _, m := range g.members {
		for _, p := range m.inputs {
			for j := g.portOffsets[p]; j < g.portOffsets[p]+len(p.value); j++ {
				if !touched[j] {
					g.unconstrained = append(g.unconstrained, unconstrainedValue{j, constraintIndices[p]})
				}
			}
		}
	}
	g.size += len(g.unconstrained)
	return nil
}

// setPenalty takes each row's K and each constraint's ρ, and stores the square roots of the state's weights in
// metric.
func (g *blockGroup) setPenalty(rowPenalty, rho, metric []float64) {
	clear(g.rho)
	metric = metric[:0]
	for r, k := range rowPenalty {
		index, value := g.rows.Column(r)
		for e, a := range value {
			weight := k * math.Abs(a) * g.rowNorm[r]
			g.rho[index[e]] += weight
			if len(value) > 1 {
				metric = append(metric, math.Sqrt(max(weight, math.SmallestNonzeroFloat64)))
			}
		}
	}
	for _, l := range g.unconstrained {
		g.rho[l.index] = unconstrainedPenaltyRatio * rho[l.constraintIndex]
		metric = append(metric, math.Sqrt(g.rho[l.index]))
	}
}

// minimize takes the step from the state d, and stores the next d in next.
func (g *blockGroup) minimize(ctx context.Context, rowPenalty, v, d, next []float64) error {
	clear(g.target)
	for r, k := range rowPenalty {
		index, value := g.rows.Column(r)
		for e, a := range value {
			weightedTarget := -a * v[r]
			if len(value) > 1 {
				weightedTarget, d = weightedTarget+math.Abs(a)*g.rowNorm[r]*d[0], d[1:]
			}
			g.target[index[e]] += k * weightedTarget
		}
	}
	for j, rho := range g.rho {
		g.target[j] /= rho
	}
	for k, l := range g.unconstrained {
		g.target[l.index] = d[k]
	}
	err := runConcurrently(ctx, g.members, g.threads, func(ctx context.Context, m *participantState) error {
		return m.solve(ctx, g.requests[m])
	})
	g.computeRowValues(next)
	return err
}

// computeRowValues computes Ax and d from x.
func (g *blockGroup) computeRowValues(d []float64) {
	d = d[:0]
	for r := range g.ax {
		index, value := g.rows.Column(r)
		sum, magnitude := 0.0, 0.0
		for e, a := range value {
			sum += a * g.x[index[e]]
			magnitude += math.Abs(a * g.x[index[e]])
		}
		g.ax[r], g.magnitude[r] = sum, magnitude
		if len(value) > 1 {
			correction := sum / max(g.rowNorm[r], math.SmallestNonzeroFloat64)
			for e, a := range value {
				d = append(d, g.x[index[e]]-math.Copysign(1, a)*correction)
			}
		}
	}
	for _, l := range g.unconstrained {
		d = append(d, g.x[l.index])
	}
}
