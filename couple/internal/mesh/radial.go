package mesh

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// stencilSizes gives, by the number of coordinates, enough sites to determine a quadratic twice over.
var stencilSizes = [dimensions]int{6, 12, 20}

// A site is left out if it is this near to another, over its distance from the target. The pair's weights would be large.
const minSeparationRatio = 0.3

// radial interpolates with the functions r³ about the nearest sites, plus a linear polynomial.
// Its weights are the linear ones w plus the correction c of
//
//	[ Φ   P ] [c]   [φ − Φw]
//	[ Pᵀ  0 ] [λ] = [  0   ]
//
// where Φ holds r³ between the sites, φ holds r³ from the target, and P spans the linear functions on the sites.
type radial struct {
	linear
	size int

	stencil              []weight
	basis, system, right []float64 // basis holds P's columns
	pivots               []int
}

func (r *radial) computeWeights(target point) []weight {
	plain := r.linear.computeWeights(target)
	if len(plain) == 1 {
		return plain
	}
	target = target.plus(-1, r.residual) // r³ is not carried off the sites' span
	r.stencil = append(r.stencil[:0], plain...)
	for _, near := range r.search(target, point{}, r.size) {
		minDistance := minSeparationRatio * near.plus(-1, target).length()
		if !slices.ContainsFunc(r.stencil, func(w weight) bool { return w.plus(-1, near.point).length() <= minDistance }) {
			r.stencil = append(r.stencil, weight{site: near.site})
		}
	}
	radius := 0.0
	for i := range r.stencil {
		r.stencil[i].point = r.stencil[i].plus(-1, target)
		radius = max(radius, r.stencil[i].length())
	}
	for i := range r.stencil {
		r.stencil[i].point = r.stencil[i].times(1 / radius)
	}
	r.spanLinear()
	if !r.correct() || !(gain(r.stencil) <= maxGain) { // as where two sites nearly coincide
		return plain
	}
	return r.stencil
}

// spanLinear finds an orthonormal basis of the linear functions on the stencil.
func (r *radial) spanLinear() {
	k := len(r.stencil)
	r.basis = r.basis[:0]
	for axis := -1; axis < dimensions; axis++ {
		for _, w := range r.stencil {
			if axis < 0 {
				r.basis = append(r.basis, 1)
			} else {
				r.basis = append(r.basis, w.coordinate(axis))
			}
		}
		earlier, column := r.basis[:len(r.basis)-k], r.basis[len(r.basis)-k:]
		for other := range slices.Chunk(earlier, k) {
			floats.AddScaled(column, -floats.Dot(other, column), other)
		}
		if length := floats.Norm(column, 2); length > minSine {
			floats.Scale(1/length, column)
		} else {
			r.basis = earlier
		}
	}
}

// correct adds c to the stencil's weights, unless the system is singular.
func (r *radial) correct() bool {
	k := len(r.stencil)
	n := k + len(r.basis)/k
	r.system, r.right, r.pivots = zeros(r.system, n*n), zeros(r.right, n), zeros(r.pivots, n)
	for i, a := range r.stencil {
		r.right[i] = cubedLength(a.point)
		for j, b := range r.stencil {
			r.system[i*n+j] = cubedLength(a.plus(-1, b.point))
			r.right[i] -= r.system[i*n+j] * b.coefficient
		}
		for j := k; j < n; j++ {
			r.system[i*n+j], r.system[j*n+i] = r.basis[(j-k)*k+i], r.basis[(j-k)*k+i]
		}
	}
	system := blas64.General{Rows: n, Cols: n, Stride: n, Data: r.system}
	if !lapack64.Getrf(system, r.pivots) {
		return false
	}
	lapack64.Getrs(blas.NoTrans, system, blas64.General{Rows: n, Cols: 1, Stride: 1, Data: r.right}, r.pivots)
	for i := range r.stencil {
		r.stencil[i].coefficient += r.right[i]
	}
	return true
}

func cubedLength(p point) float64 { return p.dot(p) * p.length() }

func zeros[T any](storage []T, n int) []T { return append(storage[:0], make([]T, n)...) }
