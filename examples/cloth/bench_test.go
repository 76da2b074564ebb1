package main

import (
	"fmt"
	"math"
	"testing"
)

// criteria are the two readings of "the stretch error stays under the limit".
var criteria = []struct {
	name string
	met  func(stretch) bool
}{
	{"largest", func(s stretch) bool { return s.largest < stretchLimit }},
	{"rms", func(s stretch) bool { return s.rms < stretchLimit }},
}

// stepper sets up a method on a sheet, and returns what advances it by a frame.
type stepper func(b *testing.B, m *mesh) func()

func byADMM(tolerance float64) stepper {
	return func(b *testing.B, m *mesh) func() {
		options := sheetOptions(m, frameTime)
		options.Tolerance = tolerance
		s, err := newSimulation(m, frameTime, options)
		if err != nil {
			b.Fatal(err)
		}
		return func() {
			if err := s.step(b.Context()); err != nil {
				b.Fatal(err)
			}
		}
	}
}

func byXPBD(substeps, sweeps int) stepper {
	return func(_ *testing.B, m *mesh) func() {
		s := newXPBD(m, frameTime/float64(substeps), sweeps)
		return func() { s.advance(substeps) }
	}
}

// drop runs the fall until it ends or violates the criterion. It times the set-up and the steps.
func drop(b *testing.B, method stepper, met func(stretch) bool) (worst stretch) {
	sheet := newSheet(side)
	advance := method(b, sheet)
	for frame := 0; frame < frames && met(worst); frame++ {
		advance()
		b.StopTimer()
		worst.include(sheet)
		b.StartTimer()
	}
	return worst
}

func measure(b *testing.B, name string, method stepper, met func(stretch) bool) {
	b.Run(name, func(b *testing.B) {
		var worst stretch
		for b.Loop() {
			worst = drop(b, method, met)
		}
		if !met(worst) {
			b.Errorf("the stretch error reached %+v", worst)
		}
		b.ReportMetric(1e3*b.Elapsed().Seconds()/float64(b.N*frames), "ms/frame")
		b.ReportMetric(100*worst.rms, "%rms")
		b.ReportMetric(100*worst.largest, "%largest")
	})
}

// BenchmarkADMM times the example as it is, and the loosest tolerance that holds the root mean square.
func BenchmarkADMM(b *testing.B) {
	measure(b, criteria[0].name, byADMM(forceTolerance), criteria[0].met)
	for _, tolerance := range []float64{0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, forceTolerance} {
		if criterion := criteria[1]; criterion.met(drop(b, byADMM(tolerance), criterion.met)) {
			measure(b, fmt.Sprintf("%s/tolerance=%g", criterion.name, tolerance), byADMM(tolerance), criterion.met)
			return
		}
	}
	b.Error("no tolerance holds the root mean square")
}

// fewestSweeps raises the sweeps of each substep by the factor growth until they meet the criterion.
// It returns 0 if they would number more than budget in a frame.
func fewestSweeps(b *testing.B, substeps, budget int, growth float64, met func(stretch) bool) int {
	for sweeps := 1; substeps*sweeps <= budget; sweeps = int(math.Ceil(growth * float64(sweeps))) {
		if met(drop(b, byXPBD(substeps, sweeps), met)) {
			return sweeps
		}
	}
	return 0
}

// BenchmarkXPBDMix searches for the mix of substeps and sweeps with the fewest sweeps a frame, and times it.
func BenchmarkXPBDMix(b *testing.B) {
	for _, criterion := range criteria {
		budget, bestSubsteps, bestSweeps := 10_000, 0, 0
		for _, substeps := range []int{25, 100, 70, 50, 35, 18, 12, 8, 4, 140, 200, 280, 400, 560, 800, 1600} {
			if sweeps := fewestSweeps(b, substeps, budget-1, 1.1, criterion.met); sweeps > 0 {
				budget, bestSubsteps, bestSweeps = substeps*sweeps, substeps, sweeps
			}
		}
		if bestSweeps == 0 {
			b.Fatalf("no mix holds the %s error", criterion.name)
		}
		measure(b, fmt.Sprintf("%s/%dx%d", criterion.name, bestSubsteps, bestSweeps), byXPBD(bestSubsteps, bestSweeps),
			criterion.met)
	}
}

// BenchmarkXPBDOneStep times the plain form, with the example's own time step.
func BenchmarkXPBDOneStep(b *testing.B) {
	for _, criterion := range criteria {
		sweeps := fewestSweeps(b, 1, 100_000, 1.25, criterion.met)
		measure(b, fmt.Sprintf("%s/1x%d", criterion.name, sweeps), byXPBD(1, sweeps), criterion.met)
	}
}
