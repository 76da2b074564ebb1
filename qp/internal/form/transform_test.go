package form_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/problemtest"
	"github.com/admm/admm/qp/internal/verify"
)

func samplePoint(rng *rand.Rand, p *form.Problem) form.Point {
	return form.Point{X: problemtest.SampleVector(rng, p.N), Y: problemtest.SampleVector(rng, p.N+p.M)}
}

// checkRoundTrip requires that transform keeps the objective, the stationarity residual and the optimum of p.
func checkRoundTrip(t *testing.T, p, transformed *form.Problem, transform verify.Reduction, optimum, pt form.Point) {
	t.Helper()
	image, restored := transformed.NewPoint(), p.NewPoint()
	transform.Restrict(image, optimum)
	problemtest.CheckOptimal(t, transformed, image, 1e-12)
	transform.Restrict(image, pt)
	problemtest.CheckObjective(t, transformed, image, problemtest.ComputeObjective(p, pt), 1e-12)
	expected := problemtest.ComputeStationarity(p, pt)
	problemtest.CheckClose(t, "stationarity", problemtest.ComputeStationarity(transformed, image), expected, 1e-12)
	transform.Expand(restored, image)
	problemtest.CheckPoint(t, restored, pt, 1e-14)
}

func TestTranslationPreservesObjectiveAndResiduals(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	cones := []cone.Cone{{Kind: cone.Exponential, Size: 3}}
	for range 30 {
		options := problemtest.Options{VariableCount: 6, RowCount: 5, IsSoft: true, Cones: cones}
		p, optimum := problemtest.Generate(rng, options)
		translation := form.NewTranslation(p, problemtest.SampleVector(rng, p.N))
		checkRoundTrip(t, p, translation.Problem, translation, optimum, samplePoint(rng, p))
	}
}

// generateSumAndDifference returns a problem whose cone has u + v in row 0 and u − v in row differenceIndex.
func generateSumAndDifference(rng *rand.Rand, differenceIndex int) (*form.Problem, form.Point) {
	cones := []cone.Cone{{Kind: cone.SecondOrder, Size: 4}}
	p, optimum := problemtest.Generate(rng, problemtest.Options{VariableCount: 5, RowCount: 3, Cones: cones})
	first := p.Cones[0].First
	previous := problemtest.ComputeActivity(p, optimum)
	_, sum := p.At.Column(first - p.N)
	_, difference := p.At.Column(first + differenceIndex - p.N)
	copy(difference, sum)
	floats.Scale(-1, difference[2:])
	p.A = p.At.Transpose()
	shift := floats.SubTo(previous, problemtest.ComputeActivity(p, optimum), previous)
	floats.Add(p.Lower, shift)
	floats.Add(p.Upper, shift)
	problemtest.PlantCosts(p, optimum)
	return p, optimum
}

func TestRotationPreservesObjectiveAndResiduals(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	for trial := range 30 {
		p, optimum := generateSumAndDifference(rng, 1+trial%3)
		rotation := form.NewRotation(p)
		rotation.Reload(true)
		if rotation.Problem.Cones[0].Kind != cone.Rotated || p.Cones[0].Kind != cone.SecondOrder {
			t.Fatalf("the cones are %v and %v; expected only the first to be rotated", rotation.Problem.Cones, p.Cones)
		}
		checkRoundTrip(t, p, rotation.Problem, rotation, optimum, samplePoint(rng, p))
	}
}

func TestRotationAtRequiresDominantEntry(t *testing.T) {
	identity := mat.NewDiagDense(3, []float64{1, 1, 1})
	p := problemtest.New(identity, identity)
	p.Cones = []cone.Cone{{Kind: cone.SecondOrder, First: 3, Size: 3}}
	clear(p.Lower[3:])
	clear(p.Upper[3:])
	if form.NewRotation(p).Problem != p || form.NewRotationAt(p, []float64{5, 3, 4}) != nil {
		t.Error("a cone without a sum and a difference was rotated")
	}
	optimum := form.Point{X: []float64{101, 20, -99}, Y: []float64{0, 0, 0, -101, 20, -99}}
	problemtest.PlantCosts(p, optimum)
	rotation := form.NewRotationAt(p, []float64{101, 1, -100.5})
	if rotation == nil {
		t.Fatal("NewRotationAt is nil for a dominant entry")
	}
	checkRoundTrip(t, p, rotation.Problem, rotation, optimum, samplePoint(rand.New(rand.NewPCG(3, 1)), p))
}

func TestRowOperationsPreserveResiduals(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 1))
	for range 30 {
		p, _ := problemtest.Generate(rng, problemtest.Options{VariableCount: 6, RowCount: 4, ZeroFraction: 0.5})
		pt := samplePoint(rng, p)
		image := form.Point{X: pt.X, Y: slices.Clone(pt.Y)}
		activity := problemtest.ComputeActivity(p, pt)
		var operations []form.RowOperation
		for _, matrix := range [][2][2]float64{{{2, 1}, {-3, 0.5}}, {{1, 0}, {0.7, 1}}, {{0, 1}, {1, 0}}} {
			rows := rng.Perm(p.M)
			operation := form.RowOperation{First: p.N + rows[0], Second: p.N + rows[1], Matrix: matrix}
			operation.Apply(activity)
			operation.ApplyInverseTransposed(image.Y)
			operations = append(operations, operation)
		}
		transformed := *p
		transformed.At = form.ApplyRowOperations(p.At, operations)
		if err := transformed.At.Validate(); err != nil {
			t.Fatal(err)
		}
		transformed.A = transformed.At.Transpose()
		problemtest.CheckClose(t, "activity", problemtest.ComputeActivity(&transformed, image), activity, 1e-13)
		expected := problemtest.ComputeStationarity(p, pt)
		problemtest.CheckClose(t, "stationarity", problemtest.ComputeStationarity(&transformed, image), expected, 1e-13)
		for _, operation := range slices.Backward(operations) {
			operation.ApplyTransposed(image.Y)
		}
		problemtest.CheckPoint(t, image, pt, 1e-14)
	}
}
