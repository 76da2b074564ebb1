package verify_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/presolve"
	"github.com/admm/admm/qp/internal/problemtest"
	"github.com/admm/admm/qp/internal/scale"
	"github.com/admm/admm/qp/internal/verify"
)

func newVerifier(p *form.Problem) (*verify.Verifier, *scale.Scaling) {
	scaling, verifier := scale.New(p), verify.New(p, 1e-8, 1)
	verifier.Attach(verify.NewMapping(presolve.None(p), scaling))
	return verifier, scaling
}

func scalePoint(scaling *scale.Scaling, pt form.Point) form.Point {
	scaled := scaling.Problem.NewPoint()
	scaled.Set(pt)
	scaling.Scale(scaled)
	return scaled
}

func TestVerifierAcceptsOnlyTheOptimum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 40 {
		options := problemtest.Options{VariableCount: 8, RowCount: 6, IsSoft: trial%2 == 0}
		if trial%4 < 2 {
			options.Cones = []cone.Cone{{Kind: cone.SecondOrder, Size: 4}, {Kind: cone.Semidefinite, Size: 6}}
		}
		p, optimum := problemtest.Generate(rng, options)
		verifier, scaling := newVerifier(p)
		// The residual claims zero errors for every point, so only the check on the original data can reject one.
		residual := scaling.Problem.NewResidual()
		for name, pt := range map[string]form.Point{
			"X": {X: problemtest.AddNoise(rng, optimum.X, 1e-5), Y: optimum.Y},
			"Y": {X: optimum.X, Y: problemtest.AddNoise(rng, optimum.Y, 1e-5)},
		} {
			if verifier.Accepts(t.Context(), scalePoint(scaling, pt), residual) {
				t.Errorf("trial %d: a relative error of 1e-5 in %s is accepted", trial, name)
			}
		}
		if !verifier.Accepts(t.Context(), scalePoint(scaling, optimum), residual) {
			t.Fatalf("trial %d: the optimum is rejected", trial)
		}
		problemtest.CheckPoint(t, verifier.Solution, optimum, 1e-13)
		problemtest.CheckObjective(t, p, optimum, verifier.Errors.Objective, 1e-12)
	}
}

func TestVerifierRejectsEachViolatedCondition(t *testing.T) {
	// The rows are x, in a second-order cone. Each point is stationary, so at most one other condition fails.
	for name, test := range map[string]struct {
		x, y      []float64
		isOptimal bool
	}{
		"optimal":           {[]float64{1, 1}, []float64{-1, 1}, true},
		"primal infeasible": {[]float64{1, 2}, []float64{0, 0}, false},
		"dual infeasible":   {[]float64{0, 0}, []float64{-1, 2}, false},
		"not complementary": {[]float64{2, 1}, []float64{-1, 1}, false},
		"NaN":               {[]float64{math.NaN(), 1}, []float64{-1, 1}, false},
	} {
		p := problemtest.New(mat.NewDense(2, 2, nil), mat.NewDiagDense(2, []float64{1, 1}))
		p.Cones = []cone.Cone{{Kind: cone.SecondOrder, First: 2, Size: 2}}
		clear(p.Lower[2:])
		clear(p.Upper[2:])
		pt := form.Point{X: test.x, Y: append([]float64{0, 0}, test.y...)}
		problemtest.PlantCosts(p, pt)
		verifier, scaling := newVerifier(p)
		isAccepted := verifier.Accepts(t.Context(), scalePoint(scaling, pt), scaling.Problem.NewResidual())
		if isAccepted != test.isOptimal {
			t.Errorf("%s: Accepts is %t; expected %t", name, isAccepted, test.isOptimal)
		}
	}
}

func TestVerifierRecoversCertificatesOfOriginalProblem(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	normalize := func(vector []float64) []float64 {
		return floats.ScaleTo(make([]float64, len(vector)), 1/floats.Norm(vector, math.Inf(1)), vector)
	}
	for range 20 {
		p, farkas := problemtest.GenerateInfeasible(rng, 6)
		verifier, scaling := newVerifier(p)
		candidate := scalePoint(scaling, form.Point{Y: problemtest.AddNoise(rng, farkas, 1e-9)})
		if !verifier.VerifyInfeasibility(t.Context(), candidate.Y) {
			t.Fatal("the planted Farkas vector is rejected")
		}
		problemtest.CheckClose(t, "Farkas vector", verifier.Solution.Y, normalize(farkas), 1e-11)

		p, ray := problemtest.GenerateUnbounded(rng, 6)
		verifier, scaling = newVerifier(p)
		candidate = scalePoint(scaling, form.Point{X: problemtest.AddNoise(rng, ray, 1e-9)})
		if !verifier.VerifyRay(t.Context(), candidate.X) {
			t.Fatal("the planted ray is rejected")
		}
		problemtest.CheckClose(t, "ray", verifier.Solution.X, normalize(ray), 1e-11)
	}
}

func TestADMMNeedsALongerPlateauThanNewton(t *testing.T) {
	const progressCheckCount = 40
	p, optimum := problemtest.Generate(rand.New(rand.NewPCG(2, 2)), problemtest.Options{VariableCount: 8, RowCount: 6})
	for idleFraction, expectedIdleCount := range map[float64]int{verify.NewtonIdleFraction: 14,
		verify.ADMMIdleFraction: 160} {
		verifier, scaling := newVerifier(p)
		pt, residual := scalePoint(scaling, optimum), scaling.Problem.NewResidual()
		scaling.Problem.Measure(residual, pt)
		// The reported dual error falls for progressCheckCount checks, and then stays above the tolerance.
		checkCount := 0
		for !verifier.IsAtPrecisionLimit(t.Context(), idleFraction) && checkCount < 1000 {
			checkCount++
			residual.Dual = math.Pow(3, float64(max(progressCheckCount-checkCount, 0)))
			if verifier.Accepts(t.Context(), pt, residual) {
				t.Fatalf("a dual error of %g is accepted", residual.Dual)
			}
		}
		if idleCount := checkCount - progressCheckCount; idleCount != expectedIdleCount {
			t.Errorf("idle fraction %g: the run ends after %d idle checks, expected %d", idleFraction, idleCount,
				expectedIdleCount)
		}
	}
}
