package main

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/couple"
)

var ratios, resistances = []float64{1, 10, 100, 1e4}, []float64{0, 1e-4, 1e-2, 1}

// entry is a coefficient of one of the monolithic unknowns.
type entry struct {
	at     int
	weight float64
}

// monolithic solves both plates as one banded system: the fine plate's unknowns in reverse, and then
// the other's. Without resistance, the fine faces are replaced with their interpolation from the others.
func monolithic(t testing.TB, fine, coarse *plate, resistance float64) (uFine, uCoarse []float64) {
	t.Helper()
	split := fine.unknowns()
	if resistance == 0 {
		split -= fine.n
	}
	opposite := func(i int) []entry {
		x := fine.center(i)*float64(coarse.n) - 0.5
		j := min(max(int(x), 0), coarse.n-2)
		return []entry{{split + j, float64(j+1) - x}, {split + j + 1, x - float64(j)}}
	}
	entryMaps := []func(int) []entry{func(i int) []entry {
		if i < fine.n && resistance == 0 {
			return opposite(i)
		}
		return []entry{{(fine.layers-i/fine.n)*fine.n + i%fine.n, 1}}
	}, func(i int) []entry { return []entry{{split + i, 1}} }}
	size := split + coarse.unknowns()
	k, b := mat.NewSymBandDense(size, fine.n+2, nil), mat.NewVecDense(size, nil)
	add := func(rows, columns []entry, v float64) {
		for _, r := range rows {
			for _, c := range columns {
				if r.at <= c.at {
					k.SetSymBand(r.at, c.at, k.At(r.at, c.at)+v*r.weight*c.weight)
				}
			}
		}
	}
	for side, p := range []*plate{fine, coarse} {
		entriesOf := entryMaps[side]
		for i, load := range p.assemble(func(i, j int, v float64) {
			add(entriesOf(i), entriesOf(j), v)
			if i != j {
				add(entriesOf(j), entriesOf(i), v)
			}
		}) {
			for _, e := range entriesOf(i) {
				b.SetVec(e.at, b.AtVec(e.at)+e.weight*load)
			}
		}
	}
	for i := 0; i < fine.n && resistance > 0; i++ {
		jump := append(opposite(i), entry{entryMaps[0](i)[0].at, -1})
		add(jump, jump, 1/(resistance*float64(fine.n)))
	}
	solveBanded(t, k, b)
	return gather(b, entryMaps[0], fine.unknowns()), gather(b, entryMaps[1], coarse.unknowns())
}

func solveBanded(t testing.TB, k *mat.SymBandDense, b *mat.VecDense) {
	var factor mat.BandCholesky
	if !factor.Factorize(k) || factor.SolveVecTo(b, b) != nil {
		t.Fatal("the monolithic matrix is singular")
	}
}

func gather(x mat.Vector, entriesOf func(int) []entry, n int) []float64 {
	u := make([]float64, n)
	for i := range u {
		for _, e := range entriesOf(i) {
			u[i] += e.weight * x.AtVec(e.at)
		}
	}
	return u
}

// relativeError returns the largest error over the largest temperature.
func relativeError(got, want []float64) float64 {
	return floats.Distance(got, want, math.Inf(1)) / floats.Norm(want, math.Inf(1))
}

func inOrder(hot, cold *plate, resistance float64, swapped bool) couple.System {
	if swapped {
		return contact(cold, hot, resistance)
	}
	return contact(hot, cold, resistance)
}

func TestMatchingMeshesNeedAtMostFiftyCalls(t *testing.T) {
	if testing.Short() {
		t.Skip("a long sweep of arithmetic")
	}
	for _, ratio := range ratios {
		for _, resistance := range resistances {
			t.Run(fmt.Sprint(ratio, ",", resistance), func(t *testing.T) {
				hot, cold := heater(60, 1), sink(60, ratio)
				want := slices.Concat(monolithic(t, hot, cold, resistance))
				for _, swapped := range []bool{false, true} {
					r, err := couple.Run(t.Context(), inOrder(hot, cold, resistance, swapped),
						couple.Options{Tolerance: 1e-8})
					if err != nil {
						t.Fatal(err)
					}
					maxError := relativeError(slices.Concat(hot.u, cold.u), want)
					t.Logf("swapped %t: relative error %.1e after %d calls", swapped, maxError, r.Calls)
					if maxError > 1e-8 || r.Calls > 50 {
						t.Fail()
					}
				}
			})
		}
	}
}

func TestDifferentMeshesMatchTheMonolithicSolution(t *testing.T) {
	for _, resistance := range resistances {
		for _, swapped := range []bool{false, true} {
			hot, cold := heater(30, 2), sink(16, 15)
			want := slices.Concat(monolithic(t, hot, cold, resistance))
			r, err := couple.Run(t.Context(), inOrder(hot, cold, resistance, swapped), couple.Options{Tolerance: 1e-8})
			if err != nil {
				t.Fatal(err)
			}
			leaving := 0.0 // through the sink's far wall
			for i, u := range cold.u[len(cold.u)-cold.n:] {
				leaving += 2 * cold.conductivity(cold.center(i)) * (u - cold.wall(cold.center(i)))
			}
			maxError, across := relativeError(slices.Concat(hot.u, cold.u),
				want), math.Abs(floats.Sum(r.Multipliers[field]))
			t.Logf("resistance %g, swapped %t: relative error %.1e after %d calls; %g crosses and %g leaves",
				resistance, swapped, maxError, r.Calls, across, leaving)
			if maxError > 1e-7 || math.Abs(across/leaving-1) > 1e-7 {
				t.Fail()
			}
		}
	}
}

func TestEachTimeStepMatchesTheMonolithicSolution(t *testing.T) {
	const resistance, steps = 0.05, 10
	hot, cold, referenceHot, referenceCold := heater(30, 2), sink(16, 15), heater(30, 2), sink(16, 15)
	hot.storage, cold.storage, referenceHot.storage, referenceCold.storage = 100, 100, 100, 100
	var calls []int
	_, err := couple.Run(t.Context(), contact(hot, cold, resistance),
		couple.Options{Tolerance: 1e-8, Steps: steps, StepDone: func(r *couple.Result) error {
			referenceHot.before, referenceCold.before = monolithic(t, referenceHot, referenceCold, resistance)
			if maxError := relativeError(slices.Concat(hot.u, cold.u),
				slices.Concat(referenceHot.before, referenceCold.before)); maxError > 1e-7 {
				t.Errorf("step %d has relative error %g", r.Steps, maxError)
			}
			calls = append(calls, r.Calls)
			return nil
		}})
	t.Log("calls so far:", calls)
	if err != nil || len(calls) != steps {
		t.Fatal(err)
	}
	if last := calls[steps-1] - calls[steps-2]; last >= calls[0] {
		t.Errorf("the last step takes %d calls, and the first only %d", last, calls[0])
	}
}
