package iterate

import "time"

// Progress describes one iteration to a watcher.
type Progress struct {
	Iteration int
	Method    string  // which method took the step
	Objective float64 // NaN where the method has no function values
	// The errors that the stopping test compares with the tolerance. Gap is
	// zero for a method that has none.
	Primal, Dual, Gap float64
	Penalty           float64 // ρ, or its typical size where it is not a scalar
	Elapsed           time.Duration
}
