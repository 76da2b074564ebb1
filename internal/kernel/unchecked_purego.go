//go:build purego

package kernel

// Unchecked is a slice that other builds index without bounds checks.
type Unchecked[T int32 | float64] struct{ entries []T }

// Uncheck returns a view of s.
func Uncheck[T int32 | float64](s []T) Unchecked[T] { return Unchecked[T]{s} }

// At returns the address of entry i.
func (u Unchecked[T]) At(i int) *T { return &u.entries[i] }

// Aligned returns n zeros, which other builds begin on a cache line.
func Aligned(n int) []float64 { return make([]float64, n) }
