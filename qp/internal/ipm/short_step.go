package ipm

import "github.com/admm/admm/internal/kernel"

const (
	// The iterate is shifted after maxShortSteps consecutive steps shorter than shortStep, in each of which μ keeps
	// at least the fraction minMuRatio and the largest entry grows by minEntryGrowth.
	maxShortSteps, shortStep, minMuRatio, minEntryGrowth = 3, 0.3, 0.5, 1.2
	// A shift that is too large costs about one step for each factor of 100.
	shiftFactor = 1e3
	maxShifts   = 3
)

// shortStepDetector detects a start that was far smaller than the solution. Steps are then short, μ hardly falls,
// and the multipliers or the slacks grow slowly toward their final magnitude.
type shortStepDetector struct {
	largest    [2]float64 // multiplier and slack, at the last step
	streak     [2]int
	mu         float64
	shiftCount int
}

// shiftAfterShortSteps shifts the iterate into the interior, by shiftFactor times the largest entry of whichever of
// λ and s is growing slowly.
func (m *Method) shiftAfterShortSteps() {
	c, vectors := &m.shortSteps, [2][]float64{m.lambda, m.s}
	slow := m.mu > minMuRatio*c.mu
	c.mu = m.mu
	for k, length := range [2]float64{m.step.primal, m.step.dual} {
		largest := kernel.MaxAbs(vectors[k])
		c.streak[k]++
		if length > shortStep || largest < minEntryGrowth*c.largest[k] || !slow {
			c.streak[k] = 0
		}
		c.largest[k] = largest
	}
	for k, streak := range c.streak {
		if streak < maxShortSteps || c.shiftCount == maxShifts {
			continue
		}
		mean := 0.0
		for _, v := range vectors[1-k] {
			mean += v / float64(len(m.s))
		}
		for i := range m.s {
			vectors[k][i] += shiftFactor * c.largest[k]
			vectors[1-k][i] += mean
		}
		*c = shortStepDetector{shiftCount: c.shiftCount + 1}
		m.stall = stallDetector{}
		m.computeResiduals()
		return
	}
}
