//go:build !purego

package kernel

import "unsafe"

// Unchecked is a slice without bounds checks, for loops whose indices were
// validated once. The purego build tag checks them again.
type Unchecked[T int32 | float64] struct{ first *T }

// Uncheck returns a view of s.
func Uncheck[T int32 | float64](s []T) Unchecked[T] { return Unchecked[T]{unsafe.SliceData(s)} }

// At returns the address of entry i.
func (u Unchecked[T]) At(i int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(u.first), i*int(unsafe.Sizeof(*u.first))))
}

// Aligned returns n zeros that begin on a cache line.
func Aligned(n int) []float64 {
	s := make([]float64, n+Strip-1)
	skip := -(uintptr(unsafe.Pointer(&s[0])) / unsafe.Sizeof(s[0])) % Strip
	return s[skip:][:n:n]
}
