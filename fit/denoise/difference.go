package denoise

// differences overwrites x with D^(order+1) x, and returns that shorter vector.
func differences(x []float64, order int) []float64 {
	for range order + 1 {
		for i := range len(x) - 1 {
			x[i] = x[i+1] - x[i]
		}
		x = x[:len(x)-1]
	}
	return x
}

// transposedDifferences overwrites v with (D^(order+1))ᵀu. On entry v is u and then order+1 zeros.
func transposedDifferences(v []float64, order int) {
	for range order + 1 {
		before := 0.0
		for i, u := range v {
			v[i], before = before-u, u
		}
	}
}

// integrate undoes transposedDifferences, for a v that is orthogonal to the polynomials
// of the order. It overwrites v with u, and returns that shorter vector.
func integrate(v []float64, order int) []float64 {
	for range order + 1 {
		v = v[:len(v)-1]
		sum := 0.0
		for i := range v {
			sum -= v[i]
			v[i] = sum
		}
	}
	return v
}

// removePolynomial subtracts from v its least-squares polynomial, and returns the squared
// norm of that. With t centered, 1, t and t² − (n² − 1)/12 are orthogonal over n points.
func removePolynomial(v []float64, order int) (removed float64) {
	n := float64(len(v))
	middle, meanSquare := (n-1)/2, (n*n-1)/12
	var c [MaxOrder + 1]float64
	var c0, c1, c2 float64
	for i, x := range v {
		t := float64(i) - middle
		c0, c1, c2 = c0+x, c1+x*t, c2+x*(t*t-meanSquare)
	}
	products := [...]float64{c0, c1, c2}
	squares := [...]float64{n, n * meanSquare, n * meanSquare * (n*n - 4) / 15}
	for k := range order + 1 {
		c[k] = products[k] / squares[k]
		removed += c[k] * products[k]
	}
	for i := range v {
		t := float64(i) - middle
		v[i] -= c[0] + c[1]*t + c[2]*(t*t-meanSquare)
	}
	return removed
}
