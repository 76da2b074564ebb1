package cone

import "math"

// Past ±flatLogit, even the root of the smaller part of |z| is lost in rounding.
const flatLogit = 80

// nearestPower projects (x, y, z) onto the cone x^α·y^(1−α) ≥ |z|. Unless it lies in the
// cone or the polar, |z| splits into the projection's height r and a multiplier m, with
//
//	x′(x′ − x) = αrm,   y′(y′ − y) = (1 − α)rm,   x′^α·y′^(1−α) = r.
//
// The unknown is u = log(r/m), which keeps the digits of both.
func nearestPower(alpha, x, y, z float64) (float64, float64, float64) {
	beta, height := 1-alpha, math.Abs(z)
	switch {
	case x >= 0 && y >= 0 && (height <= min(x, y) || alpha*math.Log(x/height)+beta*math.Log(y/height) >= 0):
		return x, y, z
	case height <= negligible*max(math.Abs(x), math.Abs(y)):
		return max(x, 0), max(y, 0), 0
	case x < 0 && y < 0 && alpha*math.Log(-x/(alpha*height))+beta*math.Log(-y/(beta*height)) >= 0:
		return 0, 0, 0
	}
	u := findRoot(0, -flatLogit, flatLogit, func(u float64) (value, slope, curvature float64) {
		kept, lost := logistic(u)
		r, m := height*kept, height*lost
		newX, growthX := lift(x, alpha*r*m)
		newY, growthY := lift(y, beta*r*m)
		growth := alpha*growthX + beta*growthY
		bend := alpha*growthX*(1-growthX)*(1-2*growthX) + beta*growthY*(1-growthY)*(1-2*growthY)
		return alpha*math.Log(r/newX) + beta*math.Log(r/newY), growth*kept + (1-growth)*lost,
			(2*growth-1)*kept*lost - bend*(lost-kept)*(lost-kept)
	})
	kept, lost := logistic(u)
	r, m := height*kept, height*lost
	x, _ = lift(x, alpha*r*m)
	y, _ = lift(y, beta*r*m)
	return x, y, math.Copysign(r, z)
}

// logistic returns the two fractions of 1 whose ratio is eᵘ.
func logistic(u float64) (first, second float64) {
	ratio := math.Exp(u)
	second = 1 / (1 + ratio)
	return ratio * second, second
}

// lift returns the positive root w of w(w − x) = c, and the derivative of log w in log c.
func lift(x, c float64) (w, growth float64) {
	root := math.Sqrt(x*x + 4*c)
	larger := (root + math.Abs(x)) / 2
	if x < 0 {
		return c / larger, larger / root
	}
	return larger, c / (larger * root)
}
