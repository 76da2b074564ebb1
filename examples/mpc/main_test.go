package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

func controllerOf(tb testing.TB, masses, horizon int, options qp.Options) *controller {
	tb.Helper()
	c, err := newController(tb.Context(), newChain(masses), horizon, options)
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

// loop runs the closed loop, and calls each with every state before its forces act.
func (c *controller) loop(tb testing.TB, ticks int, each func(state, forces []float64, took time.Duration)) {
	tb.Helper()
	state, rng := make([]float64, c.states), rand.New(rand.NewPCG(1, 1))
	for range ticks {
		startTime := time.Now()
		forces, err := c.decide(tb.Context(), state)
		if err != nil {
			tb.Fatal(err)
		}
		each(state, forces, time.Since(startTime))
		state = c.advance(state, forces, rng)
	}
}

// Where no limit is near, the first forces are those of Riccati's recursion.
func TestSmallStatesGetTheLinearRegulator(t *testing.T) {
	const horizon = 20
	c := controllerOf(t, 6, horizon, qp.Options{})
	identity := func(n int, v float64) mat.Matrix { return mat.NewDiagDense(n, slices.Repeat([]float64{v}, n)) }
	cost, gain := mat.DenseCopyOf(identity(c.states, 1)), new(mat.Dense)
	for range horizon {
		var curvature, slope, closed, next mat.Dense
		curvature.Product(c.b.T(), cost, c.b)
		curvature.Add(&curvature, identity(c.forces, 0.1))
		slope.Product(c.b.T(), cost, c.a)
		if err := gain.Solve(&curvature, &slope); err != nil {
			t.Fatal(err)
		}
		closed.Mul(c.b, gain)
		closed.Sub(c.a, &closed)
		next.Product(c.a.T(), cost, &closed)
		cost.Add(&next, identity(c.states, 1))
	}
	state := floats.Span(make([]float64, c.states), -0.05, 0.08)
	got, err := c.decide(t.Context(), state)
	var want mat.VecDense
	want.MulVec(gain, mat.NewVecDense(c.states, state))
	want.ScaleVec(-1, &want)
	if err != nil || !floats.EqualApprox(got, want.RawVector().Data, 1e-7) {
		t.Errorf("got %v, %v; want %v", got, err, want.RawVector().Data)
	}
}

func TestWarmPlansMatchColdOnesAndSoftLimitsAreViolated(t *testing.T) {
	c, furthest := controllerOf(t, 6, 20, qp.Options{}), 0.0
	model, _ := plan(c.chain, 20)
	c.loop(t, 150, func(state, _ []float64, _ time.Duration) {
		model.RowLower, model.RowUpper, furthest = c.sides, c.sides, max(furthest, floats.Max(state[:c.states/2]))
		cold, err := qp.Solve(t.Context(), model, qp.Options{Method: qp.Multipliers, Tolerance: 1e-9})
		if err != nil || math.Abs(c.result.Objective-cold.Objective) > 1e-6*(1+cold.Objective) {
			t.Fatalf("the objective is %g; want %g, %v", c.result.Objective, cold.Objective, err)
		}
	})
	if furthest <= largestPosition {
		t.Errorf("no mass went past %g, so no limit gave way", furthest)
	}
}

func TestATickAllocatesNothing(t *testing.T) {
	for _, method := range []qp.Method{qp.Auto, qp.ADMM, qp.Multipliers} {
		c, state, rng := controllerOf(t, 6, 20, qp.Options{Method: method, TimeLimit: time.Second}), make([]float64,
			12), rand.New(rand.NewPCG(2, 2))
		ticks := func() {
			for range 30 {
				for i := range state {
					state[i] = 2 * rng.NormFloat64()
				}
				if _, err := c.decide(t.Context(), state); err != nil {
					t.Fatal(err)
				}
			}
		}
		if allocations := testing.AllocsPerRun(1, ticks); allocations > 0 {
			t.Errorf("%s: %v allocations in 30 ticks", method, allocations)
		}
	}
}

func TestAPlanCutShortKeepsTheForcesLimitsAndReportsItsRows(t *testing.T) {
	c := controllerOf(t, 6, 20, qp.Options{TimeLimit: time.Nanosecond})
	model, _ := plan(c.chain, 20)
	forces, err := c.decide(t.Context(), floats.Span(make([]float64, c.states), -5, 5))
	if err != nil || c.result.Status != admm.TimeLimit || floats.Norm(forces, math.Inf(1)) > largestForce {
		t.Fatalf("%s with the forces %v: %v", c.result.Status, forces, err)
	}
	var activity mat.VecDense
	activity.MulVec(model.A, mat.NewVecDense(len(c.result.X), c.result.X))
	if want := floats.SubTo(make([]float64, len(c.sides)), activity.RawVector().Data, c.sides); c.result.Primal < 0.1 ||
		!floats.EqualApprox(c.result.Violation, want, 1e-12) {
		t.Errorf("the rows' violations are %v, at worst %g; want %v", c.result.Violation, c.result.Primal, want)
	}
}

var record = flag.String("record", "", "a directory to which BenchmarkLoop writes its problems and times, for bench/mpc.py")

// BenchmarkLoop times each of 1,000 ticks, and keeps the least time of each over the loops.
func BenchmarkLoop(b *testing.B) {
	for _, size := range [][2]int{{2, 10}, {6, 20}, {12, 30}} {
		b.Run(fmt.Sprintf("%d masses, %d ticks ahead", size[0], size[1]), func(b *testing.B) {
			var run struct {
				Model                 *qp.Model
				Sides                 [][]float64
				Objectives, Seconds   []float64
				Factorizations, Steps int
			}
			for run.Seconds = slices.Repeat([]float64{1}, 1000); b.Loop(); {
				c := controllerOf(b, size[0], size[1], qp.Options{Threads: 1})
				run.Sides, run.Objectives, run.Factorizations, run.Steps = nil, nil, 0, 0
				c.loop(b, len(run.Seconds), func(_, _ []float64, took time.Duration) {
					run.Seconds[len(run.Sides)] = min(run.Seconds[len(run.Sides)], took.Seconds())
					run.Sides, run.Objectives = append(run.Sides,
						slices.Clone(c.sides[:c.states])), append(run.Objectives, c.result.Objective)
					run.Factorizations, run.Steps = run.Factorizations+c.result.Factorizations, run.Steps+c.result.Iterations
				})
			}
			sorted := slices.Sorted(slices.Values(run.Seconds))
			b.ReportMetric(1e6*sorted[500], "µs-median")
			b.ReportMetric(1e6*sorted[990], "µs-p99")
			b.ReportMetric(float64(run.Factorizations)/1000, "factorizations/tick")
			b.ReportMetric(float64(run.Steps)/1000, "iterations/tick")
			if *record != "" {
				run.Model, _ = plan(newChain(size[0]), size[1])
				for j := range run.Model.Lower {
					run.Model.Lower[j], run.Model.Upper[j] = max(run.Model.Lower[j],
						-qp.Infinity), min(run.Model.Upper[j], qp.Infinity)
				}
				text, err := json.Marshal(run)
				if err == nil {
					err = os.WriteFile(filepath.Join(*record, fmt.Sprintf("%02d.json", size[0])), text, 0o666)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
