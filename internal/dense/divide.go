package dense

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
	"gonum.org/v1/gonum/floats"
)

const (
	epsilon = 0x1p-52
	// Up to this order, QR steps are faster than dividing again.
	leafOrder = 16
)

// A column of a merge is zero outside its upper or lower half, until a rotation mixes it.
type support uint8

const (
	upper support = iota
	mixed
	lower
	deflated // an eigenvector already
)

// divider finds the eigenpairs of a symmetric tridiagonal matrix by Cuppen's divide
// and conquer. The matrix is two halves plus a term of rank one, so in the basis
// of the halves' eigenvectors it is D + zzᵀ.
type divider struct {
	negligible     float64 // an entry that may be dropped
	basis, weights []float64
	z              []float64
	order, kept    []int
	support        []support
	secular        secular
}

// reserve allocates the workspace for order n.
func (t *divider) reserve(w *Workspace, n int) {
	t.basis, t.weights, t.z = grow(t.basis, n*n), grow(t.weights, n*min(n, jobCols)), grow(t.z, n)
	t.order, t.kept, t.support = slices.Grow(t.order[:0], n), slices.Grow(t.kept[:0], n), slices.Grow(t.support[:0], n)
	t.secular.reserve(n)
	w.ReserveProduct(n, n)
}

// solve overwrites the diagonal d with eigenvalues and q with their vectors, and
// returns the indices of those above the threshold, in increasing order.
func (t *divider) solve(ctx context.Context, w *Workspace, d, offDiagonal []float64, q Matrix, threshold float64) ([]int, error) {
	n := len(d)
	t.negligible = 2 * epsilon * max(kernel.MaxAbs(d), kernel.MaxAbs(offDiagonal))
	clear(q.Data[:n*q.ColStep])
	if err := t.divide(ctx, w, d, offDiagonal, q, threshold); err != nil {
		return nil, err
	}
	selected := t.sort(d)
	for len(selected) > 0 && d[selected[0]] <= threshold {
		selected = selected[1:]
	}
	return selected, nil
}

// sort returns the indices of d in increasing order of their values.
func (t *divider) sort(d []float64) []int {
	order := t.order[:len(d)]
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(d[i], d[j]) })
	return order
}

// divide finds all eigenvalues, and at least the vectors of those above the threshold.
func (t *divider) divide(ctx context.Context, w *Workspace, d, offDiagonal []float64, q Matrix, threshold float64) error {
	n := len(d)
	if n <= leafOrder {
		return diagonalize(d, offDiagonal, q, t.negligible)
	}
	half := kernel.RoundUp(n/2 - strip/2 + 1) // the nearest whole number of strips
	link := offDiagonal[half-1]
	d[half-1] -= math.Abs(link)
	d[half] -= math.Abs(link)
	if err := t.divide(ctx, w, d[:half], offDiagonal[:half-1], q.block(0, 0, half, half), math.Inf(-1)); err != nil {
		return err
	}
	if err := t.divide(ctx, w, d[half:], offDiagonal[half:], q.block(half, half, n-half, n-half),
		math.Inf(-1)); err != nil {
		return err
	}
	root := math.Sqrt(math.Abs(link))
	t.support = t.support[:n]
	for j := range n {
		if j < half {
			t.z[j], t.support[j] = root*q.At(half-1, j), upper
		} else {
			t.z[j], t.support[j] = math.Copysign(root, link)*q.At(half, j), lower
		}
	}
	t.deflate(d, q, math.Sqrt2*root)
	return t.merge(ctx, w, d, q, half, threshold)
}

// deflate sets aside the columns that are eigenvectors of D + zzᵀ already: those
// with a negligible z, and one of any two with nearly equal d, after a rotation
// that makes its z zero. It lists the others in t.kept, where d strictly increases.
func (t *divider) deflate(d []float64, q Matrix, normZ float64) {
	z, kept := t.z, t.kept[:0]
	for _, j := range t.sort(d) {
		if math.Abs(z[j])*normZ <= t.negligible {
			t.support[j] = deflated
			continue
		}
		if last := len(kept) - 1; last >= 0 {
			i := kept[last]
			gap, squares := d[j]-d[i], z[i]*z[i]+z[j]*z[j]
			if math.Abs(gap*z[i]*z[j]) <= t.negligible*squares {
				length := math.Sqrt(squares)
				c, s := z[j]/length, -z[i]/length
				kernel.Rotate(q.Column(i), q.Column(j), c, s)
				d[i], d[j], z[j] = d[i]+s*s*gap, max(d[i], d[j]-s*s*gap), length
				if t.support[i] != t.support[j] {
					t.support[j] = mixed
				}
				t.support[i], kept = deflated, kept[:last]
			}
		}
		kept = append(kept, j)
	}
	t.kept = kept
}

// merge replaces the kept columns with the eigenvectors that they span.
func (t *divider) merge(ctx context.Context, w *Workspace, d []float64, q Matrix, half int, threshold float64) error {
	n, k, s := len(d), len(t.kept), &t.secular
	s.solve(d, t.z, t.kept)
	basis, ends := t.gather(d, q)
	first := 0
	for j, root := range s.roots {
		d[j] = root.Origin + root.Offset
		if d[j] <= threshold {
			first = j + 1
		}
	}
	for ; first < k; first += jobCols {
		count := min(jobCols, k-first)
		weights := ByColumns(k, count, t.weights)
		for j := range count {
			column := weights.Column(j)
			s.roots[first+j].DivideByGaps(column, s.d[:k], s.z)
			floats.Scale(1/math.Sqrt(kernel.Dot(column, column)), column)
			clear(q.Column(first + j))
		}
		above, skipped := ends[mixed], ends[upper]
		if err := w.AddProduct(ctx, q.block(0, first, half, count), 1, basis.block(0, 0, half, above),
			weights.block(0, 0, above, count)); err != nil {
			return err
		}
		if err := w.AddProduct(ctx, q.block(half, first, n-half, count), 1, basis.block(half, skipped, n-half, k-skipped),
			weights.block(skipped, 0, k-skipped, count)); err != nil {
			return err
		}
	}
	return nil
}

// gather copies out the kept columns, grouped by support so that products can skip
// their zeros, and puts the secular equation's d and z in that order. It returns
// where each group ends, and moves the deflated pairs to the end of d and q.
func (t *divider) gather(d []float64, q Matrix) (basis Matrix, ends [deflated]int) {
	k, s, next := len(t.kept), &t.secular, 0
	basis = ByColumns(len(d), k, t.basis)
	for group := range deflated {
		for i, j := range t.kept {
			if t.support[j] == group {
				copy(basis.Column(next), q.Column(j))
				s.d[next], s.z[next] = d[j], s.exact[i]
				next++
			}
		}
		ends[group] = next
	}
	free := k
	for j := range k {
		if t.support[j] == deflated {
			for t.support[free] == deflated {
				free++
			}
			copy(q.Column(free), q.Column(j))
			d[free] = d[j]
			free++
		}
	}
	return basis, ends
}
