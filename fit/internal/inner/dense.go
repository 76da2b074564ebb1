// Package inner minimizes a quadratic model of the loss plus the penalty:
//
//	½(θ − θ₀)ᵀH(θ − θ₀) − cᵀ(θ − θ₀) + penalty(θ)
//
// Two solvers sweep over the coordinates. With H as a matrix, Newton steps on the
// support finish exactly. With H as a sparse product, the sweeps are accelerated.
// The third serves ridge regression on wide data.
package inner

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit/internal/penalty"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

const (
	// A round is some sweeps and a Newton step. The outer iteration goes on from wherever these end.
	maxRounds = 100
	// Sweeps go on while each leaves less than this fraction of the last one's squared change.
	quickSweeps = 0.2
)

// Dense is the solver for a dense H. Its zero value is ready.
type Dense struct {
	Workspace dense.Workspace

	h       dense.Matrix
	ridge   []float64
	penalty *penalty.Penalty
	theta   []float64
	descent []float64 // minus the model's gradient
	group   []float64
	support support
}

// Minimize overwrites θ and c with the minimizer and minus the model's gradient
// there. H has contiguous rows, and ridge is added to its diagonal. It stops once
// a sweep changes θ by at most the fraction accuracy of the first one's change.
func (s *Dense) Minimize(
	ctx context.Context, h dense.Matrix, ridge []float64, p *penalty.Penalty, theta, c []float64, accuracy float64,
) error {
	s.h, s.ridge, s.penalty, s.theta, s.descent = h, ridge, p, theta, c
	change := s.sweep()
	enough := accuracy * accuracy * change
	for range maxRounds {
		for last := math.Inf(1); change > enough && change < quickSweeps*last; {
			last, change = change, s.sweep()
		}
		if change <= enough {
			break
		}
		before := change
		if err := s.solveOnSupport(ctx); err != nil {
			return err
		}
		change = s.sweep()
		if s.support.fullStep && change > before/2 && !s.support.changed(s) {
			break // rounding is all that is left
		}
	}
	return ctx.Err()
}

func (s *Dense) row(v int32) []float64 { return s.h.Data[int(v)*s.h.RowStep:][:len(s.theta)] }

// set moves variable v to x.
func (s *Dense) set(v int32, x float64) {
	if delta := x - s.theta[v]; delta != 0 {
		kernel.Axpy(-delta, s.row(v), s.descent)
		s.theta[v], s.descent[v] = x, s.descent[v]-delta*s.ridge[v]
	}
}

// sweep minimizes over each unit in turn, and returns Σ curvature·change².
func (s *Dense) sweep() (change float64) {
	for _, u := range s.penalty.Units {
		v := u.From
		if u.To > v+1 {
			change += s.stepGroup(u)
			continue
		}
		curvature, old := s.row(v)[v]+s.ridge[v], s.theta[v]
		x := s.penalty.Step(u, s.descent[v]+curvature*old, curvature)
		change += curvature * (x - old) * (x - old)
		s.set(v, x)
	}
	return change
}

// stepGroup takes a proximal gradient step, under Gershgorin's bound on the group's curvature.
func (s *Dense) stepGroup(u penalty.Unit) (change float64) {
	curvature := 0.0
	for v := u.From; v < u.To; v++ {
		curvature = max(curvature, floats.Norm(s.row(v)[u.From:u.To], 1)+s.ridge[v])
	}
	s.group = append(s.group[:0], s.descent[u.From:u.To]...)
	return stepGroup(s.penalty, u, s.theta, s.group, curvature, s.set)
}

// stepGroup moves a group, whose entries of minus the gradient are in descent, through set.
func stepGroup(
	p *penalty.Penalty, u penalty.Unit, theta, descent []float64, curvature float64, set func(int32, float64),
) (change float64) {
	kernel.Axpy(curvature, theta[u.From:u.To], descent)
	p.GroupStep(u, descent, curvature)
	for k, x := range descent {
		v := u.From + int32(k)
		change += curvature * (x - theta[v]) * (x - theta[v])
		set(v, x)
	}
	return change
}

func resized[T any](v []T, n int) []T { return slices.Grow(v[:0], n)[:n] }
