package qp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

// maxBackwardError bounds each residual of a certificate, relative to the sum of the magnitudes of its own terms.
const maxBackwardError = 1e-12

// multiplyWithTolerance returns Ax and maxBackwardError·|A||x|.
func multiplyWithTolerance(a mat.Matrix, x []float64) (product, tolerance []float64) {
	product = times(a, x)
	tolerance = make([]float64, len(product))
	for i := range product {
		for j := range x {
			tolerance[i] += maxBackwardError * math.Abs(a.At(i, j)*x[j])
		}
	}
	return product, tolerance
}

// isWithinCone reports whether s is in the cone after each entry i is perturbed by at most tolerance[i].
func isWithinCone(cone qp.Cone, s, tolerance []float64) bool {
	increased := floats.AddTo(make([]float64, len(s)), s, tolerance)
	shrunk := make([]float64, len(s))
	for i := range s {
		shrunk[i] = max(math.Abs(s[i])-tolerance[i], 0)
	}
	switch alpha := cone.Alpha; cone.Kind {
	case qp.SecondOrder:
		return increased[0] >= floats.Norm(shrunk[1:], 2)
	case qp.Rotated:
		return math.Sqrt(2*increased[0])*math.Sqrt(increased[1]) >= floats.Norm(shrunk[2:], 2)
	case qp.Power:
		return math.Pow(increased[0], alpha)*math.Pow(increased[1], 1-alpha) >= shrunk[2]
	case qp.DualPower:
		return math.Pow(increased[0]/alpha, alpha)*math.Pow(increased[1]/(1-alpha), 1-alpha) >= shrunk[2]
	case qp.Exponential:
		return isWithinExponentialCone(increased[0], s[1]-tolerance[1], increased[1], s[2]-tolerance[2])
	case qp.DualExponential:
		// s is in the dual cone if and only if (e·s₀, −s₂, −s₁) is in the primal cone.
		return isWithinExponentialCone(math.E*increased[0], -increased[2], tolerance[2]-s[2], -increased[1])
	}
	return isWithinSemidefiniteCone(cone, s, tolerance)
}

// isWithinExponentialCone reports whether (s0, s1, s2) is in the exponential cone for some s1 in [minS1, maxS1].
func isWithinExponentialCone(s0, minS1, maxS1, s2 float64) bool {
	if maxS1 < 0 {
		return false
	}
	s1 := min(max(s2, minS1, 0), maxS1) // minimizes s1·exp(s2/s1)
	if s1 == 0 {
		return s0 >= 0 && s2 <= 0
	}
	return s0 >= s1*math.Exp(s2/s1)
}

// isWithinSemidefiniteCone tests a necessary condition: after a congruence that gives the increased diagonal unit
// entries, no eigenvalue is below minus the Frobenius norm of the tolerances.
func isWithinSemidefiniteCone(cone qp.Cone, s, tolerance []float64) bool {
	order := cone.Order()
	roots := make([]float64, order)
	for i := range roots {
		k := i * (i + 3) / 2
		if s[k]+tolerance[k] < 0 {
			return false
		}
		roots[i] = math.Sqrt(s[k] + tolerance[k])
	}
	scaled := mat.NewSymDense(order, nil)
	toleranceNorm := 0.0
	isValid := true
	eachPacked(cone, func(k, i, j int, factor float64) {
		scale := roots[i] * roots[j]
		if scale == 0 {
			isValid = isValid && math.Abs(s[k]) <= tolerance[k]
			return
		}
		scaled.SetSym(i, j, s[k]/factor/scale)
		toleranceNorm = math.Hypot(toleranceNorm, tolerance[k]/scale)
	})
	var eigen mat.EigenSym
	return isValid && eigen.Factorize(scaled, false) && eigen.Values(nil)[0] >= -toleranceNorm
}

func isConicRow(model *qp.Model, i int) bool {
	return slices.ContainsFunc(model.Cones, func(c qp.Cone) bool { return c.First <= i && i < c.First+c.Size })
}

