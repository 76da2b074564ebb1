package admm_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
)

// The point nearest to a whose entries are not negative, from two hand-written proximal steps.
func ExampleSolve() {
	a := []float64{2, -1, 0.5}
	distance := admm.ProxFunc(func(x, v []float64, rho float64) {
		for i := range x {
			x[i] = (a[i] + rho*v[i]) / (1 + rho)
		}
	})
	notNegative := admm.ProxFunc(func(z, v []float64, _ float64) {
		for i := range z {
			z[i] = max(v[i], 0)
		}
	})
	result, err := admm.Solve(context.Background(), admm.Problem{F: distance, G: notNegative, Size: 3}, admm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", result.Z)
	// Output: [2.000 0.000 0.500]
}

// A weight of 2 hangs from a spring of compliance 0.01 and rest length 1. The
// multiplier is the spring's tension, and the stretch is compliance × tension.
func ExampleCompliance() {
	gravity, err := admm.NewQuadratic(nil, []float64{-2})
	if err != nil {
		log.Fatal(err)
	}
	result, err := admm.Solve(context.Background(), admm.Problem{
		F: gravity, A: mat.NewDense(1, 1, []float64{1}), Offset: []float64{1}, Compliance: admm.Compliance{Scalar: 0.01},
	}, admm.Options{Method: admm.Multipliers})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("length %.3f, tension %.3f\n", result.X[0], result.Y[0])
	// Output: length 1.020, tension 2.000
}

// Three sites each minimize the distance to their own reading, so the consensus value is the mean.
func ExampleConsensus() {
	var problem admm.Consensus
	for _, reading := range []float64{1, 2, 6} {
		site, err := admm.NewLeastSquares(mat.NewDense(1, 1, []float64{1}), []float64{reading})
		if err != nil {
			log.Fatal(err)
		}
		problem.Blocks = append(problem.Blocks, site)
	}
	result, err := admm.Solve(context.Background(), problem, admm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", result.Z)
	// Output: [3.000]
}
