package main

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	tick = 0.5
	// A gust changes each speed by up to this much in a tick.
	gust = 0.4
)

// chain is unit masses in a row between two walls, joined by unit springs. Its state is their
// positions and then their speeds. Each force pulls two neighbors together. In a tick,
// state ← a·state + b·forces.
type chain struct {
	states, forces int
	a, b           *mat.Dense
}

func newChain(masses int) chain {
	c := chain{states: 2 * masses, forces: masses / 2}
	rates := mat.NewDense(c.states+c.forces, c.states+c.forces, nil)
	for i := range masses {
		rates.Set(i, masses+i, tick)
		for j := max(i-1, 0); j < min(i+2, masses); j++ {
			rates.Set(masses+i, j, tick)
		}
		rates.Set(masses+i, i, -2*tick)
	}
	for k := range c.forces {
		rates.Set(masses+2*k, c.states+k, tick)
		rates.Set(masses+2*k+1, c.states+k, -tick)
	}
	var step mat.Dense
	step.Exp(rates)
	c.a, c.b = mat.DenseCopyOf(step.Slice(0, c.states, 0, c.states)), mat.DenseCopyOf(step.Slice(0, c.states, c.states, c.states+c.forces))
	return c
}

// advance returns the state after a tick and a gust.
func (c chain) advance(state, forces []float64, rng *rand.Rand) []float64 {
	next := make([]float64, c.states)
	for i := range next {
		next[i] = floats.Dot(c.a.RawRowView(i), state) + floats.Dot(c.b.RawRowView(i), forces)
		if i >= c.states/2 {
			next[i] += gust * (2*rng.Float64() - 1)
		}
	}
	return next
}
