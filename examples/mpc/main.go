// Mpc closes a control loop around a chain of masses that gusts push about. At each tick it
// plans the next forces by a QP, applies the first, and measures the state again.
//
// The forces have hard limits. The positions have soft ones, so that a plan exists
// whatever a gust does. The solver is set up once, and a tick allocates nothing.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

const (
	largestForce, largestPosition = 0.5, 1.0
	// Passing a position's limit by v costs v²/(2·compliance).
	compliance = 0.01
	deadline   = 5 * time.Millisecond
)

// plan returns the QP over a horizon. Its variables are each tick's forces and then the state
// that follows. Its first rows have the sides A·state, and are all that changes.
func plan(c chain, horizon int) (*qp.Model, error) {
	var b qp.Builder
	var state []qp.Variable
	for t := range horizon {
		forces, next := make([]qp.Variable, c.forces), make([]qp.Variable, c.states)
		for k := range forces {
			forces[k] = b.Variable(fmt.Sprintf("force%d@%d", k, t)).Between(-largestForce, largestForce)
			b.Quadratic(0.1, forces[k], forces[k])
		}
		for i := range next {
			next[i] = b.Variable(fmt.Sprintf("state%d@%d", i, t+1))
			b.Quadratic(1, next[i], next[i])
			if i < c.states/2 {
				next[i].Between(-largestPosition, largestPosition).Soft(compliance)
			}
			row := b.Row(fmt.Sprintf("motion%d@%d", i, t)).Equal(0).Add(1, next[i])
			for k, force := range forces {
				row.Add(-c.b.At(i, k), force)
			}
			for j, before := range state {
				row.Add(-c.a.At(i, j), before)
			}
		}
		state = next
	}
	return b.Model()
}

type controller struct {
	chain
	solver *qp.Solver
	sides  []float64
	result qp.Result
}

func newController(ctx context.Context, c chain, horizon int, options qp.Options) (*controller, error) {
	model, err := plan(c, horizon)
	if err != nil {
		return nil, err
	}
	solver, err := qp.NewSolver(ctx, model, options)
	return &controller{chain: c, solver: solver, sides: model.RowLower}, err
}

// decide returns the forces for a state. A plan that the deadline cuts short still keeps their limits.
func (c *controller) decide(ctx context.Context, state []float64) ([]float64, error) {
	for i := range state {
		c.sides[i] = floats.Dot(c.a.RawRowView(i), state)
	}
	err := c.solver.Update(ctx, qp.Update{RowLower: c.sides, RowUpper: c.sides})
	if err == nil {
		err = c.solver.SolveTo(ctx, &c.result)
	}
	if err != nil && !errors.Is(err, admm.ErrTimeLimit) {
		return nil, err
	}
	return c.result.X[:c.forces], nil
}

func main() {
	ctx, masses, rng := context.Background(), newChain(6), rand.New(rand.NewPCG(1, 1))
	control, err := newController(ctx, masses, 20, qp.Options{TimeLimit: deadline})
	if err != nil {
		log.Fatal(err)
	}
	const ticks = 1000
	state, elapsed, late, furthest := make([]float64, masses.states), time.Duration(0), 0, 0.0
	for range ticks {
		forces, err := control.decide(ctx, state)
		if err != nil {
			log.Fatal(err)
		}
		elapsed += control.result.SolveTime
		if control.result.Status == admm.TimeLimit {
			late++
		}
		state = masses.advance(state, forces, rng)
		furthest = max(furthest, floats.Max(state[:masses.states/2]), -floats.Min(state[:masses.states/2]))
	}
	fmt.Printf("%d ticks at %v each, %d cut short; a mass went %.2f from rest, against the soft limit %g\n",
		ticks, elapsed/ticks, late, furthest, largestPosition)
}
