package dense

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
)

// In a matrix of unit size, a column whose squares sum to less than this is far
// below rounding. Reflecting it would lead to subnormal numbers, which are slow and inexact.
const negligibleSquares = 1e-60

// reduction makes a symmetric matrix tridiagonal by Householder's reflections I − uuᵀ.
type reduction struct {
	a                     Matrix // padded with zeros to whole strips
	diagonal, offDiagonal []float64
	v, w, u, p            []float64
}

// load copies the lower triangle of A, divided by the unit that it returns.
func (r *reduction) load(a Matrix) (unit float64, err error) {
	n, padded, stride := a.Rows, kernel.RoundUp(a.Rows), FrontStride(a.Rows)
	r.a = Matrix{n, n, 1, stride, grow(r.a.Data, padded*stride)}
	for _, vector := range [...]*[]float64{&r.diagonal, &r.offDiagonal, &r.v, &r.w, &r.u, &r.p} {
		*vector = grow(*vector, padded)
		clear(*vector)
	}
	data := r.a.Data[:padded*stride]
	clear(data)
	for j := range n {
		a.pack(data[j*stride+j:], n-j, j, j, n-j, 1, 1)
	}
	largest := kernel.MaxAbs(data)
	if !kernel.IsFinite(largest) {
		return 0, ErrNotFinite
	}
	unit = Unit(largest)
	for j := range n {
		floats.Scale(1/unit, r.a.Column(j)[j:])
		for i := j &^ (strip - 1); i < j; i++ {
			data[j*stride+i] = data[i*stride+j]
		}
	}
	return unit, nil
}

// tridiagonalize leaves reflector k in column k of r.a. A reflection on both sides
// subtracts uwᵀ + wuᵀ, where w = p − ½(uᵀp)u and p = Au. That is put off, with u
// renamed v, so that it shares one pass over A with the next step's product.
func (r *reduction) tridiagonalize(ctx context.Context) error {
	n, padded, stride := r.a.Rows, kernel.RoundUp(r.a.Rows), r.a.ColStep
	for k := range n {
		if k%strip == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		top := k &^ (strip - 1)
		column := r.a.Data[k*stride:][top:padded]
		v, w, u, p, at := r.v[top:padded], r.w[top:padded], r.u[top:padded], r.p[top:padded], k-top
		copy(u, column)
		kernel.Axpy(-w[at], v, u)
		kernel.Axpy(-v[at], w, u)
		r.diagonal[k], v[at], w[at] = u[at], 0, 0
		clear(u[:at+1])
		if k+1 < n {
			r.offDiagonal[k] = makeReflector(u[at+1:])
			clear(p)
			kernel.UpdateAndMultiply(len(u), r.a.Data[top*stride+top:], stride, v, w, u, p)
			clear(p[:at+1])
			kernel.Axpy(-kernel.Dot(u, p)/2, u, p)
		}
		copy(column, u)
		r.v, r.w, r.u, r.p = r.u, r.p, r.v, r.w
	}
	return nil
}

// makeReflector overwrites x with the u for which (I − uuᵀ)x = βe₁, and returns β.
func makeReflector(x []float64) (beta float64) {
	head, tail := x[0], kernel.Dot(x[1:], x[1:])
	if tail < negligibleSquares {
		clear(x)
		return head
	}
	beta = -math.Copysign(math.Sqrt(head*head+tail), head)
	x[0] -= beta
	floats.Scale(1/math.Sqrt(-beta*x[0]), x)
	return beta
}

// countAbove returns the number of eigenvalues above the shift, which by Sylvester's law
// is that of the positive pivots of T − shift.
func (r *reduction) countAbove(shift float64) (count int) {
	pivot, link := 1.0, 0.0
	for k, d := range r.diagonal[:r.a.Rows] {
		pivot, link = nonzero(d-shift-link*link/pivot), r.offDiagonal[k]
		count += positive(pivot)
	}
	return count
}

// nonzero makes a pivot that is too near zero slightly negative.
func nonzero(pivot float64) float64 {
	if math.Abs(pivot) <= negligibleSquares {
		return -negligibleSquares
	}
	return pivot
}

// positive is 1 for a pivot above zero and 0 for one below, without a branch.
func positive(pivot float64) int { return int(^math.Float64bits(pivot) >> 63) }
