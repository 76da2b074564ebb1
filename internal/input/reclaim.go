package input

import (
	"encoding/binary"
	"runtime"
)

// Reclaimer collects garbage while the columns of a table are replaced by longer
// ones. Left to itself, the collector would wait until memory had doubled.
type Reclaimer struct{ waste int }

// Discarded counts bytes that have just become garbage.
func (r *Reclaimer) Discarded(bytes int) {
	// Collecting takes far less time than reading this many bytes did.
	const maxWaste = 16 << 20
	r.waste += bytes
	if r.waste > maxWaste {
		r.waste = 0
		runtime.GC()
	}
}

// Capacity returns the capacity for a list that holds n items after fractionRead of a
// file, which is 0 if unknown. Its growth steps end just above the predicted length.
func Capacity(n int, fractionRead float64) int {
	const (
		margin    = 1.03 // for later rows that are a little shorter
		minGrowth = 1.25 // which keeps the copying linear when the forecast fails
		maxStep   = 32   // beyond which the start of a file is not trusted to foretell the rest
	)
	if fractionRead == 0 {
		return int(minGrowth * float64(n))
	}
	step := margin / fractionRead
	for step > maxStep {
		step /= maxStep
	}
	return int(max(step, min(minGrowth, 2*step-1)) * float64(n))
}

// Extend returns list with the length n, reallocated with the given capacity if n exceeds cap(list).
func Extend[T int32 | float64](r *Reclaimer, list []T, n, capacity int) []T {
	if n <= cap(list) {
		return list[:n]
	}
	longer := make([]T, n, capacity)
	r.Discarded(copy(longer, list) * binary.Size(T(0)))
	return longer
}
