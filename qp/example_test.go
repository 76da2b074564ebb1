package qp_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/qp"
)

// The point of the line x₀ + x₁ = 1 that is nearest to (2, 0), with x₁ ≥ −0.25.
func ExampleSolve() {
	result, err := qp.Solve(context.Background(), &qp.Model{
		P:        mat.NewDiagDense(2, []float64{1, 1}),
		Q:        []float64{-2, 0},
		A:        mat.NewDense(1, 2, []float64{1, 1}),
		RowLower: []float64{1},
		RowUpper: []float64{1},
		Lower:    []float64{-qp.Infinity, -0.25},
	}, qp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.3f %.3f\n", result.Status, result.X, result.Y)
	// Output: optimal [1.250 -0.250] [0.750]
}

// A solver is set up once, and each solve starts from the last solution.
func ExampleSolver_Update() {
	ctx := context.Background()
	solver, err := qp.NewSolver(ctx, &qp.Model{P: mat.NewDense(1, 1, []float64{1}), Upper: []float64{2.5}}, qp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var result qp.Result
	for _, target := range []float64{1, 2, 3} {
		if err := solver.Update(ctx, qp.Update{Q: []float64{-target}}); err != nil {
			log.Fatal(err)
		}
		if err := solver.SolveTo(ctx, &result); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.3f\n", result.X[0])
	}
	// Output:
	// 1.000
	// 2.000
	// 2.500
}
