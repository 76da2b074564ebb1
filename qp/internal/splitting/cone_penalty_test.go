package splitting

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/cone"
)

// A scaling maps a cone onto itself if it keeps s in the cone, and its inverse keeps −y in the dual.
// The scaled s + y then has the scaled s as its projection.
func TestEveryShapeMapsItsConeOntoItself(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var projector cone.Projector
	for _, c := range []cone.Cone{
		{Kind: cone.SecondOrder, Size: 4}, {Kind: cone.Rotated, Size: 4}, {Kind: cone.Semidefinite, Size: 10},
		{Kind: cone.Exponential, Size: 3}, {Kind: cone.DualExponential, Size: 3},
		{Kind: cone.Power, Size: 3, Alpha: 0.2}, {Kind: cone.DualPower, Size: 3, Alpha: 0.7},
	} {
		nearest := func(v []float64) []float64 {
			v = slices.Clone(v)
			if err := projector.Project(t.Context(), []cone.Cone{c}, v); err != nil {
				t.Fatal(err)
			}
			return v
		}
		for range 200 {
			y, shape := make([]float64, c.Size), make([]float64, c.Size)
			for i := range y {
				y[i] = random.NormFloat64()
			}
			s := nearest(y)
			floats.Sub(y, s)
			evenShape(c, shape, s, y)
			for i, rho := range shape {
				s[i], y[i] = s[i]*math.Sqrt(rho), y[i]/math.Sqrt(rho)
			}
			floats.Add(y, s)
			if !floats.EqualApprox(nearest(y), s, 1e-10) {
				t.Fatalf("%v under the shape %v: got %v, expected %v", c, shape, nearest(y), s)
			}
		}
	}
}
