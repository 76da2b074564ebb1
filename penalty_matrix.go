package admm

import (
	"context"

	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/sparse"
)

// Spring is the quadratic penalty term of a [MatrixBlock]: ½(Ax − v)ᵀK(Ax − v) with the penalty matrix K =
// (I/ρ + C)⁻¹. A quadratic block minimizes it without an inverse, by solving
//
//	[ P    Aᵀ         ] [ x ]   [ −q ]
//	[ A   −(I/ρ + C)  ] [ y ] = [  v ]
//
// A solver passes each block one Spring, in which only ρ ever changes. So a
// factorization is valid while the pointer and ρ are the same.
type Spring struct {
	// A and C must not be changed. C has both triangles, and no entries for a hard constraint.
	A, C *sparse.Matrix

	rows linear
	k    *penaltyMatrix
}

// Rho returns the penalty ρ.
func (s *Spring) Rho() float64 { return s.k.rho }

// Force applies the penalty matrix: it stores K·residual in y, which may be the same slice.
func (s *Spring) Force(y, residual []float64) { s.k.applyPenalty(y, residual) }

// penaltyMatrix is K = (I/ρ + C)⁻¹, which is ρW.
type penaltyMatrix struct {
	c        *sparse.Matrix
	diagonal []float64 // of C
	uniform  bool      // C is a multiple of the identity
	rho      float64
	// For a diagonal C, entry is K's diagonal. Otherwise it is that of I/ρ + C, which factor holds.
	entry  []float64
	factor *ldl.Factor
}

func newPenaltyMatrix(c *sparse.Matrix, threads int) (k *penaltyMatrix, err error) {
	k = &penaltyMatrix{c: c, diagonal: make([]float64, c.Cols), entry: make([]float64, c.Cols), uniform: true}
	upper := ldl.Upper(c, nil, nil, k.diagonal)
	for _, v := range k.diagonal {
		k.uniform = k.uniform && v == k.diagonal[0]
	}
	if upper.Entries() > 0 {
		k.uniform = false
		k.factor, err = ldl.Analyze(context.Background(), upper, ldl.Options{Threads: threads})
	}
	return k, err
}

func (k *penaltyMatrix) setPenalty(ctx context.Context, rho float64) error {
	for i, c := range k.diagonal {
		k.entry[i] = 1/rho + c
		if k.factor == nil {
			k.entry[i] = rho / (1 + rho*c)
		}
	}
	k.rho = rho
	if k.factor == nil {
		return nil
	}
	_, err := k.factor.Factor(ctx, k.entry)
	if err != nil {
		k.rho = 0 // so that the next solve factors again
	}
	return err
}

func (k *penaltyMatrix) applyPenalty(y, residual []float64) {
	if k.factor != nil {
		k.factor.Solve(y, residual)
		return
	}
	y, residual = y[:len(k.entry)], residual[:len(k.entry)]
	for i, entry := range k.entry {
		y[i] = entry * residual[i]
	}
}

// mulCompliance stores Cy in dst.
func (k *penaltyMatrix) mulCompliance(dst, y []float64) {
	if k.factor != nil {
		k.c.MulTransposed(dst, y)
		return
	}
	dst, y = dst[:len(k.diagonal)], y[:len(k.diagonal)]
	for i, c := range k.diagonal {
		dst[i] = c * y[i]
	}
}
