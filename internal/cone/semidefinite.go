package cone

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/dense"
)

// spectral projects onto semidefinite cones.
type spectral struct {
	work   dense.Workspace
	eigen  dense.Eigen
	matrix []float64
}

// project takes the matrix S of order n to Σλvvᵀ over its positive eigenvalues or, if the
// negative ones are fewer, to S − Σλvvᵀ over those.
func (p *spectral) project(ctx context.Context, n int, s []float64) error {
	switch n {
	case 1:
		s[0] = max(s[0], 0)
		return nil
	case 2: // a rotated cone, in another order
		s[1], s[2] = s[2], s[1]
		projectRotated(s)
		s[1], s[2] = s[2], s[1]
		return nil
	}
	p.matrix = slices.Grow(p.matrix[:0], n*n)[:n*n]
	for i := range n {
		row := s[i*(i+1)/2:][:i+1]
		floats.ScaleTo(p.matrix[i*n:][:i], 1/math.Sqrt2, row[:i])
		p.matrix[i*n+i] = row[i]
	}
	matrix := dense.ByRows(n, n, p.matrix)
	negated, err := p.eigen.DecomposeSmallerSide(ctx, &p.work, matrix)
	if err != nil {
		return err
	}
	if !negated {
		clear(s)
	}
	if len(p.eigen.Values) == 0 {
		return nil
	}
	for j, value := range p.eigen.Values {
		floats.Scale(math.Sqrt(value), p.eigen.Vectors.Column(j))
	}
	clear(p.matrix)
	if err := p.work.AddGram(ctx, matrix, 1, p.eigen.Vectors.T()); err != nil {
		return err
	}
	for i := range n {
		row := s[i*(i+1)/2:][:i+1]
		floats.AddScaled(row[:i], math.Sqrt2, p.matrix[i*n:][:i])
		row[i] += p.matrix[i*n+i]
	}
	return nil
}
