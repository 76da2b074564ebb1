package dense

import (
	"errors"
	"math"

	"github.com/admm/admm/internal/kernel"
)

// Wilkinson's shift always converges, and takes about two steps for each eigenvalue.
const maxStepsPerValue = 30

var errNoConvergence = errors.New("the eigenvalues did not converge")

// diagonalize overwrites the diagonal d of a small tridiagonal matrix with its
// eigenvalues, and q, which is zero and padded to whole strips, with its eigenvectors.
func diagonalize(d, offDiagonal []float64, q Matrix, negligible float64) error {
	for j := range d {
		q.Column(j)[j] = 1
	}
	q.Rows = kernel.RoundUp(q.Rows)
	for last, steps := len(d)-1, 0; last > 0; {
		first := last
		for first > 0 && math.Abs(offDiagonal[first-1]) > negligible/2 {
			first--
		}
		if first == last {
			last--
			continue
		}
		steps++
		if steps > maxStepsPerValue*len(d) {
			return errNoConvergence
		}
		stepQR(d[first:last+1], offDiagonal[first:last], q.block(0, first, q.Rows, last+1-first))
	}
	return nil
}

// stepQR does an implicit QR step with Wilkinson's shift: its first rotation makes
// a bulge, which the others chase down the diagonal.
func stepQR(d, e []float64, q Matrix) {
	last := len(e)
	half, squared := (d[last-1]-d[last])/2, e[last-1]*e[last-1]
	shift := d[last] - squared/(half+math.Copysign(math.Sqrt(half*half+squared), half))
	x, bulge := d[0]-shift, e[0]
	for k := range e {
		c, s, length := rotation(x, bulge)
		if k > 0 {
			e[k-1] = length
		}
		t := s*(d[k+1]-d[k]) + 2*c*e[k]
		d[k], d[k+1], e[k] = d[k]+s*t, d[k+1]-s*t, c*t-e[k]
		if k+1 < last {
			x, bulge = e[k], s*e[k+1]
			e[k+1] *= c
		}
		kernel.Rotate(q.Column(k), q.Column(k+1), c, s)
	}
}

// rotation returns the cosine and sine that take (x, y) to (length, 0).
func rotation(x, y float64) (c, s, length float64) {
	squares := x*x + y*y
	length = math.Sqrt(squares)
	if squares < negligibleSquares {
		length = math.Hypot(x, y)
		if length == 0 {
			return 1, 0, 0
		}
	}
	return x / length, y / length, length
}
