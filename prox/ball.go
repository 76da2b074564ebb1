package prox

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Ball is the set ‖x − Center‖₂ ≤ Radius.
type Ball struct {
	Radius float64
	// Center is nil for the origin.
	Center []float64
}

func (s Ball) check(n int) error {
	return cmp.Or(checkNotNegative("Ball.Radius", s.Radius), checkVector("Ball.Center", s.Center, n))
}

// subtractCenter stores v − Center in dst, and returns its length.
func (s Ball) subtractCenter(dst, v []float64) float64 {
	copy(dst, v)
	floats.Sub(dst[:len(s.Center)], s.Center)
	return norm(dst)
}

// Prox implements [admm.Block].
func (s Ball) Prox(_ context.Context, x, v []float64, rho float64) error {
	if err := cmp.Or(penalty{scalar: rho}.check("Ball", x, v), s.check(len(v))); err != nil {
		return err
	}
	if length := s.subtractCenter(x, v); length > s.Radius {
		floats.Scale(s.Radius/length, x)
		floats.Add(x[:len(s.Center)], s.Center)
	} else {
		copy(x, v)
	}
	return nil
}

// Value implements [admm.Valuer].
func (s Ball) Value(x []float64) float64 {
	if s.check(len(x)) != nil {
		return math.NaN()
	}
	buffer := acquireScratch(len(x))
	defer buffer.release()
	return indicator(s.subtractCenter(buffer.data, x) <= s.Radius+membershipTolerance*(s.Radius+norm(s.Center)))
}

// Size implements [admm.Sizer].
func (s Ball) Size() int { return len(s.Center) }
