package cone

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
)

// projectRotated treats s = (a, b, x) as the matrix with a and b on its diagonal and
// ‖x‖/√2 beside it, and keeps the positive eigenvalue's part. Rotating to a
// second-order cone instead would lose the smaller of a and b.
func projectRotated(s []float64) {
	a, b, x := s[0], s[1], s[2:]
	squares := kernel.Dot(x, x)
	if 2*a*b >= squares && (a >= 0) == (b >= 0) {
		if a < 0 {
			clear(s)
		}
		return
	}
	gap := math.Sqrt((a-b)*(a-b) + 2*squares) // between the eigenvalues
	fraction := max(0, a+b+gap) / (2 * gap)
	larger := (gap + math.Abs(a-b)) / 2
	s[0], s[1] = fraction*larger, fraction*(squares/(2*larger))
	if a < b {
		s[0], s[1] = s[1], s[0]
	}
	floats.Scale(fraction, x)
}
