package certificate_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/qp/internal/certificate"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/problemtest"
)

// A fixture is a problem and a candidate certificate for it.
type fixture struct {
	problem *form.Problem
	kind    certificate.Kind
	vector  []float64
}

// runInAllUnits calls check on planted certificates of both kinds, in units from 1 to 1e±8.
func runInAllUnits(t *testing.T, check func(*testing.T, *rand.Rand, *certificate.Checker, fixture)) {
	for name, kind := range map[string]certificate.Kind{"Farkas": certificate.Farkas, "ray": certificate.Ray} {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 1))
			checker := &certificate.Checker{Projector: new(cone.Projector)}
			generate, applyUnits := problemtest.GenerateInfeasible, floats.Div
			if kind == certificate.Ray {
				generate, applyUnits = problemtest.GenerateUnbounded, floats.Mul
			}
			for trial := range 45 {
				p, vector := generate(rng, 4+rng.IntN(6))
				p, factor, _ := problemtest.Rescale(rng, p, float64(trial%9))
				applyUnits(vector, factor[:len(vector)])
				check(t, rng, checker, fixture{p, kind, vector})
			}
		})
	}
}

func TestCheckAcceptsPlantedCertificateButNotItsNegative(t *testing.T) {
	runInAllUnits(t, func(t *testing.T, _ *rand.Rand, checker *certificate.Checker, f fixture) {
		backwardError, isValid := checker.Check(t.Context(), f.problem, f.kind, f.vector)
		if !isValid || backwardError > 1e-15 {
			t.Fatalf("isValid is %t with a backward error of %g; expected rounding error", isValid, backwardError)
		}
		floats.Scale(-1, f.vector)
		if _, isValid := checker.Check(t.Context(), f.problem, f.kind, f.vector); isValid {
			t.Fatal("the negated certificate is accepted")
		}
	})
}

func TestNearlyDependentRowsHaveNoCertificate(t *testing.T) {
	runInAllUnits(t, func(t *testing.T, rng *rand.Rand, checker *certificate.Checker, f fixture) {
		// The perturbation makes the rows independent, so the problem has a solution, of magnitude about 1e9.
		p := f.problem
		p.A.Value = problemtest.AddNoise(rng, p.A.Value, 1e-9)
		p.At = p.A.Transpose()
		backwardError, isValid := checker.Check(t.Context(), p, f.kind, slices.Clone(f.vector))
		if isValid || backwardError > 1e-9 {
			t.Fatalf("isValid is %t with a backward error of %g; expected false, within 1e-9", isValid, backwardError)
		}
		if backwardError, isValid := checker.Refine(t.Context(), p, f.kind, f.vector, 0); isValid {
			t.Fatalf("Refine accepts a backward error of %g", backwardError)
		}
	})
}

func TestNearlyParallelRowsHaveNoCertificate(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	checker := &certificate.Checker{Projector: new(cone.Projector)}
	for trial := range 60 {
		// With x₀ − x₁ ≥ 1 and x₀ − (1 + ε)x₁ ≤ 0, only ε = 0 is infeasible.
		epsilon := [...]float64{0, 1e-6, 1e-9, 1e-12}[trial%4]
		rows := mat.NewDense(2, 2, []float64{1, -1, 1, -1 - epsilon})
		infeasible := problemtest.New(mat.NewDense(2, 2, nil), rows)
		infeasible.Lower[2], infeasible.Upper[3] = 1, 0
		// With x₀ − x₁ ≤ 1 and x₀ − (1 + ε)x₁ ≥ 0, only ε = 0 leaves x₀ unbounded.
		unbounded := problemtest.New(mat.NewDense(2, 2, nil), rows)
		unbounded.Q[0], unbounded.Upper[2], unbounded.Lower[3] = -1, 1, 0

		p, factor, _ := problemtest.Rescale(rng, infeasible, 8)
		_, isFarkas := checker.Check(t.Context(), p, certificate.Farkas, []float64{0, 0, -1 / factor[2], 1 / factor[3]})
		p, factor, _ = problemtest.Rescale(rng, unbounded, 8)
		_, isRay := checker.Check(t.Context(), p, certificate.Ray, factor[:2])
		if expected := epsilon == 0; isFarkas != expected || isRay != expected {
			t.Errorf("ε = %g: Farkas vector %t, ray %t; expected %t", epsilon, isFarkas, isRay, expected)
		}
	}
}

func TestRefineRecoversPlantedCertificateFromNoise(t *testing.T) {
	runInAllUnits(t, func(t *testing.T, rng *rand.Rand, checker *certificate.Checker, f fixture) {
		noisy := problemtest.AddNoise(rng, f.vector, 1e-7)
		if _, isValid := checker.Check(t.Context(), f.problem, f.kind, slices.Clone(noisy)); isValid {
			t.Fatal("Check accepts a relative noise of 1e-7")
		}
		if backwardError, isValid := checker.Refine(t.Context(), f.problem, f.kind, noisy, 0); !isValid {
			t.Fatalf("Refine leaves a backward error of %g", backwardError)
		}
		// The certificate is unique up to a positive factor.
		largest := floats.MaxIdx(f.vector)
		floats.Scale(f.vector[largest]/noisy[largest], noisy)
		for i, expected := range f.vector {
			if !(math.Abs(noisy[i]-expected) <= 1e-11*math.Abs(expected)) {
				t.Fatalf("entry %d is %g; expected %g", i, noisy[i], expected)
			}
		}
	})
}
