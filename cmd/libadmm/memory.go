package main

// #include "internal.h"
import "C"

import (
	"math"
	"time"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

// view returns the caller's array without a copy, or nil for NULL.
func view[T, CT any](array *CT, length int) []T {
	if array == nil {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(array)), length)
}

func doubles(array *C.double, length int) []float64 { return view[float64](array, length) }

func integers(array *C.int32_t, length int) []int {
	if array == nil {
		return nil
	}
	widened := make([]int, length)
	for i, v := range view[int32](array, length) {
		widened[i] = int(v)
	}
	return widened
}

// export returns a copy that the C side must free, or NULL for nil.
func export[CT, T any](values []T) *CT {
	if values == nil {
		return nil
	}
	array := (*CT)(C.malloc(C.size_t(len(values)) * C.size_t(unsafe.Sizeof(values[0]))))
	copy(view[T](array, len(values)), values)
	return array
}

// convertMatrix returns a view of the caller's matrix, or nil if it is absent. Whoever takes it validates its entries.
func convertMatrix(name string, m *C.admm_matrix) (mat.Matrix, error) {
	rows, cols := int(m.rows), int(m.cols)
	switch {
	case *m == C.admm_matrix{}:
		return nil, nil
	case rows < 0 || cols < 0:
		return nil, iterate.Invalid("%s is %d × %d", name, rows, cols)
	case m.start == nil && m.index != nil:
		return nil, iterate.Invalid("%s has an index, but no start", name)
	case m.start == nil && rows*cols == 0:
		return sparse.Zero(rows, cols), nil
	case m.start == nil && m.value == nil:
		return nil, iterate.Invalid("%s is %d × %d, but has no value", name, rows, cols)
	case m.start == nil:
		return mat.NewDense(cols, rows, doubles(m.value, rows*cols)).T(), nil
	}
	start := view[int32](m.start, cols+1)
	entries := max(int(start[cols]), 0)
	return &sparse.Matrix{Rows: rows, Cols: cols, Start: start, Index: view[int32](m.index, entries),
		Value: doubles(m.value, entries)}, nil
}

// A longer time limit, of over a century, is none. It might not fit a time.Duration.
const longestLimit = 1 << 32

func convertOptions(o *C.admm_options) (qp.Options, error) {
	if o == nil {
		return qp.Options{}, nil
	}
	options := qp.Options{
		Method: qp.Method(C.GoString(o.method)), Tolerance: float64(o.tolerance), MaxIterations: int(o.max_iterations),
		Threads: int(o.threads),
	}
	if seconds := float64(o.time_limit); !(seconds >= 0) {
		return options, iterate.Invalid("the time limit is %g seconds", seconds)
	} else if seconds < longestLimit {
		options.TimeLimit = time.Duration(math.Ceil(seconds * float64(time.Second)))
	}
	return options, nil
}
