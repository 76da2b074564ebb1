package problemtest

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/qp/internal/form"
)

// ComputeActivity returns [I; A]x − Cy.
func ComputeActivity(p *form.Problem, pt form.Point) []float64 {
	activity := make([]float64, p.N+p.M)
	copy(activity, pt.X)
	p.A.DoNonZero(func(i, j int, v float64) { activity[p.N+i] += v * pt.X[j] })
	for i, compliance := range p.Compliance {
		activity[i] -= compliance * pt.Y[i]
	}
	return activity
}

// ComputeStationarity returns Px + q + [I; A]ᵀy.
func ComputeStationarity(p *form.Problem, pt form.Point) []float64 {
	gradient := floats.AddTo(make([]float64, p.N), p.Q, pt.Y[:p.N])
	p.P.DoNonZero(func(i, j int, v float64) { gradient[i] += v * pt.X[j] })
	p.A.DoNonZero(func(i, j int, v float64) { gradient[j] += v * pt.Y[p.N+i] })
	return gradient
}

// ComputeObjective returns ½xᵀPx + qᵀx + Constant + ½yᵀCy.
func ComputeObjective(p *form.Problem, pt form.Point) float64 {
	objective := p.Constant + floats.Dot(p.Q, pt.X)
	p.P.DoNonZero(func(i, j int, v float64) { objective += pt.X[i] * v * pt.X[j] / 2 })
	for i, y := range pt.Y {
		objective += p.Compliance[i] * y * y / 2
	}
	return objective
}

func projectOntoCones(p *form.Problem, vector []float64) []float64 {
	projection := slices.Clone(vector)
	if err := new(cone.Projector).Project(context.Background(), p.Cones, projection); err != nil {
		panic(err)
	}
	return projection
}

// CheckOptimal fails the test unless pt meets the KKT conditions of p within the absolute tolerance. Feasibility
// and complementarity are the one equation w = Π(w + y), for the activity w and the projection Π onto its set.
func CheckOptimal(t testing.TB, p *form.Problem, pt form.Point, tolerance float64) {
	t.Helper()
	CheckClose(t, "stationarity", ComputeStationarity(p, pt), make([]float64, p.N), tolerance)
	activity := ComputeActivity(p, pt)
	shifted, projection := make([]float64, len(activity)), make([]float64, len(activity))
	for i, w := range activity {
		shifted[i] = w + pt.Y[i] - p.Lower[i]
		projection[i] = min(max(w+pt.Y[i], p.Lower[i]), p.Upper[i])
	}
	slack := projectOntoCones(p, shifted)
	for _, c := range p.Cones {
		floats.Add(c.Of(projection), c.Of(slack))
	}
	CheckClose(t, "projection of activity + y", projection, activity, tolerance)
}

// CheckClose fails the test unless each |actualᵢ − expectedᵢ| ≤ tolerance·max(1, |expectedᵢ|).
func CheckClose(t testing.TB, name string, actual, expected []float64, tolerance float64) {
	t.Helper()
	if len(actual) != len(expected) {
		t.Fatalf("%s has length %d; expected %d", name, len(actual), len(expected))
	}
	for i, v := range expected {
		if !(math.Abs(actual[i]-v)/max(1, math.Abs(v)) <= tolerance) {
			t.Fatalf("%s: entry %d is %g; expected %g within %g", name, i, actual[i], v, tolerance)
		}
	}
}

// CheckPoint is [CheckClose] for both parts of a point.
func CheckPoint(t testing.TB, actual, expected form.Point, tolerance float64) {
	t.Helper()
	CheckClose(t, "X", actual.X, expected.X, tolerance)
	CheckClose(t, "Y", actual.Y, expected.Y, tolerance)
}

// CheckObjective fails the test unless the objective of p at pt is expected, within the tolerance of [CheckClose].
func CheckObjective(t testing.TB, p *form.Problem, pt form.Point, expected, tolerance float64) {
	t.Helper()
	CheckClose(t, "objective", []float64{ComputeObjective(p, pt)}, []float64{expected}, tolerance)
}
