package cone_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/cone"
)

var automorphismCones = []cone.Cone{
	{Kind: cone.SecondOrder, Size: 1}, {Kind: cone.SecondOrder, Size: 5},
	{Kind: cone.Rotated, Size: 2}, {Kind: cone.Rotated, Size: 5},
	{Kind: cone.Exponential, Size: 3}, {Kind: cone.DualExponential, Size: 3},
	{Kind: cone.Power, Size: 3, Alpha: 0.3}, {Kind: cone.Power, Size: 3, Alpha: 0.5},
	{Kind: cone.DualPower, Size: 3, Alpha: 0.8},
	{Kind: cone.Semidefinite, Size: 1}, {Kind: cone.Semidefinite, Size: 3}, {Kind: cone.Semidefinite, Size: 15},
}

// isInterior evaluates the strict form of the inequality that defines c.
func isInterior(c cone.Cone, s []float64) bool {
	switch alpha := c.Alpha; c.Kind {
	case cone.SecondOrder:
		return s[0] > floats.Norm(s[1:], 2)
	case cone.Rotated:
		return s[0] > 0 && 2*s[0]*s[1] > floats.Dot(s[2:], s[2:])
	case cone.Exponential:
		return s[1] > 0 && s[0] > s[1]*math.Exp(s[2]/s[1])
	case cone.DualExponential:
		return s[2] < 0 && s[0] > -s[2]*math.Exp(s[1]/s[2]-1)
	case cone.Power:
		return math.Pow(s[0], alpha)*math.Pow(s[1], 1-alpha) > math.Abs(s[2])
	case cone.DualPower:
		return math.Pow(s[0]/alpha, alpha)*math.Pow(s[1]/(1-alpha), 1-alpha) > math.Abs(s[2])
	}
	matrix := mat.NewSymDense(c.Order(), nil)
	for i := range c.Order() {
		for j := range i {
			matrix.SetSym(i, j, s[i*(i+1)/2+j]/math.Sqrt2)
		}
		matrix.SetSym(i, i, s[i*(i+1)/2+i])
	}
	return new(mat.Cholesky).Factorize(matrix)
}

// sampleSizes returns complete sizes from 1e-6 to 1e6. An entry that CompleteSizes omits stays NaN.
func sampleSizes(rng *rand.Rand, c cone.Cone) []float64 {
	size := slices.Repeat([]float64{math.NaN()}, c.Size)
	for i := range c.Principal() {
		size[i] = math.Pow(10, 12*rng.Float64()-6)
	}
	c.CompleteSizes(size)
	return size
}

// sampleBoundaryPair returns an interior and an exterior point that differ by a relative 1e-8 in entry 0, or in
// sign where the boundary is s₀ = 0.
func sampleBoundaryPair(rng *rand.Rand, c cone.Cone) (interior, exterior []float64) {
	interior = make([]float64, c.Size)
	for !isInterior(c, interior) {
		for i := range interior {
			interior[i] = rng.NormFloat64()
		}
		for i := range c.Principal() {
			interior[i] *= 4
		}
	}
	exterior = slices.Clone(interior)
	low, high := 0.0, interior[0]
	for range 60 {
		exterior[0] = (low + high) / 2
		if isInterior(c, exterior) {
			high = exterior[0]
		} else {
			low = exterior[0]
		}
	}
	interior[0], exterior[0] = high*(1+1e-8), low*(1-1e-8)
	if low == 0 {
		exterior[0] = -high
	}
	return interior, exterior
}

func TestAutomorphismPreservesMembership(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	transforms := map[string]func(cone.Cone, []float64, []float64){
		"Normalize": cone.Cone.Normalize, "Denormalize": cone.Cone.Denormalize,
	}
	for _, c := range automorphismCones {
		for range 100 {
			size := sampleSizes(rng, c)
			interior, exterior := sampleBoundaryPair(rng, c)
			for name, transform := range transforms {
				for k, s := range [][]float64{interior, exterior} {
					image := slices.Clone(s)
					transform(c, image, size)
					if isInterior(c, image) != (k == 0) {
						t.Fatalf("%+v: %s with sizes %g maps %g across the boundary to %g", c, name, size, s, image)
					}
				}
			}
		}
	}
}

func TestDenormalizeInvertsNormalize(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	for _, c := range automorphismCones {
		for range 100 {
			size := sampleSizes(rng, c)
			expected, _ := sampleBoundaryPair(rng, c)
			s := floats.MulTo(make([]float64, c.Size), expected, size)
			c.Normalize(s, size)
			c.Denormalize(s, size)
			floats.Div(s, size)
			if !floats.EqualApprox(s, expected, 1e-12) {
				t.Fatalf("%+v: the round trip gives %g; expected %g", c, s, expected)
			}
		}
	}
}

func TestCompleteSizesAgreesWithDependencies(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 1))
	for _, c := range automorphismCones {
		size, principal := sampleSizes(rng, c), slices.Collect(c.Principal())
		definitionCount := make([]int, c.Size)
		for _, i := range principal {
			definitionCount[i]++
		}
		for d := range c.Dependencies() {
			definitionCount[d.Entry]++
			if !slices.Contains(principal, d.First) || !slices.Contains(principal, d.Second) {
				t.Errorf("%+v: %+v refers to an entry that is not principal", c, d)
			}
			expected := math.Pow(size[d.First], d.Weight) * math.Pow(size[d.Second], 1-d.Weight)
			if !(math.Abs(size[d.Entry]/expected-1) < 1e-14) {
				t.Errorf("%+v: size %d is %g; expected %g", c, d.Entry, size[d.Entry], expected)
			}
		}
		if slices.Min(definitionCount) != 1 || slices.Max(definitionCount) != 1 {
			t.Errorf("%+v: the entries have %d definitions; expected 1 each", c, definitionCount)
		}
	}
}
