package main

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"
)

// penaltyEnergy is Σ (length − rest)²/2C plus the energy of height.
func penaltyEnergy(m *mesh) (energy float64) {
	for k, link := range m.links {
		stretch := m.span(link) - m.length
		energy += stretch*stretch/(2*m.compliance) + m.mass*gravity*m.node(k).Z
	}
	return energy
}

// penaltyDerivatives returns that energy's gradient and Hessian. To keep the Hessian
// definite, a link counts as carrying at least one node's weight, as all do at rest.
func penaltyDerivatives(m *mesh) (*mat.VecDense, *mat.SymDense) {
	n := len(m.position)
	gradient, hessian := slices.Repeat([]float64{0, 0, m.mass * gravity}, n/3), make([]float64, n*n)
	for _, link := range m.links {
		u := r3.Unit(r3.Sub(m.node(link[1]), m.node(link[0])))
		along := [3]float64{u.X, u.Y, u.Z}
		force := (m.span(link) - m.length) / m.compliance
		sideways := max(force, m.mass*gravity) / m.span(link)
		// Entry a of the six at the link's ends is x[first+a], and moves the link by sign(a) along axis a%3.
		first, skipped := 3*link[0], max(-3*link[0], 0)
		sign := func(a int) float64 { return float64(a/3*2 - 1) }
		for a := skipped; a < 6; a++ {
			gradient[first+a] += sign(a) * force * along[a%3]
			for b := skipped; b < 6; b++ {
				entry := (1/m.compliance - sideways) * along[a%3] * along[b%3]
				if a%3 == b%3 {
					entry += sideways
				}
				hessian[(first+a)*n+first+b] += sign(a) * sign(b) * entry
			}
		}
	}
	return mat.NewVecDense(n, gradient), mat.NewSymDense(n, hessian)
}

// minimizePenalty takes Newton steps, halved until the energy falls, and stops at one that is only rounding.
func minimizePenalty(m *mesh, limit int) (steps int, condition float64) {
	const shortest, energyRounding = 1e-13, 1e-14
	var step mat.VecDense
	var cholesky mat.Cholesky
	for steps = 1; ; steps++ {
		gradient, hessian := penaltyDerivatives(m)
		if !cholesky.Factorize(hessian) || cholesky.SolveVecTo(&step, gradient) != nil {
			return steps, math.Inf(1)
		}
		from, energy := slices.Clone(m.position), penaltyEnergy(m)
		for stepLength := 1.0; ; stepLength /= 2 {
			floats.AddScaledTo(m.position, from, -stepLength, step.RawVector().Data)
			if penaltyEnergy(m) <= energy+energyRounding*math.Abs(energy) {
				break
			}
		}
		if step.Norm(math.Inf(1)) < shortest || steps == limit {
			return steps, mat.Cond(hessian, 2)
		}
	}
}

// The penalty form has the same solution, but its tension is a stiffness times a difference of lengths.
func TestPenaltyFormLosesTheTensionAsStiffnessGrows(t *testing.T) {
	if testing.Short() {
		t.Skip("a long sweep of arithmetic")
	}
	const limit = 20_000
	var maxErrors []float64
	for _, stiffness := range stiffnesses[:len(stiffnesses)-1] {
		m, maxError := newChain(stiffness), 0.0
		steps, condition := minimizePenalty(m, limit)
		for k, link := range m.links {
			maxError = max(maxError, math.Abs(stiffness*(m.span(link)-m.length)/tension(m, k)-1))
		}
		maxErrors = append(maxErrors, maxError)
		t.Logf("stiffness %5.0e: %d Newton steps, tension error %.0e, condition number %.0e",
			stiffness, steps, maxError, condition)
	}
	if !(maxErrors[0] < 1e-9 && maxErrors[len(maxErrors)-1] > 1e-6) {
		t.Errorf("the errors in the tension are %.0e; want the softest exact and the stiffest not", maxErrors)
	}
}
