package ldl

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// Curvature classifies a symmetric matrix by its smallest eigenvalue.
type Curvature int

// The classes.
const (
	Convex Curvature = iota
	// NearlyConvex is positive semidefinite up to the rounding of its entries to five significant digits.
	NearlyConvex
	// CoarselyRounded is so only up to their rounding to a fixed number of decimals. Its negative eigenvalues are
	// large enough to stop a solver, so it needs [Convexify].
	CoarselyRounded
	NotConvex
)

// The factorization's own roundoff stays below this fraction of each diagonal entry.
const factorizationRoundoff = 1e-11

// A computed projector I − QQᵀ or Schur complement has errors up to this fraction of its largest diagonal entry in
// the columns that should be zero (TestComputedProjectorIsAcceptedWithWarning in qp).
const maxColumnRoundoff = 1e-14

// ZeroRoundoffColumns zeroes, in place, each row and column of the symmetric P that has a negative principal minor
// of order 1 or 2, and no entry above 1e-14·maxᵢPᵢᵢ in magnitude. It keeps the pattern, and reports whether a value
// changed. Unlike [Classify], which rejects such a column, it depends on the units of the variables.
func ZeroRoundoffColumns(p *sparse.Matrix) (isChanged bool) {
	maxDiagonal := 0.0
	for j := range p.Cols {
		maxDiagonal = max(maxDiagonal, p.At(j, j))
	}
	var isRoundoff []bool
	for j := range p.Cols {
		if p.At(j, j) > maxColumnRoundoff*maxDiagonal {
			continue
		}
		_, value := p.Column(j)
		if norm := kernel.MaxAbs(value); norm > 0 && norm <= maxColumnRoundoff*maxDiagonal && hasNegativeMinor(p, j) {
			if isRoundoff == nil {
				isRoundoff = make([]bool, p.Cols)
			}
			isRoundoff[j] = true
		}
	}
	for j := range isRoundoff {
		index, value := p.Column(j)
		for k, i := range index {
			if isRoundoff[i] || isRoundoff[j] {
				value[k] = 0
			}
		}
	}
	return isRoundoff != nil
}

// hasNegativeMinor reports whether Pⱼⱼ < 0, or Pᵢⱼ² exceeds Pᵢᵢ·Pⱼⱼ by more than rounding for some i.
func hasNegativeMinor(p *sparse.Matrix, j int) bool {
	const maxSquaredCorrelation = 1.001
	index, value := p.Column(j)
	diagonal := p.At(j, j)
	for k, i := range index {
		if value[k]*value[k] > maxSquaredCorrelation*p.At(int(i), int(i))*diagonal {
			return true
		}
	}
	return diagonal < 0
}

// Classify tests P by Gershgorin's discs, and where those are inconclusive, by the signs of the pivots of P + diag(s).
// Each sⱼ is a multiple of Pⱼⱼ, so this is a test of P scaled to a unit diagonal, whose pivots have the same signs.
func Classify(ctx context.Context, p *sparse.Matrix, threads int) (Curvature, error) {
	if isDiagonallyDominant(p) {
		return Convex, nil
	}
	if FindInvalidDiagonal(p) >= 0 {
		return NotConvex, nil
	}
	test, err := newShiftTest(ctx, p, threads)
	if err != nil {
		return NotConvex, err
	}
	if test.isDefinite(ctx, test.diagonal, factorizationRoundoff) {
		return Convex, nil
	}
	if test.isDefinite(ctx, computeShift(p, test.diagonal, 0), 1) {
		return NearlyConvex, nil
	}
	step := findRoundingStep(p, test.diagonal)
	if step > 0 && test.isDefinite(ctx, computeShift(p, test.diagonal, step), 1) {
		return CoarselyRounded, nil
	}
	return NotConvex, ctx.Err()
}

// Convexify makes a [NearlyConvex] or [CoarselyRounded] P positive semidefinite, in place. It adds to the diagonal
// the first of the [ShiftFractions] of the [RoundingShift] that suffices.
func Convexify(ctx context.Context, p *sparse.Matrix, threads int) error {
	test, err := newShiftTest(ctx, p, threads)
	if err != nil {
		return err
	}
	shift := RoundingShift(p)
	for _, fraction := range ShiftFractions {
		if !test.isDefinite(ctx, shift, fraction) {
			continue
		}
		for j := range p.Cols {
			index, value := p.Column(j)
			if k, found := slices.BinarySearch(index, int32(j)); found {
				value[k] += fraction * shift[j]
			}
		}
		return nil
	}
	return ctx.Err()
}

// FindInvalidDiagonal returns the first j for which Pⱼⱼ is negative, or else the first for which it is zero in a column
// that is not, or −1. It has no tolerance; call [ZeroRoundoffColumns] first to accept roundoff.
func FindInvalidDiagonal(p *sparse.Matrix) int {
	first := -1
	for j := range p.Cols {
		diagonal := p.At(j, j)
		if diagonal < 0 {
			return j
		}
		_, value := p.Column(j)
		if first < 0 && diagonal == 0 && slices.ContainsFunc(value, func(v float64) bool { return v != 0 }) {
			first = j
		}
	}
	return first
}

// A shiftTest factors P with different diagonal shifts. P must pass [FindInvalidDiagonal].
type shiftTest struct {
	factor            *Factor
	diagonal, shifted []float64
}

func newShiftTest(ctx context.Context, p *sparse.Matrix, threads int) (*shiftTest, error) {
	diagonal := make([]float64, p.Cols)
	factor, err := Analyze(ctx, Upper(p, nil, nil, diagonal), Options{Threads: threads, Factorizations: 1})
	if err != nil {
		return nil, err
	}
	return &shiftTest{factor, diagonal, make([]float64, p.Cols)}, nil
}

// isDefinite reports whether P + fraction·diag(shift) is positive definite, apart from P's zero columns.
// It is false once ctx has ended.
func (t *shiftTest) isDefinite(ctx context.Context, shift []float64, fraction float64) bool {
	for j, v := range t.diagonal {
		t.shifted[j] = v + fraction*shift[j]
		if v == 0 {
			t.shifted[j] = 1
		}
	}
	repaired, err := t.factor.Factor(ctx, t.shifted)
	return repaired == 0 && err == nil
}

func isDiagonallyDominant(p *sparse.Matrix) bool {
	for j := range p.Cols {
		index, value := p.Column(j)
		excess := 0.0
		for k, i := range index {
			if int(i) == j {
				excess += value[k]
			} else {
				excess -= math.Abs(value[k])
			}
		}
		if excess < 0 {
			return false
		}
	}
	return true
}
