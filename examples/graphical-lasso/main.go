// Graphical-lasso estimates a sparse inverse covariance X from a sample covariance S:
//
//	minimize −log det X + tr SX + λ·Σ|Xᵢⱼ| over i ≠ j
//
// The entries of X that are not zero are the edges of a Gaussian graphical model.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
)

// problem has X as both x and z, and multiplies the objective by scale.
func problem(d data, scale float64) admm.Form {
	n := d.covariance.SymmetricDim()
	offDiagonal := slices.Repeat([]float64{1}, n*n)
	for i := range n {
		offDiagonal[i*n+i] = 0
	}
	return admm.Problem{
		F: &prox.LogDet{S: d.covariance, Weight: scale},
		G: prox.L1{Lambda: scale * d.lambda, Weights: offDiagonal},
	}
}

func main() {
	size := flag.Int("size", 100, "the number of variables")
	flag.Parse()
	if *size < 2 || *size > maxSize {
		log.Fatalf("-size is %d; it must be from 2 to %d", *size, maxSize)
	}
	d := generate(*size)

	start := time.Now()
	result, err := admm.Solve(context.Background(), problem(d, 1), admm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("objective %.9g after %d iterations in %v\n", result.Objective, result.Iterations, time.Since(start))
	found, correct, planted := d.countEdges(result.Z) // z has the exact zeros
	fmt.Printf("%d edges, with %d of the %d true ones\n", found, correct, planted)
}
