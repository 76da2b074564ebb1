package newton

import (
	"context"

	"github.com/admm/admm/fit/internal/design"
	"github.com/admm/admm/fit/internal/loss"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/sparse"
)

// Rows is a loss with its derivatives, for a solver that stands elsewhere. Its
// variables are all the design's columns for each class in turn.
type Rows struct{ solver *Solver }

// NewRows returns the loss of the design's rows.
func NewRows(d *design.Design, l loss.Loss, threads int) *Rows {
	s := &Solver{Design: d, Loss: l, slope: loss.NewDerivatives(d.N, l.Classes()), sums: make([]float64, l.Classes())}
	for class := range int32(l.Classes()) {
		for column := range int32(len(d.Columns)) {
			s.all, s.Variables = append(s.all, int32(len(s.all))), append(s.Variables, Variable{column, class})
		}
	}
	s.A, s.gram.Workspace.Threads = sparse.Zero(0, len(s.all)), threads
	return &Rows{s}
}

// Predict stores the predictions under θ in f.
func (r *Rows) Predict(f, theta []float64) { r.solver.apply(mapValue{rows: f}, r.solver.all, theta) }

// Differentiate returns the smoothed loss and its slope at the predictions f, and stores minus its gradient in c.
func (r *Rows) Differentiate(c, f []float64) (float64, *loss.Derivatives) {
	s := r.solver
	smoothed := s.Loss.Smoothed(s.slope, f)
	s.correlate(c, s.all, s.dualPoint())
	return smoothed, s.slope
}

// Shift moves the last slope as the step v in the predictions would, to first order, and stores minus its gradient in c.
func (r *Rows) Shift(c, v []float64) {
	r.solver.subtractHessian(r.solver.dualPoint(), mapValue{rows: v})
	r.solver.correlate(c, r.solver.all, r.solver.dualPoint())
}

// Hessian returns the lower triangle, row by row, of the last slope's Hessian in the given variables.
func (r *Rows) Hessian(ctx context.Context, variables []int32) ([]float64, error) {
	k := len(variables)
	full := make([]float64, k*k)
	err := r.solver.addHessian(ctx, dense.ByRows(k, k, full), variables, 0, 1)
	packed := full[:0]
	for a := range k {
		packed = append(packed, full[a*k:][:a+1]...)
	}
	return packed, err
}

// Diagonal returns that Hessian's diagonal.
func (r *Rows) Diagonal() []float64 {
	s := r.solver
	diagonal := make([]float64, len(s.all))
	for v, at := range s.Variables {
		first := at.Class * int32(s.Design.N)
		s.Design.Visit(int(at.Column), func(i int32, x float64) {
			curvature := s.slope.Root[first+i] * s.slope.Root[first+i]
			if s.slope.Coupling != nil {
				curvature -= s.slope.Coupling[first+i] * s.slope.Coupling[first+i]
			}
			diagonal[v] += curvature * x * x
		})
	}
	return diagonal
}
