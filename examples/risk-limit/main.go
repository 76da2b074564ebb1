// Risk-limit finds the portfolios of highest expected return at several levels of risk:
//
//	maximize μᵀx   subject to   xᵀΣx ≤ σ²,   1ᵀx = 1,   x ≥ 0
//
// The limit on the variance is a quadratic row. One solver serves every σ, since only that
// row's side changes. The assets' figures are made up, and in percent a year.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/admm/admm/qp"
)

var (
	assets      = []string{"bonds", "stocks", "emerging", "property", "gold"}
	returns     = []float64{3, 7, 9, 5.5, 2.5}
	volatility  = []float64{5, 16, 24, 13, 15}
	correlation = [][]float64{
		{1, 0.1, 0.05, 0.2, 0.15},
		{0.1, 1, 0.7, 0.55, 0},
		{0.05, 0.7, 1, 0.45, 0.1},
		{0.2, 0.55, 0.45, 1, 0.05},
		{0.15, 0, 0.1, 0.05, 1},
	}
)

func covariance(i, j int) float64 { return volatility[i] * correlation[i][j] * volatility[j] }

// A portfolio is the best one at a level of risk. Its price is the slope of its return in σ.
type portfolio struct {
	shares          []float64
	expected, price float64
}

func frontier(ctx context.Context, risks []float64) (best []portfolio, err error) {
	var b qp.Builder
	b.Maximize()
	budget, variance := b.Row("budget").Equal(1), b.Row("variance").AtMost(risks[0]*risks[0])
	x := make([]qp.Variable, len(assets))
	for i, name := range assets {
		x[i] = b.Variable(name).AtLeast(0).Cost(returns[i])
		budget.Add(1, x[i])
	}
	for i := range x {
		for j := range x {
			variance.Quadratic(covariance(i, j), x[i], x[j])
		}
	}
	model, err := b.Model()
	if err != nil {
		return nil, err
	}
	solver, err := qp.NewSolver(ctx, model, qp.Options{Tolerance: 1e-8})
	if err != nil {
		return nil, err
	}
	for _, risk := range risks {
		model.RowUpper[variance.Index()] = risk * risk
		if err := solver.Update(ctx, qp.Update{RowUpper: model.RowUpper}); err != nil {
			return nil, err
		}
		r, err := solver.Solve(ctx)
		if err != nil {
			return nil, fmt.Errorf("at the risk %g: %w", risk, err)
		}
		best = append(best, portfolio{r.X[:len(x)], r.Objective, 2 * risk * r.Y[variance.Index()]})
	}
	return best, nil
}

func main() {
	risks := []float64{5, 8, 12, 16, 20}
	best, err := frontier(context.Background(), risks)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("risk  return  price  %8s\n", assets)
	for k, p := range best {
		fmt.Printf("%4g  %6.3f  %5.3f  %8.3f\n", risks[k], p.expected, p.price, p.shares)
	}
}
