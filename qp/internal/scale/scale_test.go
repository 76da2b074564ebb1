package scale_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/problemtest"
	"github.com/admm/admm/qp/internal/scale"
)

var problemFamilies = map[string]problemtest.Options{
	"linear":    {VariableCount: 8, RowCount: 10, IsLinear: true},
	"quadratic": {VariableCount: 8, RowCount: 10, ZeroFraction: 0.3},
	"soft":      {VariableCount: 8, RowCount: 10, IsSoft: true},
	"exponential": {VariableCount: 8, RowCount: 4, Cones: []cone.Cone{
		{Kind: cone.Exponential, Size: 3}, {Kind: cone.DualExponential, Size: 3},
	}},
	"conic": {VariableCount: 8, RowCount: 4, Cones: []cone.Cone{
		{Kind: cone.SecondOrder, Size: 4}, {Kind: cone.Rotated, Size: 4},
		{Kind: cone.Power, Size: 3, Alpha: 0.3}, {Kind: cone.Semidefinite, Size: 6},
	}},
}

func computeErrors(p *form.Problem, pt form.Point) form.Errors {
	r := p.NewResidual()
	p.Measure(r, pt)
	return r.Errors
}

func scalePoint(s *scale.Scaling, pt form.Point) form.Point {
	scaled := s.Problem.NewPoint()
	scaled.Set(pt)
	s.Scale(scaled)
	return scaled
}

// checkScaling compares the two problems of s at the source's optimum and at the perturbed point pt.
func checkScaling(t *testing.T, s *scale.Scaling, optimum, pt form.Point) {
	t.Helper()
	scaled, restored := scalePoint(s, pt), s.Source.NewPoint()
	s.Unscale(restored, scaled)
	problemtest.CheckPoint(t, restored, pt, 1e-12)
	objective := s.Objective(problemtest.ComputeObjective(s.Problem, scaled))
	problemtest.CheckObjective(t, s.Source, pt, objective, 1e-11)
	actual, expected := computeErrors(s.Problem, scaled), computeErrors(s.Source, pt)
	problemtest.CheckClose(t, "primal error, dual error and gap",
		[]float64{actual.Primal, actual.Dual, actual.Gap}, []float64{expected.Primal, expected.Dual, expected.Gap}, 1e-9)
	// The optimum stays one only if each cone is mapped by an automorphism.
	problemtest.CheckOptimal(t, s.Problem, scalePoint(s, optimum), 1e-9)
}

// checkMantissas requires that s changes only the exponents of q and of the variables.
func checkMantissas(t *testing.T, s *scale.Scaling, pt form.Point) {
	t.Helper()
	scaled := slices.Concat(s.Problem.Q, scalePoint(s, pt).X)
	for i, v := range slices.Concat(s.Source.Q, pt.X) {
		expected, _ := math.Frexp(v)
		actual, _ := math.Frexp(scaled[i])
		if actual != expected {
			t.Fatalf("%g is scaled to %g; expected a factor that is a power of two", v, scaled[i])
		}
	}
}

func TestScalingPreservesObjectiveErrorsAndOptimum(t *testing.T) {
	for name, options := range problemFamilies {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 1))
			for range 20 {
				original, optimum := problemtest.Generate(rng, options)
				p, factor, objectiveFactor := problemtest.Rescale(rng, original, 3)
				floats.Mul(optimum.X, factor[:p.N])
				floats.Div(optimum.Y, factor)
				floats.Scale(objectiveFactor, optimum.Y)
				new(scale.Estimator).Update(t.Context(), p, true)
				pt := form.Point{
					X: problemtest.AddNoise(rng, optimum.X, 0.1), Y: problemtest.AddNoise(rng, optimum.Y, 0.1),
				}
				checkScaling(t, scale.New(p), optimum, pt)
				for _, s := range []*scale.Scaling{scale.NewExact(t.Context(), p), scale.NewAt(p, pt)} {
					checkScaling(t, s, optimum, pt)
					checkMantissas(t, s, pt)
				}
			}
		})
	}
}

func TestEstimatedSizesFollowRescaling(t *testing.T) {
	const maxRatio = 4
	for name, options := range problemFamilies {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(2, 1))
			for range 30 {
				p, _ := problemtest.Generate(rng, options)
				rescaled, factor, objectiveFactor := problemtest.Rescale(rng, p, 8)
				expected := append(factor, objectiveFactor)
				for i := range rescaled.Size { // The estimate must not rely on the sizes from Rescale.
					rescaled.Size[i] = 1
				}
				rescaled.ObjectiveSize = 1
				new(scale.Estimator).Update(t.Context(), p, true)
				new(scale.Estimator).Update(t.Context(), rescaled, true)
				ratio := append(slices.Clone(rescaled.Size), rescaled.ObjectiveSize)
				floats.Div(ratio, append(slices.Clone(p.Size), p.ObjectiveSize))
				floats.Div(ratio, expected)
				if !(slices.Max(ratio) <= maxRatio && slices.Min(ratio)*maxRatio >= 1) {
					t.Errorf("sizes are %.3g to %.3g times the expected ones", slices.Min(ratio), slices.Max(ratio))
				}
			}
		})
	}
}
