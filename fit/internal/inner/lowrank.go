package inner

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit/internal/penalty"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

const (
	// D is at least this fraction of H's diagonal, which bounds the digits that the identity loses.
	minDiagonal = 1e-9
	// So many columns of Z are held at a time.
	columnsInBlock = 128
)

// Short is H = ZᵀZ for a Z with few rows, which is never stored.
type Short struct {
	Rows int
	// Column stores a variable's column of Z.
	Column func(dst []float64, v int)
}

// LowRank is the solver for a [Short] H, under a smooth penalty with the Hessian D.
// Its zero value is ready. It uses
//
//	(D + ZᵀZ)⁻¹ = D⁻¹ − D⁻¹Zᵀ(I + ZD⁻¹Zᵀ)⁻¹ZD⁻¹
type LowRank struct {
	Workspace dense.Workspace

	cholesky                  dense.Cholesky
	diagonal, descent         []float64 // by variable: D, and minus the gradient
	block, matrix, projection []float64
}

// Minimize is [Sparse.Minimize], by one Newton step. Where rounding prevents that, it leaves θ alone.
func (s *LowRank) Minimize(
	ctx context.Context, h Short, ridge []float64, p *penalty.Penalty, theta, c []float64,
) (bool, error) {
	s.diagonal, s.descent = resized(s.diagonal, len(theta)), resized(s.descent, len(theta))
	for _, u := range p.Units {
		for v := u.From; v < u.To; v++ {
			s.diagonal[v], s.descent[v] = p.Lambda*u.L2+ridge[v], c[v]-p.Lambda*u.L2*theta[v]
		}
	}
	if err := s.factor(ctx, h); errors.Is(err, dense.ErrNotPositiveDefinite) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	s.cholesky.Solve(s.projection, s.projection)
	for v, column := 0, s.block[:h.Rows]; v < len(theta); v++ {
		h.Column(column, v)
		theta[v] += (s.descent[v] - kernel.Dot(column, s.projection)) / s.diagonal[v]
	}
	return true, nil
}

// factor factors I + ZD⁻¹Zᵀ, and stores ZD⁻¹ times the descent in projection.
func (s *LowRank) factor(ctx context.Context, h Short) error {
	m := h.Rows
	s.matrix, s.projection, s.block = resized(s.matrix, m*m), resized(s.projection, m), resized(s.block, columnsInBlock*m)
	clear(s.matrix)
	clear(s.projection)
	matrix := dense.ByRows(m, m, s.matrix)
	for first := 0; first < len(s.descent); first += columnsInBlock {
		count := min(columnsInBlock, len(s.descent)-first)
		for a := range count {
			v, column := first+a, s.block[a*m:][:m]
			h.Column(column, v)
			s.diagonal[v] = max(s.diagonal[v], minDiagonal*kernel.Dot(column, column))
			kernel.Axpy(s.descent[v]/s.diagonal[v], column, s.projection)
			floats.Scale(1/math.Sqrt(s.diagonal[v]), column)
		}
		if err := s.Workspace.AddGram(ctx, matrix, 1, dense.ByRows(count, m, s.block)); err != nil {
			return err
		}
	}
	return s.cholesky.Factor(ctx, &s.Workspace, matrix, 1)
}