// checkFarkasCertificate verifies Aᵀy + z = 0, the signs and cones of the multipliers, and a negative support value.
func checkFarkasCertificate(model *qp.Model, result *qp.Result) error {
	s := stack(model)
	y := slices.Concat(result.Y, result.Z)
	residual, tolerance := multiplyWithTolerance(s.a.T(), y)
	for j := range residual {
		if !(math.Abs(residual[j]) <= tolerance[j]) {
			return fmt.Errorf("(Aᵀy + z)[%d] is %g; expected a magnitude of at most %g", j, residual[j], tolerance[j])
		}
	}
	support := 0.0
	for i, multiplier := range y {
		switch {
		case multiplier == 0:
		case s.compliance[i] != 0:
			return fmt.Errorf("soft constraint %d has the multiplier %g; expected 0", i, multiplier)
		case isConicRow(model, i):
			support += multiplier * s.lower[i]
		default:
			support += multiplier * s.getBound(i, multiplier)
		}
	}
	if !(support < 0) {
		return fmt.Errorf("the support value is %g; expected a negative value", support)
	}
	for _, cone := range model.Cones {
		negativeIdentity := mat.NewDiagDense(cone.Size, slices.Repeat(v{-1}, cone.Size))
		dual, tolerance := multiplyWithTolerance(negativeIdentity, cone.Of(y))
		if !isWithinCone(cone.Dual(), dual, tolerance) {
			return fmt.Errorf("−y = %v is outside the dual of the %s cone", dual, cone.Kind)
		}
	}
	return nil
}

// checkRay verifies qᵀd < 0, Pd = 0, and that [A; I]d is in the recession cone of the constraints.
func checkRay(model *qp.Model, result *qp.Result) error {
	s := stack(model)
	d := result.X
	if derivative := floats.Dot(s.q, d); !(derivative < 0) {
		return fmt.Errorf("qᵀd is %g; expected a negative value", derivative)
	}
	pd, tolerance := multiplyWithTolerance(s.p, d)
	for j := range pd {
		if !(math.Abs(pd[j]) <= tolerance[j]) {
			return fmt.Errorf("(Pd)[%d] is %g; expected a magnitude of at most %g", j, pd[j], tolerance[j])
		}
	}
	ad, tolerance := multiplyWithTolerance(s.a, d)
	for i := range ad {
		isBlocked := !isConicRow(model, i) && !math.IsInf(s.getBound(i, ad[i]), 0)
		if isBlocked && !(math.Abs(ad[i]) <= tolerance[i]) {
			return fmt.Errorf("([A; I]d)[%d] is %g; expected a magnitude of at most %g", i, ad[i], tolerance[i])
		}
	}
	for _, cone := range model.Cones {
		if !isWithinCone(cone, cone.Of(ad), cone.Of(tolerance)) {
			return fmt.Errorf("Ad = %v is outside the %s cone", cone.Of(ad), cone.Kind)
		}
	}
	return nil
}

func TestCertificatesHaveSmallComponentwiseBackwardError(t *testing.T) {
	families := slices.DeleteFunc(slices.Clone(modelFamilies), func(f modelFamily) bool {
		return f.status == admm.Optimal
	})
	runRescalingCases(t, families, func(t *testing.T, c rescalingCase) {
		checkCertificate := checkFarkasCertificate
		if c.family.status == admm.Unbounded {
			checkCertificate = checkRay
		}
		if err := checkCertificate(c.scaled, c.solveModel(t, "scaled", c.scaled)); err != nil {
			t.Error(err)
		}
	})
}

// The certificate test is only as strict as isWithinCone, so that is tested on both sides of each cone's boundary.
func TestConeMembershipCheckResolvesTheBoundary(t *testing.T) {
	for _, cone := range everyCone {
		eachSeed(20, func(rng *rand.Rand) {
			boundary, _ := touching(rng, cone)
			tolerance := make([]float64, cone.Size)
			for i, value := range boundary {
				tolerance[i] = maxBackwardError * math.Abs(value)
			}
			if !isWithinCone(cone, boundary, tolerance) {
				t.Errorf("the boundary point %v of the %s cone was rejected", boundary, cone.Kind)
			}
			exterior := floats.AddScaledTo(make([]float64, cone.Size), boundary, -1e-9, center(cone))
			if isWithinCone(cone, exterior, tolerance) {
				t.Errorf("the exterior point %v of the %s cone was accepted", exterior, cone.Kind)
			}
		})
	}
}
