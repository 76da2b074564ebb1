package inner

import (
	"context"
	"slices"

	"github.com/admm/admm/fit/internal/design"
	"github.com/admm/admm/fit/internal/penalty"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

const (
	// Rebuilding the products after an extrapolation costs half a sweep, so a step has several.
	sweepsInStep = 3
	memory       = 6 // of Anderson acceleration
	maxSteps     = 300
)

// Product is H = ZᵀZ, less twice the part of the rows from Negative on.
type Product struct {
	Z        sparse.Matrix
	Negative int
}

// Sparse is the solver for a sparse [Product]. Its zero value is ready.
type Sparse struct {
	driver iterate.Driver

	h                   *Product
	signed              []float64 // Z's values, negated in the negative rows
	ridge, curvature    []float64
	penalty             *penalty.Penalty
	origin, c           []float64
	theta, state, moved []float64 // moved is Z(θ − origin)
	group               []float64
	change, enough      float64
	accuracy            float64
}

// Minimize is [Dense.Minimize], except that it leaves c alone. It reports whether it reached the accuracy.
func (s *Sparse) Minimize(
	ctx context.Context, h *Product, ridge []float64, p *penalty.Penalty, theta, c []float64, accuracy float64,
) (bool, error) {
	s.h, s.ridge, s.penalty, s.theta, s.c, s.accuracy, s.enough = h, ridge, p, theta, c, accuracy, -1
	s.origin, s.state = append(s.origin[:0], theta...), append(s.state[:0], theta...)
	s.moved, s.curvature = resized(s.moved, h.Z.Rows), resized(s.curvature, len(theta))
	s.signed = h.Z.Value
	if h.Negative < h.Z.Rows {
		s.signed = slices.Clone(s.signed)
		for k, i := range h.Z.Index {
			if int(i) >= h.Negative {
				s.signed[k] = -s.signed[k]
			}
		}
	}
	for v := range theta {
		from, to := h.Z.Start[v], h.Z.Start[v+1]
		s.curvature[v] = max(kernel.Dot(h.Z.Value[from:to], s.signed[from:to]), 0) + ridge[v]
	}
	s.driver.Begin(iterate.Limits{MaxIterations: maxSteps})
	status, _ := s.driver.Run(ctx, s, s.state, iterate.Scheme{Memory: memory})
	if s.driver.Rejected() {
		s.load(s.state)
		s.sweep()
	}
	// With the free variables last, the dual point is often orthogonal to them without a projection.
	for _, u := range p.Units {
		if p.Free(u) && u.To == u.From+1 {
			s.step(u)
		}
	}
	return status == iterate.Converged, ctx.Err()
}

// Step implements [iterate.FixedPointMap].
func (s *Sparse) Step(_ context.Context, move, state []float64) error {
	s.load(state)
	for range sweepsInStep {
		s.change = s.sweep()
		if s.enough < 0 {
			s.enough = s.accuracy * s.accuracy * s.change
		}
	}
	for v, x := range s.theta {
		move[v] = x - state[v]
	}
	return nil
}

// CheckTermination implements [iterate.FixedPointMap].
func (s *Sparse) CheckTermination(context.Context, *iterate.Progress) iterate.Status {
	if s.change <= s.enough && !s.driver.Rejected() {
		return iterate.Converged
	}
	return iterate.Running
}

func (s *Sparse) load(theta []float64) {
	clear(s.moved)
	copy(s.theta, s.origin)
	for v, x := range theta {
		s.set(int32(v), x)
	}
}

func (s *Sparse) set(v int32, x float64) {
	delta := x - s.theta[v]
	s.theta[v] = x
	if delta == 0 {
		return
	}
	rows, values := s.h.Z.Column(int(v))
	design.SparseAxpy(delta, rows, values, s.moved)
}

// negativeGradient returns minus the model's derivative in variable v.
func (s *Sparse) negativeGradient(v int32) float64 {
	from, to := s.h.Z.Start[v], s.h.Z.Start[v+1]
	return s.c[v] - design.SparseDot(s.h.Z.Index[from:to], s.signed[from:to], s.moved) -
		s.ridge[v]*(s.theta[v]-s.origin[v])
}

func (s *Sparse) sweep() (change float64) {
	for _, u := range s.penalty.Units {
		if u.To > u.From+1 {
			trace := 0.0
			s.group = s.group[:0]
			for v := u.From; v < u.To; v++ {
				s.group, trace = append(s.group, s.negativeGradient(v)), trace+s.curvature[v]
			}
			change += stepGroup(s.penalty, u, s.theta, s.group, trace, s.set)
			continue
		}
		change += s.step(u)
	}
	return change
}

// step minimizes over a single variable, and returns curvature·change².
func (s *Sparse) step(u penalty.Unit) float64 {
	curvature, old := s.curvature[u.From], s.theta[u.From]
	x := s.penalty.Step(u, s.negativeGradient(u.From)+curvature*old, curvature)
	s.set(u.From, x)
	return curvature * (x - old) * (x - old)
}
