package dense

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
)

// ErrNotFinite reports a matrix that holds a NaN or an infinity, or whose eigenvalues overflow.
var ErrNotFinite = errors.New("the matrix or its eigenvalues are not finite")

// Eigen finds eigenpairs of symmetric matrices, each value within a few roundings
// of the largest. Its zero value is ready, and it reuses its memory, 3n² to 4n²
// numbers. It serves one call at a time, and must not be copied.
type Eigen struct {
	// Values increase, and column j of Vectors, which is contiguous, belongs to
	// Values[j]. The caller may change both. They last until the next call.
	Values  []float64
	Vectors Matrix

	reduction  reduction
	reflectors reflectors
	divider    divider
	mrrrSolver mrrrSolver
}

// Decompose finds the eigenpairs of A whose values exceed the threshold, which is
// −Inf for all of them. It reads only the lower triangle of A. After an error there are no pairs.
//
// It reduces A to a tridiagonal T = QᵀAQ, finds the eigenvectors of T by divide
// and conquer or, if few exceed threshold, one by one, and multiplies the selected ones by Q.
func (e *Eigen) Decompose(ctx context.Context, w *Workspace, a Matrix, threshold float64) error {
	unit, err := e.reduce(ctx, w, a)
	if err != nil || a.Rows == 0 {
		return err
	}
	return e.findPairs(ctx, w, unit, threshold)
}

// DecomposeSmallerSide finds the eigenpairs with positive values of A or, if those
// are fewer, of −A, and reports which. A definite matrix has none, and costs only
// the reduction.
func (e *Eigen) DecomposeSmallerSide(ctx context.Context, w *Workspace, a Matrix) (negated bool, err error) {
	unit, err := e.reduce(ctx, w, a)
	if err != nil || a.Rows == 0 {
		return false, err
	}
	n, r := a.Rows, &e.reduction
	count := r.countAbove(0)
	negated = 2*count > n
	if negated {
		floats.Scale(-1, r.diagonal[:n])
		floats.Scale(-1, r.offDiagonal[:n])
	}
	if count == 0 || count == n {
		return negated, nil
	}
	return negated, e.findPairs(ctx, w, unit, 0)
}

// reduce discards the eigenpairs, allocates storage for new ones, and tridiagonalizes A/unit.
func (e *Eigen) reduce(ctx context.Context, w *Workspace, a Matrix) (unit float64, err error) {
	if a.Rows != a.Cols {
		panic("dense: the matrix to decompose is not square")
	}
	n := a.Rows
	e.Values, e.Vectors = grow(e.Values[:cap(e.Values)], n)[:0], ByColumns(n, 0, nil)
	if n == 0 {
		return 1, nil
	}
	e.divider.reserve(w, n)
	e.mrrrSolver.reserve(n)
	e.reflectors.reserve(w, n)
	unit, err = e.reduction.load(a)
	if err != nil {
		return 0, err
	}
	return unit, e.reduction.tridiagonalize(ctx)
}

// findPairs goes on from the reduction.
func (e *Eigen) findPairs(ctx context.Context, w *Workspace, unit, threshold float64) error {
	r, t := &e.reduction, &e.divider
	n := r.a.Rows
	e.reflectors.pack(r.a)
	selected, found := e.mrrrSolver.solve(r, threshold/unit)
	if !found {
		var err error
		selected, err = t.solve(ctx, w, r.diagonal[:n], r.offDiagonal[:n-1], r.a, threshold/unit)
		if err != nil {
			return err
		}
	}
	values, vectors := e.Values[:len(selected)], ByColumns(n, len(selected), t.basis)
	for j, column := range selected {
		values[j] = unit * r.diagonal[column]
	}
	if !kernel.IsFinite(kernel.MaxAbs(values)) {
		return ErrNotFinite
	}
	if err := e.reflectors.apply(ctx, w, vectors, r.a, selected); err != nil {
		return err
	}
	e.Values, e.Vectors = values, vectors
	return nil
}
