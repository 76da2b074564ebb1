package main

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// onSupport is the closed form of the frontier where only the assets in the mask are held,
// long or short: the portfolio of least variance, plus a multiple of a direction that costs nothing.
func onSupport(t *testing.T, mask int, risk float64) portfolio {
	t.Helper()
	n := len(assets)
	sigma, given := mat.NewDense(n, n, nil), mat.NewDense(n, 2, nil)
	for i := range n {
		sigma.Set(i, i, 1)
		for j := range n {
			if mask>>i&(mask>>j)&1 == 1 {
				sigma.Set(i, j, covariance(i, j))
				given.SetRow(i, []float64{1, returns[i]})
			}
		}
	}
	var solved mat.Dense
	if err := solved.Solve(sigma, given); err != nil {
		t.Fatal(err)
	}
	shares, direction := mat.Col(nil, 0, &solved), mat.Col(nil, 1, &solved)
	minVariance := 1 / floats.Sum(shares)
	floats.Scale(minVariance, shares)
	floats.AddScaled(direction, -floats.Sum(direction), shares)
	step := math.Sqrt((risk*risk - minVariance) / floats.Dot(direction, returns))
	floats.AddScaled(shares, step, direction)
	return portfolio{shares, floats.Dot(shares, returns), risk / step}
}

func TestTheFrontierIsTheBestClosedFormOverAllSupports(t *testing.T) {
	risks := []float64{5, 8, 12, 16, 20}
	best, err := frontier(t.Context(), risks)
	if err != nil {
		t.Fatal(err)
	}
	for k, got := range best {
		var want portfolio
		for mask := range 1 << len(assets) {
			if mask&(mask-1) == 0 {
				continue // fewer than two assets leave no direction
			}
			if p := onSupport(t, mask, risks[k]); floats.Min(p.shares) >= 0 && p.expected > want.expected {
				want = p
			}
		}
		if math.Abs(got.expected-want.expected) > 1e-6 || math.Abs(got.price-want.price) > 1e-3 ||
			!floats.EqualApprox(got.shares, want.shares, 1e-3) {
			t.Errorf("at the risk %g: %v; want %v", risks[k], got, want)
		}
	}
}
