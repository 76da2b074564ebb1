package dense

import "math"

// LogDet returns the logarithm of the factored matrix's determinant.
func (c *Cholesky) LogDet() float64 {
	sum := 0.0
	for _, inverse := range c.pivots.inverse[:c.n] {
		sum -= math.Log(inverse)
	}
	return sum
}
