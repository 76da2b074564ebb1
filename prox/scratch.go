package prox

import "sync"

// scratch is a pooled buffer for one call. Operators that use it keep no state, so they are plain values that
// any number of goroutines can use.
type scratch struct{ data []float64 }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// acquireScratch returns a buffer of n entries with arbitrary content.
func acquireScratch(n int) *scratch {
	s := scratches.Get().(*scratch)
	if cap(s.data) < n {
		s.data = make([]float64, n)
	}
	s.data = s.data[:n]
	return s
}

func (s *scratch) release() { scratches.Put(s) }
