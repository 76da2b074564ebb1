package form_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/problemtest"
)

func addExactProduct(sum *big.Rat, factors ...float64) {
	product := big.NewRat(1, 1)
	for _, factor := range factors {
		product.Mul(product, new(big.Rat).SetFloat64(factor))
	}
	sum.Add(sum, product)
}

func roundRationals(exact ...big.Rat) []float64 {
	rounded := make([]float64, len(exact))
	for i := range exact {
		rounded[i], _ = exact[i].Float64()
	}
	return rounded
}

// measureExactly returns Ax, the stationarity residual and the objective, each rounded once.
func measureExactly(p *form.Problem, pt form.Point) (activity, stationarity, objective []float64) {
	rows, gradient, total := make([]big.Rat, p.M), make([]big.Rat, p.N), make([]big.Rat, 1)
	addExactProduct(&total[0], p.Constant)
	for j, q := range p.Q {
		addExactProduct(&gradient[j], q)
		addExactProduct(&gradient[j], pt.Y[j])
		addExactProduct(&total[0], q, pt.X[j])
	}
	p.P.DoNonZero(func(i, j int, v float64) {
		addExactProduct(&gradient[i], v, pt.X[j])
		addExactProduct(&total[0], 0.5, v, pt.X[i], pt.X[j])
	})
	p.A.DoNonZero(func(i, j int, v float64) {
		addExactProduct(&rows[i], v, pt.X[j])
		addExactProduct(&gradient[j], v, pt.Y[p.N+i])
	})
	return roundRationals(rows...), roundRationals(gradient...), roundRationals(total...)
}

func TestCompensatedMeasureMatchesRationals(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 1))
	for range 20 {
		// Far along a null vector of P and A, the products lose about ten digits to cancellation.
		p, ray := problemtest.GenerateUnbounded(rng, 6)
		pt := samplePoint(rng, p)
		clear(pt.Y[:p.N])
		floats.AddScaled(pt.X, math.Pi*1e9, ray)
		p.Constant = -floats.Dot(p.Q, pt.X)
		activity, stationarity, objective := measureExactly(p, pt)
		r := p.NewResidual()
		p.Measure(r, pt)
		if floats.EqualApprox(r.Stationarity, stationarity, 1e-10) {
			t.Fatal("the uncompensated stationarity residual is accurate; expected cancellation")
		}
		r.IsCompensated = true
		p.Measure(r, pt)
		problemtest.CheckClose(t, "activity", r.Activity[p.N:], activity, 1e-15)
		problemtest.CheckClose(t, "stationarity", r.Stationarity, stationarity, 1e-15)
		problemtest.CheckClose(t, "objective", []float64{r.Objective}, objective, 1e-11)
	}
}
