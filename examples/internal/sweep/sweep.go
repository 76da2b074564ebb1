// Package sweep compares the default options with the best fixed penalty, for the examples' tests.
package sweep

import (
	"math"
	"testing"

	"github.com/admm/admm"
)

// Check solves the problem with its objective scaled by 1e-4, 1 and 1e4. It fails
// if the defaults take over 1.5 times the iterations of the textbook method at its
// best ρ, or as many on average. The sweep has four values of ρ in each decade.
func Check(t *testing.T, method admm.Method, problem func(scale float64) admm.Form) {
	t.Helper()
	if testing.Short() {
		t.Skip("the sweep solves the problem many times")
	}
	var counts []int
	for _, scale := range []float64{1e-4, 1, 1e4} {
		r, err := admm.Solve(t.Context(), problem(scale), admm.Options{Method: method})
		if err != nil {
			t.Fatalf("at scale %g: %v", scale, err)
		}
		counts = append(counts, r.Iterations)
	}
	// Scaling the objective and ρ alike changes no iterate, so one sweep serves all three.
	limit := 20 * counts[1]
	textbook := best(t, problem, admm.Options{Method: method, FixedPenalty: true, Unaccelerated: true}, limit)
	if testing.Verbose() {
		accelerated := best(t, problem, admm.Options{Method: method, FixedPenalty: true}, limit)
		t.Logf("defaults %v; best fixed ρ %d, or %d with acceleration", counts, textbook, accelerated)
	}
	if 2*max(counts[0], counts[1], counts[2]) > 3*textbook || counts[0]+counts[1]+counts[2] >= 3*textbook {
		t.Errorf("the defaults take %v iterations, and the best fixed ρ %d", counts, textbook)
	}
}

// best returns the fewest iterations for any ρ from 1e-5 to 1e5, or limit if none needs fewer.
func best(t *testing.T, problem func(float64) admm.Form, options admm.Options, limit int) int {
	// Outward from ρ = 1, so that a low count soon cuts the other runs short.
	for k := range 41 {
		options.Penalty, options.MaxIterations = math.Pow(10, float64((k+1)/2*(1-2*(k%2)))/4), limit
		if r, err := admm.Solve(t.Context(), problem(1), options); err == nil {
			limit = r.Iterations
		}
	}
	return limit
}
