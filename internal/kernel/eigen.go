package kernel

// UpdateAndMultiply subtracts vwᵀ + wvᵀ from the symmetric matrix A, and adds the
// new Au to p, in one pass over A. The order n is a positive multiple of [Strip].
// A is its lower triangle and the whole of its Strip × Strip diagonal blocks.
func UpdateAndMultiply(n int, a []float64, lda int, v, w, u, p []float64) {
	_ = a[(n-1)*lda+RoundUp(n)-1]
	updateAndMultiply(n, a, lda, v[:n], w[:n], u[:n], p[:n])
}

func updateAndMultiplyPlain(n int, a []float64, lda int, v, w, u, p []float64) {
	for j := range n {
		column, top := a[j*lda:][:n], j&^(Strip-1)
		vj, wj, uj, sum := v[j], w[j], u[j], 0.0
		for i := top; i < n; i++ {
			entry := column[i] - vj*w[i] - wj*v[i]
			column[i] = entry
			p[i] += entry * uj
			if i >= top+Strip {
				sum += entry * u[i]
			}
		}
		p[j] += sum
	}
}

// Rotate replaces x and y with cx + sy and cy − sx.
func Rotate(x, y []float64, c, s float64) {
	y = y[:len(x)]
	for i := rotateVectors(x, y, c, s); i < len(x); i++ {
		x[i], y[i] = c*x[i]+s*y[i], c*y[i]-s*x[i]
	}
}

// Root is the number λ = Origin + Offset. With the nearest pole as its origin, its
// gap dᵢ − λ to every pole has full relative accuracy.
type Root struct{ Origin, Offset float64 }

// Gap returns d − λ.
func (r Root) Gap(d float64) float64 { return (d - r.Origin) - r.Offset }

// PoleSums returns Σzᵢ²/(dᵢ − λ) and its derivative in λ.
func (r Root) PoleSums(d, z []float64) (value, slope float64) {
	z = z[:len(d)]
	var sums [2]float64
	done := r.poleSumsVectors(d, z, &sums)
	value, slope = sums[0], sums[1]
	for i := done; i < len(d); i++ {
		quotient := z[i] / r.Gap(d[i])
		value += quotient * z[i]
		slope += quotient * quotient
	}
	return value, slope
}

// DivideByGaps sets dst[i] to zᵢ/(dᵢ − λ).
func (r Root) DivideByGaps(dst, d, z []float64) {
	dst, z = dst[:len(d)], z[:len(d)]
	for i := r.divideByGapsVectors(dst, d, z); i < len(d); i++ {
		dst[i] = z[i] / r.Gap(d[i])
	}
}

// ScaleByGaps multiplies zᵢ by (dᵢ − λ)/(dᵢ − pole).
func (r Root) ScaleByGaps(z, d []float64, pole float64) {
	z = z[:len(d)]
	for i := r.scaleByGapsVectors(z, d, pole); i < len(d); i++ {
		z[i] *= r.Gap(d[i]) / (d[i] - pole)
	}
}
