package main

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/admm/admm"
)

// The solution is a Gibbs distribution, pᵢ ∝ exp(βi), whose mean gives the problem.
func TestTheOddsAreAGibbsDistribution(t *testing.T) {
	for _, faces := range []int{2, 6, 20} {
		for _, beta := range []float64{-1, 0, 0.37} {
			throws, want := floats.Span(make([]float64, faces), 1, float64(faces)), make([]float64, faces)
			for i, throw := range throws {
				want[i] = math.Exp(beta * throw)
			}
			floats.Scale(1/floats.Sum(want), want)
			p, entropy, err := odds(t.Context(), faces, floats.Dot(throws, want))
			if err != nil || math.Abs(entropy-stat.Entropy(want)) > 1e-6 || !floats.EqualApprox(p, want, 1e-4) {
				t.Errorf("β = %g: %v with the entropy %v and %v; want %v with %v",
					beta, p, entropy, err, want, stat.Entropy(want))
			}
		}
	}
}

func TestNoDieHasAMeanAboveItsLargestFace(t *testing.T) {
	if _, _, err := odds(t.Context(), 6, 6.5); !errors.Is(err, admm.ErrInfeasible) {
		t.Errorf("got %v", err)
	}
}
