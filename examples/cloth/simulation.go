package main

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
	"github.com/admm/admm/sparse"
)

const (
	gravity = 9.81 // m/s²
	drag    = 4.0  // 1/s: light cloth falls through air at about 2.5 m/s
	// Forces that balance to 1% are enough for the eye. The lengths are then far more exact.
	forceTolerance = 1e-2
)

// simulation moves a mesh by implicit Euler steps of h seconds. With x̃ where the
// nodes would go if nothing held them, each step is
//
//	minimize (m/2h²)‖x − x̃‖² + ½yᵀCy   subject to   Ax − z = Cy
//
// where each link's z has the rest length, and each node's z is outside the sphere.
// y is then the force in each link, in newtons. Only x̃ changes from step to step.
type simulation struct {
	*mesh
	h          float64
	inertia    *admm.Quadratic
	solver     *admm.Solver
	result     admm.Result
	iterations int // of all steps

	velocity, linear []float64
	guess, lastZ     []float64
}

// sheetOptions fixes ρ in proportion to the inertia, so that one factorization serves every step.
// The automatic ρ is smaller: it meets the tolerance sooner, but with less exact lengths.
func sheetOptions(m *mesh, h float64) admm.Options {
	return admm.Options{Penalty: m.penaltyRatio() * m.mass / (h * h), FixedPenalty: true, Tolerance: forceTolerance}
}

func newSimulation(m *mesh, h float64, options admm.Options) (*simulation, error) {
	a, err := m.constraints()
	if err != nil {
		return nil, err
	}
	s := &simulation{mesh: m, h: h, velocity: make([]float64, a.Cols), linear: make([]float64, a.Cols), guess: make([]float64, a.Rows)}
	a.Transpose().MulTransposed(s.guess, m.position)
	s.lastZ = slices.Clone(s.guess)
	s.inertia, err = admm.NewQuadratic(sparse.Diagonal(slices.Repeat([]float64{m.mass / (h * h)}, a.Cols)), nil)
	if err != nil {
		return nil, err
	}
	s.solver, err = admm.NewSolver(admm.Problem{
		F: s.inertia, G: prox.Batch{Size: 3, Op: m.projection()},
		A: a, Compliance: admm.Compliance{Scalar: m.compliance},
	}, options)
	return s, err
}

// projection returns the proximal step of each piece of z. Both kinds move v along its ray.
func (m *mesh) projection() func(k int, z, v []float64, rho float64) {
	links, rest, radius := len(m.links), m.length, m.radius*m.contactWeight()
	return func(k int, z, v []float64, _ float64) {
		length := math.Sqrt(v[0]*v[0] + v[1]*v[1] + v[2]*v[2])
		targetLength := rest
		if k >= links {
			targetLength = max(length, radius)
		}
		if length == 0 { // every direction is as near
			z[0], z[1], z[2] = 0, 0, targetLength
			return
		}
		scale := targetLength / length
		z[0], z[1], z[2] = scale*v[0], scale*v[1], scale*v[2]
	}
}

// step advances the mesh by h. It starts from the last forces, and from a z that keeps moving as it did.
func (s *simulation) step(ctx context.Context) error {
	for j, x := range s.position {
		s.linear[j] = -s.mass / s.h * (x/s.h + s.velocity[j]/(1+drag*s.h))
		if j%3 == 2 {
			s.linear[j] += s.mass * gravity
		}
	}
	if err := errors.Join(s.inertia.SetLinear(s.linear),
		s.solver.SetStart(admm.Start{Z: s.guess, Y: s.result.Y})); err != nil {
		return err
	}
	if err := s.solver.SolveTo(ctx, &s.result); err != nil {
		return err
	}
	s.iterations += s.result.Iterations
	for j, x := range s.result.X {
		s.velocity[j], s.position[j] = (x-s.position[j])/s.h, x
	}
	for i, z := range s.result.Z {
		s.guess[i], s.lastZ[i] = 2*z-s.lastZ[i], z
	}
	return nil
}
