package couple_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/couple"
)

// With this seed, the ρ of "field" stays far too large, and a long acceleration step makes its dual residual
// appear small.
func TestADriftingFieldIsNotConvergence(t *testing.T) {
	rng, fields := rand.New(rand.NewPCG(611, 3)), []string{"field", "flux", "heat", "unused"}
	units, weight := map[string]float64{}, math.Pow(10, 16*rng.Float64()-8)
	for _, field := range fields {
		units[field] = math.Pow(10, 27*rng.Float64()-9)
	}
	var parts []*quadratic
	var system couple.System
	for i := range 2 {
		parts = append(parts, randomQuadratic(rng, 3, fields[:3], units, weight))
		system.Members = append(system.Members, parts[i].member(fmt.Sprint(i)))
	}
	r, err := couple.Run(t.Context(), system, couple.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for field, expected := range merged(parts, fields[:3]) {
		got := r.Fields["0"][field]
		if relativeErr := relativeError(floats.ScaleTo(got, 1/units[field], got), expected); !(relativeErr < 1e-4) {
			t.Errorf("%s is off by %.1e", field, relativeErr)
		}
	}
}
