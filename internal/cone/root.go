package cone

import "math"

const (
	// Convergence is cubic, so a step this short leaves an error below rounding.
	lastStep = 1e-6
	// Bisection alone would reach rounding in half as many steps.
	maxRootSteps = 120
	// Below this bend, Halley's step is as good as the one that takes a logarithm.
	slightBend = 0.25
)

// findRoot returns where f turns from negative to positive between low and high, or
// the end nearest to that, starting from x. f gives its value and two derivatives.
// A step goes to the root of the curve a + b·exp(cx) that matches all three, and
// bisection replaces steps that leave the bracket or do not shrink.
func findRoot(x, low, high float64, f func(x float64) (value, slope, curvature float64)) float64 {
	last, earlier := math.Inf(1), math.Inf(1)
	for range maxRootSteps {
		value, slope, curvature := f(x)
		if value < 0 {
			low = x
		} else {
			high = x
		}
		step := -value / slope
		if bend := step * curvature / slope; math.Abs(bend) < slightBend {
			step /= 1 + bend/2
			if math.Abs(step)*max(1, math.Abs(curvature/slope)) < lastStep && slope > 0 {
				return min(max(x+step, low), high)
			}
		} else {
			step *= math.Log(1+bend) / bend
		}
		if !(x+step > low && x+step < high && math.Abs(step) < earlier/2) {
			step = (low+high)/2 - x
		}
		if math.Abs(step) < negligible {
			break
		}
		x, last, earlier = x+step, math.Abs(step), last
	}
	return x
}
