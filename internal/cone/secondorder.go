package cone

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
)

// projectSecondOrder takes s = (t, x), unless it lies in the cone or its polar, to
// ½(t + ‖x‖)·(1, x/‖x‖).
func projectSecondOrder(s []float64) {
	t, x := s[0], s[1:]
	switch norm := math.Sqrt(kernel.Dot(x, x)); {
	case norm <= t:
	case norm <= -t:
		clear(s)
	default:
		s[0] = (t + norm) / 2
		floats.Scale(s[0]/norm, x)
	}
}
