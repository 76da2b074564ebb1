// Basis-pursuit recovers a sparse signal from too few measurements:
//
//	minimize ‖z‖₁   subject to   Ax = b,   x = z
package main

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/examples/internal/signal"
	"github.com/admm/admm/prox"
)

func basisPursuit(a mat.Matrix, b []float64, weight float64) (admm.Problem, error) {
	measured, err := prox.NewAffine(a, b)
	return admm.Problem{F: measured, G: prox.L1{Lambda: weight}}, err
}

func main() {
	a, b, truth := signal.Measure(200, 800, 30, 0)
	problem, err := basisPursuit(a, b, 1)
	if err != nil {
		log.Fatal(err)
	}
	result, err := admm.Solve(context.Background(), problem, admm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s after %d iterations: 800 numbers from 200 measurements, with an error of %.1e\n",
		result.Status, result.Iterations, floats.Distance(result.Z, truth, 2))
}
