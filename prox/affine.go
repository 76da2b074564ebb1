package prox

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

const (
	// The target residual of a projection, relative to the largest entry of x.
	affineAccuracy = 1e-13
	// A random vector's projection must reach this relative residual, so that any other reaches
	// membershipTolerance.
	probeAccuracy = 1e-12
	// A projection that needs more corrections than this is limited by rounding error.
	maxCorrections = 60
	// If a correction shrinks x by more than this factor, rounding error dominates and another is needed.
	maxCancellation = 100
	// An x below this fraction of v is second-order rounding error, and is set to zero if b is zero.
	zeroTolerance = 1e-32
)

// The shifts δ to try. The smallest is just above the rounding in AAᵀ, and a sparse
// ordering that eliminates a row before its variables needs a larger one.
var affineShifts = []float64{1e-14, 1e-12, 1e-10, 1e-8}

// Affine is the set Ax = b. Its projection is
//
//	x = v − Aᵀ(AAᵀ + δI)⁻¹(Av − b)
//
// with one factorization for every ρ. The tiny δ admits dependent rows, and the
// step is repeated where δ or rounding would show. It serves one solver at a time.
type Affine struct {
	rows        rowSpace  // A, its rows scaled to unit length
	lengths     []float64 // of the rows as given
	b, residual []float64 // scaled as the rows are
	size        int
	singlePass  bool // a single correction is accurate
}

// NewAffine copies A and b, and factors. A nil b is zero. Dependent rows are fine,
// but rows that contradict each other are an error, and so are independent ones
// with a condition number above about 1e7. A sparse A stays sparse.
func NewAffine(a mat.Matrix, b []float64) (*Affine, error) {
	if sparse.IsNil(a) {
		return nil, iterate.Invalid("prox.NewAffine: A is nil")
	}
	m, n := a.Dims()
	rows, lengths, err := newRowSpace(a)
	if err != nil {
		return nil, iterate.Invalid("prox.NewAffine: A: %w", err)
	}
	s := &Affine{rows: rows, lengths: lengths, size: n, b: make([]float64, m), residual: make([]float64, m)}
	if !s.factor() {
		return nil, iterate.Invalid("prox.NewAffine: some rows of A are nearly dependent, but not exactly; remove them")
	}
	if err := s.SetOffset(b); err != nil {
		return nil, err
	}
	return s, nil
}

// factor keeps the first shift with which a random vector can be projected.
func (s *Affine) factor() bool {
	random, probe := rand.New(rand.NewPCG(1, 1)), make([]float64, s.size)
	for _, shift := range affineShifts {
		if s.rows.factor(shift) != nil {
			continue
		}
		for i := range probe {
			probe[i] = random.NormFloat64()
		}
		corrections := s.project(probe, s.b)
		if s.computeResidual(probe, s.b) <= probeAccuracy*kernel.MaxAbs(probe) {
			s.singlePass = corrections <= 1
			return true
		}
	}
	return false
}

// SetOffset changes b, with no new factorization. After an error the set is as it was.
func (s *Affine) SetOffset(b []float64) error {
	if err := checkVector("Affine: b", b, len(s.b)); err != nil {
		return err
	}
	scaled, point := make([]float64, len(s.b)), make([]float64, s.size)
	floats.DivTo(scaled[:len(b)], b, s.lengths[:len(b)])
	trusted := s.singlePass
	s.singlePass = false
	s.project(point, scaled)
	s.singlePass = trusted
	if !s.contains(point, scaled) {
		row := max(floats.MaxIdx(s.residual), 0)
		if low := floats.MinIdx(s.residual); -s.residual[low] > s.residual[row] {
			row = low
		}
		return iterate.Invalid("prox.Affine: Ax = b has no solution: row %d contradicts the others, or is zero", row)
	}
	// If b is inconsistent only by rounding error, replace it with A·point.
	if kernel.MaxAbs(s.residual) > affineAccuracy*kernel.MaxAbs(point) {
		floats.Add(scaled, s.residual)
	}
	s.b = scaled
	return nil
}

// computeResidual stores Ax − b in s.residual, and returns its infinity norm.
func (s *Affine) computeResidual(x, b []float64) float64 {
	s.rows.multiply(s.residual, x)
	floats.Sub(s.residual, b)
	return kernel.MaxAbs(s.residual)
}

func (s *Affine) contains(x, b []float64) bool {
	return s.computeResidual(x, b) <= membershipTolerance*kernel.MaxAbs(x)
}

// project moves x onto Ax = b, and returns the number of corrections.
func (s *Affine) project(x, b []float64) (corrections int) {
	size, last := kernel.MaxAbs(x), math.Inf(1)
	floor := zeroTolerance * size
	for ; corrections < maxCorrections; corrections++ {
		residualNorm := s.computeResidual(x, b)
		if residualNorm <= affineAccuracy*size || !(residualNorm < last) {
			break
		}
		s.rows.correct(x, s.residual)
		before := size
		size, last = kernel.MaxAbs(x), residualNorm
		if size < floor && kernel.MaxAbs(b) == 0 {
			clear(x)
			break
		}
		if s.singlePass && before <= maxCancellation*size {
			return corrections + 1
		}
	}
	return corrections
}

// Prox implements [admm.Block].
func (s *Affine) Prox(_ context.Context, x, v []float64, rho float64) error {
	if err := (penalty{scalar: rho}).check("Affine", x, v); err != nil {
		return err
	}
	if s.rows == nil || len(v) != s.size {
		return iterate.Invalid("prox.Affine: v has length %d, but NewAffine was given %d columns", len(v), s.size)
	}
	copy(x, v)
	s.project(x, s.b)
	return nil
}

// Value implements [admm.Valuer].
func (s *Affine) Value(x []float64) float64 {
	if s.rows == nil || len(x) != s.size {
		return math.NaN()
	}
	return indicator(s.contains(x, s.b))
}

// Size implements [admm.Sizer].
func (s *Affine) Size() int { return s.size }
