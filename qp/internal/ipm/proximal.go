package ipm

import "math"

const (
	// The weights start small, since refinement repairs more than they would prevent.
	firstWeight = 1e-10
	minWeight   = 1e-16
	// The regularization error may be this fraction of the residual that refinement allows.
	maxRegularizationError = 0.1
	// The gap sums that error over all equations, so its limit is larger by this factor.
	gapErrorFactor = 10
	// A weight falls by at most this factor in a step, since the next step may differ.
	maxDecreaseFactor = 100
	// After an inaccurate factorization the weights grow by regularizationGrowth, up to maxIncreases times in a
	// step, while they are below maxWeight.
	regularizationGrowth, maxIncreases, maxWeight = 30, 3, 1e-6
)

// proximal holds the weights σ and δ. Large weights keep the factorization
// accurate, but a step leaves σΔx of the dual residual and δΔy of the primal one.
type proximal struct {
	sigma, delta  float64
	increaseCount int // in this step
}

// increaseRegularization raises the weights after an inaccurate factorization, and reports whether to try again.
func (w *proximal) increaseRegularization() bool {
	w.increaseCount++
	if w.increaseCount > maxIncreases {
		return false
	}
	for _, weight := range [...]*float64{&w.sigma, &w.delta} {
		if *weight < maxWeight {
			*weight *= regularizationGrowth
		}
	}
	return true
}

// adaptWeights lowers each weight whose regularization error exceeds maxRegularizationError.
func (m *Method) adaptWeights() {
	w, n := &m.proximal, m.p.N
	if w.increaseCount > 0 {
		w.increaseCount = 0
		return
	}
	dualError, dualGap := 0.0, 0.0
	for j, dx := range m.step.xy[:n] {
		if stepError := math.Abs(dx) * m.weight[j]; stepError > dualError {
			dualError = stepError
		}
		dualGap += dx * m.point.X[j]
	}
	primalError, primalGap := 0.0, 0.0
	for i := n; i < len(m.weight); i++ {
		if stepError := math.Abs(m.step.xy[i]) * m.weight[i]; stepError > primalError {
			primalError = stepError
		}
		primalGap += math.Abs(m.step.xy[i] * m.point.Y[i])
	}
	decreaseWeight := func(weight, stepError, gap float64) float64 {
		stepError = max(stepError, math.Abs(gap)*m.accuracy.gapWeight/gapErrorFactor)
		return max(minWeight, weight/maxDecreaseFactor, min(weight, maxRegularizationError/stepError))
	}
	w.sigma, w.delta = decreaseWeight(w.sigma, dualError, dualGap), decreaseWeight(w.delta, primalError, primalGap)
}
