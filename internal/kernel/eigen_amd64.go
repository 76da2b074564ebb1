//go:build !purego

package kernel

func updateAndMultiply(n int, a []float64, lda int, v, w, u, p []float64) {
	switch lanes {
	case avx512:
		updateAndMultiplyAVX512(n, &a[0], lda, &v[0], &w[0], &u[0], &p[0])
	case avx2:
		updateAndMultiplyAVX2(n, &a[0], lda, &v[0], &w[0], &u[0], &p[0])
	default:
		updateAndMultiplyPlain(n, a, lda, v, w, u, p)
	}
}

// inVectors returns how many of n entries fill whole vectors. The functions below
// do so many and return that count, and their callers do the rest.
func inVectors(n int) int {
	if lanes == plain {
		return 0
	}
	return n &^ (lanes - 1)
}

func rotateVectors(x, y []float64, c, s float64) int {
	n := inVectors(len(x))
	switch {
	case n == 0:
	case lanes == avx512:
		rotateAVX512(n, &x[0], &y[0], c, s)
	default:
		rotateAVX2(n, &x[0], &y[0], c, s)
	}
	return n
}

func (r Root) poleSumsVectors(d, z []float64, sums *[2]float64) int {
	n := inVectors(len(d))
	switch {
	case n == 0:
	case lanes == avx512:
		poleSumsAVX512(n, &d[0], &z[0], r.Origin, r.Offset, sums)
	default:
		poleSumsAVX2(n, &d[0], &z[0], r.Origin, r.Offset, sums)
	}
	return n
}

func (r Root) divideByGapsVectors(dst, d, z []float64) int {
	n := inVectors(len(d))
	switch {
	case n == 0:
	case lanes == avx512:
		divideByGapsAVX512(n, &d[0], &z[0], r.Origin, r.Offset, &dst[0])
	default:
		divideByGapsAVX2(n, &d[0], &z[0], r.Origin, r.Offset, &dst[0])
	}
	return n
}

func (r Root) scaleByGapsVectors(z, d []float64, pole float64) int {
	n := inVectors(len(d))
	switch {
	case n == 0:
	case lanes == avx512:
		scaleByGapsAVX512(n, &d[0], &z[0], r.Origin, r.Offset, pole)
	default:
		scaleByGapsAVX2(n, &d[0], &z[0], r.Origin, r.Offset, pole)
	}
	return n
}
