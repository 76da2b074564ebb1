// Robust-pca splits a matrix M into a part of low rank and sparse gross errors:
//
//	minimize ‖L‖⁎ + λ‖E‖₁   subject to   L + E = M
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
	"github.com/admm/admm/sparse"
	"gonum.org/v1/gonum/floats"
)

// problem has L as x and E as z, and multiplies the objective by scale.
func problem(d data, scale float64) admm.Form {
	lambda := 1 / math.Sqrt(float64(max(d.rows, d.cols)))
	return admm.Problem{
		F:      &prox.Nuclear{Lambda: scale, Rows: d.rows, Cols: d.cols},
		G:      prox.L1{Lambda: scale * lambda},
		B:      sparse.Diagonal(slices.Repeat([]float64{1}, len(d.observed))),
		Offset: d.observed,
	}
}

func main() {
	size := flag.Int("size", 100, "the matrix's rows and columns")
	flag.Parse()
	if *size < 2 || *size > maxSize {
		log.Fatalf("-size is %d; it must be from 2 to %d", *size, maxSize)
	}
	d := generate(*size, *size)

	start := time.Now()
	result, err := admm.Solve(context.Background(), problem(d, 1), admm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("objective %.9g after %d iterations in %v\n", result.Objective, result.Iterations, time.Since(start))
	fmt.Printf("relative error in the low-rank part: %.1e\n",
		floats.Distance(result.X, d.lowRank, 2)/floats.Norm(d.lowRank, 2))
}
