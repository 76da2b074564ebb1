package main

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
)

// A grid is a square of nodes, each with a wire to its right and a wire down.
// The wires that leave the square are grounded.
type grid struct {
	// incidence has a row for each node and a column for each wire, the horizontal ones first.
	incidence  *mat.Dense
	resistance []float64
	supply     []float64 // the current that is fed into each node
}

// newGrid returns a seeded grid with resistances from 1 to 100.
func newGrid(side int) grid {
	rng, n := rand.New(rand.NewPCG(1, 2)), side*side
	g := grid{mat.NewDense(n, 2*n, nil), make([]float64, 2*n), make([]float64, n)}
	for node := range n {
		g.supply[node] = rng.Float64()
		for _, wire := range []int{node, n + node} {
			g.resistance[wire] = math.Pow(100, rng.Float64())
			g.incidence.Set(node, wire, 1)
		}
		if (node+1)%side != 0 {
			g.incidence.Set(node+1, node, -1)
		}
		if node+side < n {
			g.incidence.Set(node+side, n+node, -1)
		}
	}
	return g
}

// wires returns the block ½Σrᵢxᵢ² of a range of wires, and their columns of the incidence matrix.
func (g grid) wires(from, to int) (admm.Block, mat.Matrix, error) {
	block, err := admm.NewQuadratic(mat.NewDiagDense(to-from, g.resistance[from:to]), nil)
	return block, g.incidence.Slice(0, len(g.supply), from, to), err
}
