package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit/internal/design"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

// The squared loss depends on the rows only through the products of the columns
// [X 1 y] with each other. Tall data is therefore replaced by the p + 1 rows of a
// triangular factor that has the same products, and a fold's are the total less its own.

const (
	// Beyond this many columns the factor costs more than it saves.
	largestCompressed = 2000
	// A column's residual variance below this fraction is rounding error.
	lostVariance = 1e-13
)

// compresses compares the nanoseconds of the products with those of a few passes over the data for each fit.
func (t *task) compresses(d *design.Design, fits int) bool {
	n, p := float64(d.N), float64(len(d.Columns))
	return t.Loss.getTraits().Quadratic && p <= largestCompressed && n > 3*p &&
		n*p*(1+p/100) < float64(d.Entries())*float64(4+2*fits)
}

// moments returns the weighted products of [X 1 y] over the rows of each part. Nil parts is one part.
func (t *task) moments(ctx context.Context, s sample, parts []int, count int) ([]dense.Matrix, error) {
	d := s.design.Append(s.y, 0)
	root, rows := make([]float64, d.N), make([][]int32, count)
	for i, w := range s.weights {
		part := 0
		if parts != nil {
			part = parts[i]
		}
		root[i] = math.Sqrt(w)
		if w > 0 {
			rows[part] = append(rows[part], int32(i))
		}
	}
	k := len(d.Columns)
	terms, sums := make([]design.Term, k), make([]dense.Matrix, count)
	for j := range terms {
		terms[j] = design.Term{Column: j, Factor: root}
	}
	for part := range sums {
		sums[part] = dense.ByRows(k, k, make([]float64, k*k))
	}
	var gram design.Gram
	gram.Workspace.Threads = t.Threads
	// The parts take turns over a stretch of rows, so that it is read from memory once.
	for end := 0; end < d.N; {
		end += max(stretchValues/k, count*minStretchRows)
		for part, left := range rows {
			taken, _ := slices.BinarySearch(left, int32(min(end, d.N)))
			if err := gram.Add(ctx, sums[part], 1, d, terms, left[:taken], 0); err != nil {
				return nil, err
			}
			rows[part] = left[taken:]
		}
	}
	return sums, nil
}

const stretchValues, minStretchRows = 1 << 19, 256

// compress returns a sample with the given moments, which were computed in the standardization
// base. It is centered and standardized by its own rows, and so needs no intercept.
func (t *task) compress(sums dense.Matrix, base standardization) sample {
	p := sums.Rows - 2
	total, k := sums.At(p, p), p+1
	momentIndex := func(a int) int { return a + a/p } // the target comes after the ones
	if p == 0 {
		momentIndex = func(int) int { return 1 }
	}
	s := sample{center: slices.Clone(base.center), scale: slices.Clone(base.scale)}
	mean, stretch, covariance := make([]float64, k), make([]float64, k), make([]float64, k*k)
	for a := range k {
		mean[a] = sums.At(momentIndex(a), p) / total
		square := sums.At(momentIndex(a), momentIndex(a)) / total
		variance := square - mean[a]*mean[a]
		// The variance comes from a subtraction, so it is compared with the mean square, which is about 1.
		stretch[a] = 1
		if variance <= lostVariance*square || square <= 0 {
			stretch[a] = 0
		} else if a < p && !t.Raw {
			stretch[a] = 1 / math.Sqrt(variance)
		}
		for b := range a + 1 {
			moment := sums.At(momentIndex(a), momentIndex(b))
			covariance[a*k+b] = (moment/total - mean[a]*mean[b]) * stretch[a] * stretch[b]
		}
		if a < p && base.scale[a] != 0 {
			s.center[a], s.scale[a] = base.center[a]+mean[a]/base.scale[a], base.scale[a]*stretch[a]
		}
	}
	s.target = base.target + mean[p]
	factorSemidefinite(covariance, k)
	floats.Scale(math.Sqrt(float64(k)), covariance) // since each of the k rows gets the weight 1/k
	columns := make([]Column, p)
	for j := range columns {
		columns[j].Values = covariance[j*k:][:k]
	}
	s.design, s.y, s.weights = design.Plain(columns, k), covariance[p*k:], slices.Repeat([]float64{1 / float64(k)}, k)
	return s
}

// factorSemidefinite overwrites the lower triangle of a, which is stored by rows,
// with L such that a = LLᵀ. A row that depends on those before it gets no column of its own.
func factorSemidefinite(a []float64, k int) {
	for i := range k {
		row := a[i*k:][:i+1]
		for j := range i {
			if pivot := a[j*k+j]; pivot == 0 {
				row[j] = 0
			} else {
				row[j] = (row[j] - kernel.Dot(row[:j], a[j*k:])) / pivot
			}
		}
		left := row[i] - kernel.Dot(row[:i], row)
		if left <= lostVariance*row[i] {
			left = 0
		}
		row[i] = math.Sqrt(left)
	}
}

// squaredLoss returns a result's weighted mean loss on the rows whose moments in f are sums.
func squaredLoss(r *Result, sums dense.Matrix, f standardization) float64 {
	p := sums.Rows - 2
	v := make([]float64, p+2)
	v[p], v[p+1] = r.Intercepts[0]-f.target, -1
	r.Coefficients.DoNonZero(func(j, _ int, beta float64) {
		v[p] += beta * f.center[j]
		if f.scale[j] != 0 {
			v[j] = beta / f.scale[j]
		}
	})
	sum := 0.0
	for a, x := range v {
		if x != 0 {
			sum += x * kernel.Dot(v, sums.Data[a*sums.RowStep:])
		}
	}
	return max(sum, 0) / (2 * sums.At(p, p))
}
