package main

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
)

const (
	chainLinks     = 20
	chainTolerance = 1e-11
)

var stiffnesses = []float64{1e2, 1e4, 1e6, 1e8, 1e10, 1e12, math.Inf(1)}

// newChain returns a chain of one metre and one kilogram, held out level from the origin.
func newChain(stiffness float64) *mesh {
	m := &mesh{mass: 1.0 / chainLinks, length: 1.0 / chainLinks, compliance: 1 / stiffness}
	for i := range chainLinks {
		distance := float64(i+1) * m.length
		m.position, m.links = append(m.position, 0.6*distance, 0.8*distance, 0), append(m.links, [2]int{i - 1, i})
	}
	return m
}

// tension is the weight below link k.
func tension(m *mesh, k int) float64 { return float64(chainLinks-k) * m.mass * gravity }

// checkHanging compares a chain with the closed form, and returns its largest relative errors.
func checkHanging(t *testing.T, s *simulation) (force, length float64) {
	t.Helper()
	for k, link := range s.links {
		want := tension(s.mesh, k)
		force = max(force, floats.Distance(s.result.Y[3*k:3*k+3], []float64{0, 0, -want}, 2)/want)
		length = max(length, math.Abs(s.span(link)-s.length-s.compliance*want)/s.length)
	}
	if !(force <= 1e-6 && length <= 1e-9) {
		t.Errorf("compliance %g: a multiplier is off by %.1e of its tension, and a stretch by %.1e of the length",
			s.compliance, force, length)
	}
	return force, length
}

func swing(t *testing.T, stiffness, h float64, steps int) *simulation {
	t.Helper()
	s, err := newSimulation(newChain(stiffness), h, admm.Options{Tolerance: chainTolerance})
	if err != nil {
		t.Fatal(err)
	}
	for step := range steps {
		if err := s.step(t.Context()); err != nil {
			t.Fatalf("stiffness %g, step %d: %v", stiffness, step, err)
		}
	}
	return s
}

// An infinite time step has no inertia, and ends at rest.
func TestChainHangsExactlyAtEveryStiffness(t *testing.T) {
	var iterations []int
	for _, stiffness := range stiffnesses {
		s := swing(t, stiffness, math.Inf(1), 1)
		force, length := checkHanging(t, s)
		iterations = append(iterations, s.iterations)
		t.Logf("stiffness %5.0e: %d iterations, tension error %.0e, stretch error %.0e",
			stiffness, s.iterations, force, length)
	}
	if slices.Max(iterations) > 3*slices.Min(iterations) {
		t.Errorf("the iterations %v vary by more than 3 times", iterations)
	}
}

func TestChainComesToTheSameRestAtAnyTimeStep(t *testing.T) {
	const seconds = 20
	for _, h := range []float64{0.05, 0.5} {
		var iterations []int
		for _, stiffness := range stiffnesses {
			s := swing(t, stiffness, h, int(seconds/h))
			checkHanging(t, s)
			iterations = append(iterations, s.iterations)
		}
		t.Logf("h = %g: %v iterations", h, iterations)
	}
}
