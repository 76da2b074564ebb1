// Network-pricing shares a network's links among flows by dual decomposition:
//
//	maximize Σ worthⱼ·log(rateⱼ)   subject to   each link's load ≤ its capacity
//
// No one sees the whole problem. Each carrier sets its own flows' rates from the
// prices along their routes, and each link moves its price with its excess load.
// Those prices are the multipliers.
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
)

// carrier is the block −Σ worthⱼ·log(rateⱼ), with rates up to peak.
type carrier struct {
	worth []float64
	peak  float64
}

// Minimize buys each flow the rate at which its marginal worth equals its route's price.
func (c carrier) Minimize(_ context.Context, rate, price []float64) error {
	for j, worth := range c.worth {
		rate[j] = worth / max(price[j], worth/c.peak)
	}
	return nil
}

// Prox makes a carrier a block, so that ADMM can solve the same problem.
func (c carrier) Prox(_ context.Context, rate, v []float64, rho float64) error {
	for j, worth := range c.worth {
		rate[j] = min((v[j]+math.Sqrt(v[j]*v[j]+4*worth/rho))/2, c.peak)
	}
	return nil
}

func pricing(n network) admm.Sharing {
	problem := admm.Sharing{A: n.routes, G: prox.Box{Upper: n.capacity}}
	for _, worth := range n.worth {
		problem.Blocks = append(problem.Blocks, carrier{worth, floats.Max(n.capacity)})
	}
	return problem
}

func main() {
	n := randomNetwork(12, 3, 8)
	result, err := admm.Solve(context.Background(), pricing(n), admm.Options{Method: admm.DualAscent})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s after %d rounds\nlink   load  capacity  price\n", result.Status, result.Iterations)
	for i, price := range result.Y {
		fmt.Printf("%4d %6.2f %9.2f %6.3f\n", i, result.Z[i], n.capacity[i], price)
	}
}
