// Maximum-entropy finds the least committed odds of a die of which only the mean throw is known:
//
//	maximize −Σ pᵢ log pᵢ   subject to   Σ pᵢ = 1,   Σ i·pᵢ = mean
//
// Each term is a variable hᵢ ≤ −pᵢ log pᵢ. That reads 1 ≥ pᵢ·exp(hᵢ/pᵢ), so (1, pᵢ, hᵢ) lies
// in the exponential cone.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/admm/admm/qp"
)

func odds(ctx context.Context, faces int, mean float64) (p []float64, entropy float64, err error) {
	var b qp.Builder
	b.Maximize()
	total, moment := b.Row("total").Equal(1), b.Row("mean").Equal(mean)
	chances := make([]qp.Variable, faces)
	for i := range chances {
		chances[i] = b.Variable(fmt.Sprint("p", i+1))
		total.Add(1, chances[i])
		moment.Add(float64(i+1), chances[i])
		term := b.Cone(fmt.Sprint("term", i+1), qp.Exponential, 3)
		term.Entry(0).Plus(1)
		term.Entry(1).Add(1, chances[i])
		term.Entry(2).Add(1, b.Variable(fmt.Sprint("h", i+1)).Cost(1))
	}
	model, err := b.Model()
	if err != nil {
		return nil, 0, err
	}
	r, err := qp.Solve(ctx, model, qp.Options{Tolerance: 1e-8})
	if err != nil {
		return nil, 0, err
	}
	for _, chance := range chances {
		p = append(p, r.X[chance.Index()])
	}
	return p, r.Objective, nil
}

func main() {
	p, entropy, err := odds(context.Background(), 6, 4.5)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("A die whose mean is 4.5 has the odds %.4f, with an entropy of %.4f.\n", p, entropy)
}
