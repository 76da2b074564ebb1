// Nearest-correlation repairs a table of correlations that no data could have, as happens when
// each pair is estimated on its own:
//
//	minimize Σ (Xᵢⱼ − Gᵢⱼ)² over i > j   subject to   Xᵢᵢ = 1,   X positive semidefinite
//
// The variables are the changes below the diagonal, so this is a quadratic objective over one
// semidefinite cone.
package main

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/qp"
)

func nearest(ctx context.Context, given mat.Symmetric) (*mat.SymDense, error) {
	n := given.SymmetricDim()
	var b qp.Builder
	matrix, changes := b.Semidefinite("X", n), make([][]qp.Variable, n)
	for i := range n {
		matrix.At(i, i).Plus(1)
		for j := range i {
			change := b.Variable(fmt.Sprintf("change[%d,%d]", i, j))
			b.Quadratic(1, change, change)
			matrix.At(i, j).Add(1, change).Plus(given.At(i, j))
			changes[i] = append(changes[i], change)
		}
	}
	model, err := b.Model()
	if err != nil {
		return nil, err
	}
	r, err := qp.Solve(ctx, model, qp.Options{Tolerance: 1e-8})
	if err != nil {
		return nil, err
	}
	x := mat.NewSymDense(n, nil)
	for i := range n {
		x.SetSym(i, i, 1)
		for j, change := range changes[i] {
			x.SetSym(i, j, given.At(i, j)+r.X[change.Index()])
		}
	}
	return x, nil
}

func main() {
	// The first two move together, and so do the next two, yet the first and the third move apart.
	given := mat.NewSymDense(4, []float64{
		1, 0.9, -0.3, 0.2,
		0.9, 1, 0.8, 0.1,
		-0.3, 0.8, 1, 0.4,
		0.2, 0.1, 0.4, 1,
	})
	x, err := nearest(context.Background(), given)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Given:\n%7.4f\n\nNearest:\n%7.4f\n", mat.Formatted(given), mat.Formatted(x))
}
