package extended_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/admm/admm/qp/internal/extended"
)

func convertToRational(x extended.Float) *big.Rat {
	high := new(big.Rat).SetFloat64(x.High)
	return high.Add(high, new(big.Rat).SetFloat64(x.Low))
}

func addExactProduct(sum *big.Rat, a, b extended.Float) *big.Rat {
	product := new(big.Rat).Mul(convertToRational(a), convertToRational(b))
	return product.Add(product, sum)
}

func sampleFloat(rng *rand.Rand) extended.Float {
	high := math.Ldexp(rng.NormFloat64(), rng.IntN(41)-20)
	return extended.Float{High: high, Low: high * (rng.Float64() - 0.5) * 0x1p-53}
}

// checkError requires an error of at most 2⁻¹⁰⁰ of magnitude.
func checkError(t *testing.T, name string, actual extended.Float, expected *big.Rat, magnitude float64) {
	t.Helper()
	difference, _ := new(big.Rat).Sub(convertToRational(actual), expected).Float64()
	if math.Abs(difference) > 0x1p-100*math.Abs(magnitude) {
		t.Fatalf("%s has the error %g for operands of magnitude %g", name, difference, magnitude)
	}
}

func TestArithmeticMatchesRationals(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 1000 {
		s, a, b := sampleFloat(rng), extended.Float{High: sampleFloat(rng).High}, sampleFloat(rng)
		if trial%4 == 0 { // Subtract cancels the high parts.
			s = extended.Float{High: b.High, Low: -b.Low / 3}
		}
		exactS, exactB := convertToRational(s), convertToRational(b)
		sumTerms, productTerms := math.Abs(s.High)+math.Abs(b.High), math.Abs(s.High)+math.Abs(a.High*b.High)
		checkError(t, "Add", s.Add(b), new(big.Rat).Add(exactS, exactB), sumTerms)
		checkError(t, "Subtract", s.Subtract(b), new(big.Rat).Sub(exactS, exactB), sumTerms)
		checkError(t, "Divide", s.Divide(b), new(big.Rat).Quo(exactS, exactB), s.High/b.High)
		checkError(t, "AddScaled", s.AddScaled(a.High, b), addExactProduct(exactS, a, b), productTerms)
		expected := addExactProduct(exactS, a, extended.Float{High: b.High})
		checkError(t, "AddProduct", s.AddProduct(a.High, b.High), expected, productTerms)
	}
}

func TestNormalizeIsExactAndRoundIsNearest(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	for range 1000 {
		s := extended.Float{High: sampleFloat(rng).High, Low: sampleFloat(rng).High}
		checkError(t, "Normalize", s.Normalize(), convertToRational(s), 0)
		expected, _ := convertToRational(s).Float64()
		if s.Round() != expected || s.Normalize().High != expected {
			t.Fatalf("%v rounds to %g and normalizes to %v; expected %g", s, s.Round(), s.Normalize(), expected)
		}
	}
}

func TestDotProductsMatchRationals(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 1))
	for length := range 40 {
		a, b, high := make([]extended.Float, length), make([]extended.Float, length), make([]float64, length)
		expected, expectedMixed, terms := new(big.Rat), new(big.Rat), 0.0
		for i := range length {
			a[i], b[i] = sampleFloat(rng), sampleFloat(rng)
			high[i] = a[i].High
			expected = addExactProduct(expected, a[i], b[i])
			expectedMixed = addExactProduct(expectedMixed, extended.Float{High: high[i]}, b[i])
			terms += math.Abs(a[i].High * b[i].High)
		}
		checkError(t, "Dot", extended.Dot(a, b), expected, terms)
		checkError(t, "DotMixed", extended.DotMixed(high, b), expectedMixed, terms)
	}
}
