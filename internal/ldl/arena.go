package ldl

// arena cuts slices of zeros from few allocations.
type arena struct{ free []int32 }

// reserve makes sure that the next n entries need no further allocation.
func (a *arena) reserve(n int) {
	if len(a.free) < n {
		a.free = make([]int32, n)
	}
}

func (a *arena) take(n int) []int32 {
	a.reserve(n)
	s := a.free[:n:n]
	a.free = a.free[n:]
	return s
}

// filled returns n copies of v.
func (a *arena) filled(n int, v int32) []int32 {
	s := a.take(n)
	for i := range s {
		s[i] = v
	}
	return s
}
