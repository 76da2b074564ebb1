package conic

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

const (
	// Up to these orders, plain loops beat the set-up of a block product, and the recursion.
	tinyOrder, plainOrder = 5, 24
	// Lanczos's method takes at most lanczosSteps steps, and stops at a relative change below lanczosTolerance.
	lanczosSteps, lanczosTolerance = 40, 2e-4
)

// multiply adds t·AB to C. An ended context leaves C unfinished, and the method then stops.
func (workspace *matrixWorkspace) multiply(ctx context.Context, c dense.Matrix, t float64, a, b dense.Matrix) {
	if c.Rows > tinyOrder || c.Cols > tinyOrder {
		_ = workspace.products.AddProduct(ctx, c, t, a, b)
		return
	}
	for i := range c.Rows {
		for j := range c.Cols {
			sum := 0.0
			for k := range a.Cols {
				sum += a.Data[i*a.RowStep+k*a.ColStep] * b.Data[k*b.RowStep+j*b.ColStep]
			}
			c.Data[i*c.RowStep+j] += t * sum
		}
	}
}

func submatrix(a dense.Matrix, i, j, rows, cols int) dense.Matrix {
	return dense.Matrix{Rows: rows, Cols: cols, RowStep: a.RowStep, ColStep: 1, Data: a.Data[i*a.RowStep+j:]}
}

func clearMatrix(a dense.Matrix) {
	for i := range a.Rows {
		clear(a.Data[i*a.RowStep:][:a.Cols])
	}
}

// invertRoot overwrites a symmetric A = LLᵀ with G = L⁻¹, and reports whether A is positive
// definite. By halves, L₂₁ = A₂₁G₁₁ᵀ and G₂₁ = −G₂₂L₂₁G₁₁. The upper corner is the workspace.
func (workspace *matrixWorkspace) invertRoot(ctx context.Context, a dense.Matrix) bool {
	n := a.Rows
	if n <= plainOrder {
		return invertSmallRoot(a)
	}
	h := kernel.RoundUp(n / 2)
	a11, a12, a21, a22 := submatrix(a, 0, 0, h, h), submatrix(a, 0, h, h, n-h), submatrix(a, h, 0, n-h, h),
		submatrix(a, h, h, n-h, n-h)
	if !workspace.invertRoot(ctx, a11) {
		return false
	}
	clearMatrix(a12)
	workspace.multiply(ctx, a12, 1, a11, a21.T())
	workspace.multiply(ctx, a22, -1, a12.T(), a12)
	if !workspace.invertRoot(ctx, a22) {
		return false
	}
	between := dense.ByRows(n-h, h, workspace.first[:(n-h)*h])
	clear(between.Data)
	workspace.multiply(ctx, between, 1, a12.T(), a11)
	clearMatrix(a12)
	clearMatrix(a21)
	workspace.multiply(ctx, a21, -1, a22, between)
	return true
}

// invertSmallRoot makes one row of G at a time, from that row of L.
func invertSmallRoot(a dense.Matrix) bool {
	var l [plainOrder][plainOrder]float64
	for i := range a.Rows {
		row := a.Data[i*a.RowStep:][:a.Cols]
		pivot := row[i]
		for j := range i {
			l[i][j] = (row[j] - dot(l[i][:j], l[j][:j])) * a.Data[j*a.RowStep+j]
			pivot -= l[i][j] * l[i][j]
		}
		if !(pivot > 0) {
			return false
		}
		clear(row)
		row[i] = 1 / math.Sqrt(pivot)
		for j := range i {
			factor := l[i][j] * row[i]
			for k, g := range a.Data[j*a.RowStep:][:j+1] {
				row[k] -= factor * g
			}
		}
	}
	return true
}

// computeInverseStep returns the larger of floor and minus the minimum eigenvalue of G·D·Gᵀ. That is 1/t for the
// step t at which (GᵀG)⁻¹ + t·D stops being definite. Lanczos's method can only underestimate it, which the next
// factorization would detect.
func (workspace *matrixWorkspace) computeInverseStep(n int, g, d []float64, floor float64) float64 {
	steps := min(n, lanczosSteps)
	workspace.basis = slices.Grow(workspace.basis[:0], (steps+3)*n)[:(steps+3)*n]
	var diagonal, offDiagonal [lanczosSteps]float64
	one, two, basis := workspace.basis[:n], workspace.basis[n:2*n], workspace.basis[2*n:]
	for i := range n {
		_, basis[i] = math.Modf(float64((i+1)*(i+2)) * math.Phi) // no pattern of the data is orthogonal to this
	}
	fall, length := math.Inf(-1), math.Sqrt(dot(basis[:n], basis[:n]))
	for k := range steps {
		v, next := basis[k*n:][:n], basis[(k+1)*n:][:n]
		clear(one)
		for i := range v {
			v[i] /= length
			axpy(v[i], g[i*n:][:i+1], one[:i+1])
		}
		for i := range two {
			two[i] = dot(d[i*n:][:n], one)
		}
		for i := range next {
			next[i] = dot(g[i*n:][:i+1], two[:i+1])
		}
		diagonal[k] = dot(v, next)
		for earlier := range slices.Chunk(basis[:(k+1)*n], n) {
			axpy(-dot(earlier, next), earlier, next)
		}
		length = math.Sqrt(dot(next, next))
		last := k == steps-1 || length <= 1e-10*math.Abs(diagonal[k]) // the space is exhausted
		offDiagonal[k] = length
		if last || k%4 == 3 {
			before := fall
			fall = -computeMinEigenvalue(diagonal[:k+1], offDiagonal[:k])
			if last || fall-before <= lanczosTolerance*max(fall, floor) || fall+20*(fall-before) < floor {
				break
			}
		}
	}
	return max(fall, floor)
}

func axpy(t float64, x, y []float64) {
	if len(x) > 8 {
		kernel.Axpy(t, x, y)
		return
	}
	for i, v := range x {
		y[i] += t * v
	}
}

// computeMinEigenvalue returns the minimum eigenvalue of a tridiagonal matrix, by Laguerre's method from below.
func computeMinEigenvalue(diagonal, offDiagonal []float64) float64 {
	n, x := float64(len(diagonal)), math.Inf(1)
	for i, d := range diagonal {
		for _, b := range offDiagonal[max(i-1, 0):min(i+1, len(offDiagonal))] {
			d -= b
		}
		x = min(x, d)
	}
	for range 50 {
		// With the pivots q of the matrix less x, these are Σ1/(λ − x) and Σ1/(λ − x)².
		var first, second, q, slope, bend float64
		for i, d := range diagonal {
			update := 0.0
			if i > 0 {
				update = offDiagonal[i-1] * offDiagonal[i-1] / q
			}
			q = d - x - update
			if !(q > 0) {
				return x
			}
			slope, bend = (update*slope-1)/q, update*(bend-2*slope*slope)/q
			first, second = first-slope, second+slope*slope-bend
		}
		step := n / (first + math.Sqrt(max((n-1)*(n*second-first*first), 0)))
		x += step
		if step <= lanczosTolerance/100*math.Abs(x) {
			break
		}
	}
	return x
}
