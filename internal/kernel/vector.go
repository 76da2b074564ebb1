// Package kernel holds the innermost loops of the project, and its fork and join.
// On amd64 the dense loops use AVX2 or AVX-512, chosen at run time. Other
// processors run plain Go, and so does the purego build tag, which also restores
// every bounds check.
//
// Matrices are stored by columns. Sparse indices are trusted.
package kernel

//go:generate go run -C gen . -out ../simd_amd64.s -stubs ../simd_amd64.go -pkg kernel

import "math"

func dotPlain(x, y []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0 += x[0] * y[0]
		s1 += x[1] * y[1]
		s2 += x[2] * y[2]
		s3 += x[3] * y[3]
	}
	for i, v := range x {
		s0 += v * y[i]
	}
	return (s0 + s1) + (s2 + s3)
}

func axpyPlain(a float64, x, y []float64) {
	y = y[:len(x)]
	for i, v := range x {
		y[i] += a * v
	}
}

// maxAbsPlain compares bits: they order magnitudes, and put NaN above infinity.
func maxAbsPlain(x []float64) float64 {
	var largest uint64
	for _, v := range x {
		largest = max(largest, math.Float64bits(math.Abs(v)))
	}
	return math.Float64frombits(largest)
}

// Dot returns xᵀy. y must be at least as long as x.
func Dot(x, y []float64) float64 { return dot(x, y[:len(x)]) }

// Axpy adds a·x to y, which must be at least as long as x.
func Axpy(a float64, x, y []float64) { axpy(a, x, y[:len(x)]) }

// MaxAbs returns the largest magnitude in x, or NaN if x holds one.
func MaxAbs(x []float64) float64 { return maxAbs(x) }

// IsFinite reports whether v is neither infinite nor NaN.
func IsFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
