package distributed

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit/internal/inner"
	"github.com/admm/admm/fit/internal/penalty"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

const (
	// The consensus step costs no round, so it is solved to nearly the last digit.
	modelAccuracy, modelFeasibility = 1e-9, 1e-13
	// The constraints' ρ is this multiple of the curvature, for the dense solver and for sweeps.
	densePenaltyRatio, sweepPenaltyRatio = 1e3, 3
	maxMultiplierSteps                   = 200
)

// model is the consensus step: it minimizes ½(θ − θ₀)ᵀH(θ − θ₀) − cᵀ(θ − θ₀) plus the
// penalty. Each linear constraint becomes Aθ − w = 0, with a bounded variable w, and
// the method of multipliers enforces that.
type model struct {
	dual   []float64 // the constraints' multipliers, with the sign of c
	dense  inner.Dense
	sparse inner.Sparse
}

// extension is a model's variables with the w, and the constraints [A −I] on them.
type extension struct {
	penalty penalty.Penalty
	rows    *sparse.Matrix
	theta   []float64
}

func (s *Solver) extend(p *penalty.Penalty, variables []int32, theta []float64) extension {
	m := s.A.Rows
	e := extension{
		penalty: *p, rows: &sparse.Matrix{Rows: m, Cols: len(theta) + m, Start: []int32{0}}, theta: slices.Clone(theta),
	}
	activity := make([]float64, m)
	for a := range theta {
		v := a
		if variables != nil {
			v = int(variables[a])
		}
		rows, values := s.A.Column(v)
		for k, i := range rows {
			activity[i] += values[k] * theta[a]
		}
		e.rows.Index, e.rows.Value = append(e.rows.Index, rows...), append(e.rows.Value, values...)
		e.rows.Start = append(e.rows.Start, int32(len(e.rows.Index)))
	}
	e.penalty.Units, e.penalty.Lower, e.penalty.Upper = slices.Clip(p.Units), slices.Clip(p.Lower), slices.Clip(p.Upper)
	for i := range int32(m) {
		e.penalty.Add(&penalty.Penalty{Lower: s.Lower, Upper: s.Upper}, penalty.Unit{From: i, To: i + 1})
		e.theta = append(e.theta, min(max(activity[i], s.Lower[i]), s.Upper[i]))
		e.rows.Index, e.rows.Value = append(e.rows.Index, i), append(e.rows.Value, -1)
		e.rows.Start = append(e.rows.Start, int32(len(e.rows.Index)))
	}
	return e
}

// computeResidual returns Aθ − w.
func (e *extension) computeResidual() []float64 {
	residual := make([]float64, e.rows.Rows)
	e.rows.DoNonZero(func(i, a int, v float64) { residual[i] += v * e.theta[a] })
	return residual
}

// enforce alternates solve with the multiplier step. addGradient adds the model's negative gradient to descent.
func (m *model) enforce(
	s *Solver, e *extension, rho float64, addGradient func(descent []float64), solve func(descent []float64) error,
) error {
	descent := make([]float64, len(e.theta))
	for range maxMultiplierSteps {
		e.rows.MulTransposed(descent, floats.AddScaledTo(make([]float64, len(m.dual)), m.dual, -rho, e.computeResidual()))
		addGradient(descent)
		if err := solve(descent); err != nil {
			return err
		}
		residual := e.computeResidual()
		floats.AddScaled(m.dual, -rho, residual)
		if kernel.MaxAbs(residual) <= modelFeasibility*kernel.MaxAbs(e.theta) {
			break
		}
	}
	for i, w := range e.theta[len(e.theta)-len(m.dual):] {
		if m.dual[i] > 0 && w != s.Lower[i] || m.dual[i] < 0 && w != s.Upper[i] {
			m.dual[i] = 0
		}
	}
	return nil
}

// minimizeFull returns the minimizer in the given variables, for H in a triangle, plus a ridge.
func (m *model) minimizeFull(
	ctx context.Context, s *Solver, p *penalty.Penalty, variables []int32, lower, ridge, theta, c []float64,
) ([]float64, error) {
	e, k := s.extend(p, variables, theta), len(theta)
	n, rho := len(e.theta), densePenaltyRatio*s.curvature
	own := make([]float64, n*n)
	for a := range k {
		for b, h := range lower[triangle(a):][:a+1] {
			own[a*n+b], own[b*n+a] = h, h
		}
		own[a*n+a] += ridge[a]
	}
	h := own
	if n > k {
		block := make([]float64, (n-k)*n)
		e.rows.DoNonZero(func(i, a int, v float64) { block[i*n+a] = v })
		h = slices.Clone(own)
		if err := m.dense.Workspace.AddGram(ctx, dense.ByRows(n, n, h), rho, dense.ByRows(n-k, n, block)); err != nil {
			return nil, err
		}
	}
	err := m.enforce(s, &e, rho, func(descent []float64) {
		floats.Add(descent[:k], c)
		for a, x := range theta {
			if x != e.theta[a] {
				kernel.Axpy(x-e.theta[a], own[a*n:][:k], descent[:k])
			}
		}
	}, func(descent []float64) error {
		return m.dense.Minimize(ctx, dense.ByRows(n, n, h), make([]float64, n), &e.penalty, e.theta, descent,
			modelAccuracy)
	})
	return e.theta[:k], err
}

// minimizeDiagonal returns the minimizer in all variables, for a diagonal H.
func (m *model) minimizeDiagonal(ctx context.Context, s *Solver, diagonal, theta, c []float64) ([]float64, error) {
	e, k := s.extend(s.Penalty, nil, theta), len(theta)
	rho := sweepPenaltyRatio * floats.Sum(diagonal) / float64(k)
	h := inner.Product{Z: *e.rows.Clone(), Negative: e.rows.Rows}
	floats.Scale(math.Sqrt(rho), h.Z.Value)
	ridge := append(slices.Clone(diagonal), make([]float64, len(e.theta)-k)...)
	err := m.enforce(s, &e, rho, func(descent []float64) {
		for v, x := range theta {
			descent[v] += c[v] - diagonal[v]*(e.theta[v]-x)
		}
	}, func(descent []float64) error {
		_, err := m.sparse.Minimize(ctx, &h, ridge, &e.penalty, e.theta, descent, modelAccuracy)
		return err
	})
	return e.theta[:k], err
}
