// Lasso finds a sparse x that fits Ax ≈ b:
//
//	minimize ½‖Ax − b‖² + λ‖z‖₁   subject to   x = z
//
// It is the classic loop. The x-step solves with a cached Cholesky factor, and the
// z-step is soft thresholding, which is why z has the exact zeros.
package main

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/examples/internal/signal"
	"github.com/admm/admm/prox"
)

func lasso(a mat.Matrix, b []float64, lambda float64) (admm.Problem, error) {
	fit, err := admm.NewLeastSquares(a, b)
	return admm.Problem{F: fit, G: prox.L1{Lambda: lambda}}, err
}

func main() {
	a, b, truth := signal.Measure(150, 500, 8, 0.01)
	problem, err := lasso(a, b, 0.05)
	if err != nil {
		log.Fatal(err)
	}
	result, err := admm.Solve(context.Background(), problem, admm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s after %d iterations\n", result.Status, result.Iterations)
	for j, z := range result.Z {
		if z != 0 {
			fmt.Printf("x[%3d] = %6.3f (truly %6.3f)\n", j, z, truth[j])
		}
	}
}
