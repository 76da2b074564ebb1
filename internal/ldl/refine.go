package ldl

import (
	"math"

	"github.com/admm/admm/internal/kernel"
)

// A step that leaves more than this fraction of the residual has met rounding's
// floor, unless the next one does better.
const refinementStall = 0.9

// Refiner improves the solutions of a [Factor] by the generalized conjugate
// residual method, with the factorization as its preconditioner. Plain
// refinement needs a factorization that is accurate in every direction. This
// also recovers from a few repaired pivots, at about one step for each, and never
// makes the residual larger. Its zero value is ready to use.
type Refiner struct {
	residual []float64
	// The search directions, and their weighted images under K, which are orthonormal.
	directions, images [][]float64
}

// Refine improves x as a solution of Kx = b, where K has f's off-diagonal part
// and the given diagonal. It stops when no |weightᵢ·residualᵢ| exceeds 1, or
// after maxSteps solves, and returns the largest of them and the steps taken.
func (r *Refiner) Refine(f *Factor, x, b, diagonal, weight []float64, maxSteps int) (worst float64, steps int) {
	n := len(x)
	if len(r.residual) != n {
		*r = Refiner{residual: make([]float64, n)}
	}
	residual, b, diagonal, weight := r.residual, b[:n], diagonal[:n], weight[:n]
	f.MulOffDiagonal(residual, x)
	for i, v := range x {
		residual[i] = weight[i] * (b[i] - residual[i] - diagonal[i]*v)
	}
	worst = kernel.MaxAbs(residual)
	for stalls := 0; worst > 1 && steps < maxSteps && stalls < 2; steps++ {
		direction, image := r.search(f, steps, diagonal, weight)
		length := kernel.Dot(image, residual)
		if math.IsNaN(length) {
			break
		}
		if before := kernel.Dot(residual, residual); before-length*length > refinementStall*refinementStall*before {
			stalls++
		}
		kernel.Axpy(length, direction, x)
		kernel.Axpy(-length, image, residual)
		worst = kernel.MaxAbs(residual)
	}
	return worst, steps
}

// search returns direction k and its image.
func (r *Refiner) search(f *Factor, k int, diagonal, weight []float64) (direction, image []float64) {
	n := len(r.residual)
	if k == len(r.directions) {
		r.directions, r.images = append(r.directions, make([]float64, n)), append(r.images, make([]float64, n))
	}
	direction, image = r.directions[k][:n], r.images[k][:n]
	for i, v := range r.residual {
		direction[i] = v / weight[i]
	}
	f.Solve(direction, direction)
	f.MulOffDiagonal(image, direction)
	for i, v := range direction {
		image[i] = weight[i] * (image[i] + diagonal[i]*v)
	}
	for j := range k {
		overlap := kernel.Dot(r.images[j], image)
		kernel.Axpy(-overlap, r.images[j], image)
		kernel.Axpy(-overlap, r.directions[j], direction)
	}
	scale := 1 / math.Sqrt(kernel.Dot(image, image))
	for i := range image {
		image[i] *= scale
		direction[i] *= scale
	}
	return direction, image
}
