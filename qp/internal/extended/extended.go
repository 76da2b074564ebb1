// Package extended is arithmetic in twice the precision of float64, on unevaluated sums of two of them.
package extended

import "math"

// Float is the number High + Low.
type Float struct{ High, Low float64 }

// AddProduct returns s + a·b. Like [Float.Add], it leaves the result unnormalized, so a sum of products
// should end with [Float.Normalize] or [Float.Round]. This is Ogita, Rump and Oishi's Dot2.
func (s Float) AddProduct(a, b float64) Float {
	product := float64(a * b) // the conversion forbids fusing this product into the sum
	sum := s.High + product
	added := sum - s.High
	return Float{sum, s.Low + (math.FMA(a, b, -product) + ((s.High - (sum - added)) + (product - added)))}
}

// AddScaled returns s + a·b, for a normalized b.
func (s Float) AddScaled(a float64, b Float) Float {
	s.Low += a * b.Low
	return s.AddProduct(a, b.High)
}

// Add returns s + a.
func (s Float) Add(a Float) Float { return s.AddScaled(1, a) }

// Subtract returns s − a.
func (s Float) Subtract(a Float) Float { return s.AddScaled(-1, a) }

// Normalize returns the same number with Low below the rounding error of High.
func (s Float) Normalize() Float { return Float{High: s.High}.AddProduct(1, s.Low) }

// Round returns the nearest float64.
func (s Float) Round() float64 { return s.High + s.Low }

// Divide returns s/b, normalized, for a normalized b.
func (s Float) Divide(b Float) Float {
	quotient := s.Round() / b.High
	return Float{quotient, s.AddScaled(-quotient, b).Round() / b.High}.Normalize()
}

// Dot returns aᵀb, for normalized entries.
func Dot(a, b []Float) Float {
	var sum Float
	b = b[:len(a)]
	for i, x := range a {
		sum.Low += x.High*b[i].Low + x.Low*b[i].High
		sum = sum.AddProduct(x.High, b[i].High)
	}
	return sum
}

// DotMixed returns aᵀb, for normalized entries of b.
func DotMixed(a []float64, b []Float) Float {
	var sum Float
	b = b[:len(a)]
	for i, x := range a {
		sum.Low += x * b[i].Low
		sum = sum.AddProduct(x, b[i].High)
	}
	return sum
}
