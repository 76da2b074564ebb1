package iterate

import "math"

// StallDetector counts the steps since an error last reached a new minimum. In its zero value, each minimum is +∞.
type StallDetector struct {
	// Steps counts the recorded steps, and StallCount those since the last new minimum.
	Steps, StallCount int
	minimum           [4]float64
}

// RecordError records a step with one error, and reports whether value is below ratio times the recorded minimum.
func (d *StallDetector) RecordError(value, ratio float64) bool {
	return d.RecordErrors([]float64{value}, []float64{math.Inf(-1)}, ratio)
}

// RecordErrors is [StallDetector.RecordError] for up to four errors, any of which resets StallCount.
// Error k is ignored once its minimum is at most floors[k].
func (d *StallDetector) RecordErrors(values, floors []float64, ratio float64) bool {
	d.StallCount++
	isNewMinimum := false
	for k, value := range values {
		if d.Steps == 0 {
			d.minimum[k] = math.Inf(1)
		}
		if value < ratio*d.minimum[k] && (d.Steps == 0 || d.minimum[k] > floors[k]) {
			d.minimum[k], d.StallCount, isNewMinimum = value, 0, true
		}
	}
	d.Steps++
	return isNewMinimum
}
