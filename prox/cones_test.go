package prox_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
)

// Each point is its projection plus a normal of the cone there.
func TestConesGiveKnownNearestPoints(t *testing.T) {
	for _, c := range []struct {
		set         admm.Block
		v, expected []float64
	}{
		{prox.SecondOrderCone{}, []float64{1, 3, 4}, []float64{3, 1.8, 2.4}},
		{prox.SecondOrderCone{Size: 2}, []float64{0, 2, 5, -1, -3, 1}, []float64{1, 1, 5, -1, 0, 0}},
		{prox.RotatedCone{}, []float64{-1, 1, 4}, []float64{1, 2, 2}},
		{prox.ExponentialCone{}, []float64{0, 2, 1}, []float64{1, 1, 0}},
		{prox.ExponentialCone{Dual: true}, []float64{0, -2, -1}, []float64{1, -1, -1}},
		{prox.PowerCone{Alpha: 0.25}, []float64{0, -2, 5}, []float64{1, 1, 1}},
		{prox.PowerCone{Alpha: 0.25, Dual: true}, []float64{0, 2, -5}, []float64{1, 3, -4}},
		{prox.SemidefiniteCone{}, []float64{1, 1, 3, 1}, []float64{1.5, 1.5, 1.5, 1.5}},
		{prox.SemidefiniteCone{}, []float64{0, 0, 2, 0, 3, 0, 2, 0, 0}, []float64{1, 0, 1, 0, 3, 0, 1, 0, 1}},
	} {
		if got := stepOf(t, c.set, c.v, 7); !floats.EqualApprox(got, c.expected, 1e-13) {
			t.Errorf("%#v at %v: got %v, expected %v", c.set, c.v, got, c.expected)
		}
		if set := c.set.(admm.Valuer); set.Value(c.expected) != 0 || !math.IsInf(set.Value(c.v), 1) {
			t.Errorf("%#v has the value %g inside and %g outside", set, set.Value(c.expected), set.Value(c.v))
		}
	}
}

func TestTheSemidefiniteConeContainsItsProjectionsAndOnlySymmetricMatrices(t *testing.T) {
	var set prox.SemidefiniteCone
	if err := admm.CheckProx(t.Context(), set, 25); err != nil {
		t.Error(err)
	}
	random := rand.New(rand.NewPCG(7, 8))
	for range 2000 {
		if v := scattered(random, 25); set.Value(stepOf(t, set, v, 1)) != 0 {
			t.Fatalf("the projection of %v is outside the cone", v)
		}
	}
	if value := set.Value([]float64{2, 1, -1, 2}); !math.IsInf(value, 1) {
		t.Errorf("a matrix that is not symmetric has the value %g", value)
	}
}

func TestACancelledProjectionStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := (prox.SemidefiniteCone{}).Prox(ctx, make([]float64, 9), make([]float64, 9), 1); !errors.Is(err,
		context.Canceled) {
		t.Errorf("got %v", err)
	}
}
