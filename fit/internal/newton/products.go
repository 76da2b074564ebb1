package newton

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit/internal/design"
	"github.com/admm/admm/fit/internal/inner"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

// mapValue is what the variables map to: the predictions, and the constraints'
// activities. A dual point has the same shape.
type mapValue struct{ rows, constraints []float64 }

func (s *Solver) newMapValue() mapValue {
	return mapValue{make([]float64, s.Design.N*s.Loss.Classes()), make([]float64, s.A.Rows)}
}

func (v mapValue) clone() mapValue {
	return mapValue{slices.Clone(v.rows), slices.Clone(v.constraints)}
}

// class returns one class's part of a vector over rows and classes.
func (s *Solver) class(v []float64, k int32) []float64 { return v[int(k)*s.Design.N:][:s.Design.N] }

// apply stores in dst the predictions and constraint activities for values of variables.
func (s *Solver) apply(dst mapValue, variables []int32, values []float64) {
	clear(dst.rows)
	clear(dst.constraints)
	clear(s.sums)
	for a, v := range variables {
		if values[a] == 0 {
			continue
		}
		at := s.Variables[v]
		s.sums[at.Class] += s.Design.AddTo(s.class(dst.rows, at.Class), int(at.Column), values[a])
		rows, entries := s.A.Column(int(v))
		for k, i := range rows {
			dst.constraints[i] += values[a] * entries[k]
		}
	}
	for k, constant := range s.sums {
		floats.AddConst(constant, s.class(dst.rows, int32(k)))
	}
}

// correlate is the transpose of apply.
func (s *Solver) correlate(dst []float64, variables []int32, u mapValue) {
	for k := range s.sums {
		s.sums[k] = floats.Sum(s.class(u.rows, int32(k)))
	}
	for a, v := range variables {
		at := s.Variables[v]
		dst[a] = s.Design.Dot(int(at.Column), s.class(u.rows, at.Class), s.sums[at.Class]) + s.constraintCorrelation(v, u)
	}
}

func (s *Solver) constraintCorrelation(v int32, u mapValue) float64 {
	sum := 0.0
	rows, entries := s.A.Column(int(v))
	for k, i := range rows {
		sum += entries[k] * u.constraints[i]
	}
	return sum
}

// subtractHessian subtracts from u the Hessian of the smoothed terms times v.
func (s *Solver) subtractHessian(u, v mapValue) {
	for i, root := range s.slope.Root {
		u.rows[i] -= root * root * v.rows[i]
	}
	for i, root := range s.constraints.root {
		u.constraints[i] -= root * root * v.constraints[i]
	}
	if n, coupling := s.Design.N, s.slope.Coupling; coupling != nil {
		for i := range n {
			mean := 0.0
			for at := i; at < len(coupling); at += n {
				mean += coupling[at] * v.rows[at]
			}
			for at := i; at < len(coupling); at += n {
				u.rows[at] += coupling[at] * mean
			}
		}
	}
}

// A sample takes this many neighboring rows at a time, which memory delivers together.
const sampledRun = 4 * kernel.Strip

// curvedRows lists every stride-th row whose factor is not zero.
func (s *Solver) curvedRows(factor []float64, stride int) []int32 {
	s.rows = s.rows[:0]
	for i := range factor {
		// Runs of neighbors share cache lines, and a long period avoids those of sorted data.
		if factor[i] != 0 && (stride == 1 || i/sampledRun%stride == 0) {
			s.rows = append(s.rows, int32(i))
		}
	}
	return s.rows
}

// addHessian adds to h the smoothed terms' Hessian in the given variables, from a
// sample of one row in stride. The first known variables' products among themselves
// are in h already, which only a quadratic loss allows.
func (s *Solver) addHessian(ctx context.Context, h dense.Matrix, variables []int32, known, stride int) error {
	terms := make([]design.Term, len(variables))
	factors := s.slope.Root
	if s.slope.Coupling != nil {
		factors = s.slope.Coupling
	}
	for a, v := range variables {
		terms[a] = design.Term{Column: int(s.Variables[v].Column), Factor: s.class(factors, s.Variables[v].Class)}
	}
	if s.slope.Coupling == nil {
		if err := s.gram.Add(ctx, h, float64(stride), s.Design, terms, s.curvedRows(factors, stride), known); err != nil {
			return err
		}
	} else if err := s.addSoftmaxHessian(ctx, h, variables, terms, stride); err != nil {
		return err
	}
	for a := known; a < len(variables) && known > 0; a++ {
		for b := range known {
			h.Data[b*h.RowStep+a] = h.Data[a*h.RowStep+b]
		}
	}
	return s.addConstraintHessian(ctx, h, variables)
}

func (s *Solver) addSoftmaxHessian(
	ctx context.Context, h dense.Matrix, variables []int32, coupled []design.Term, stride int,
) error {
	rows := s.curvedRows(s.class(s.slope.Root, 0), stride)
	if err := s.gram.Add(ctx, h, -float64(stride), s.Design, coupled, rows, 0); err != nil {
		return err
	}
	for k := range int32(s.Loss.Classes()) {
		var indices []int
		var terms []design.Term
		for a, v := range variables {
			if s.Variables[v].Class == k {
				indices = append(indices, a)
				terms = append(terms, design.Term{Column: coupled[a].Column, Factor: s.class(s.slope.Root, k)})
			}
		}
		block := dense.ByRows(len(terms), len(terms), make([]float64, len(terms)*len(terms)))
		if err := s.gram.Add(ctx, block, float64(stride), s.Design, terms, rows, 0); err != nil {
			return err
		}
		for i, a := range indices {
			for j, b := range indices {
				h.Data[a*h.RowStep+b] += block.At(i, j)
			}
		}
	}
	return nil
}

func (s *Solver) addConstraintHessian(ctx context.Context, h dense.Matrix, variables []int32) error {
	m := s.A.Rows
	if m == 0 {
		return nil
	}
	block := make([]float64, m*len(variables))
	for a, v := range variables {
		s.constraintColumn(block[a*m:][:m], v)
	}
	return s.gram.Workspace.AddGram(ctx, h, 1, dense.ByColumns(m, len(variables), block))
}

// short returns the Hessian in the given variables, of a loss with one class.
func (s *Solver) short(variables []int32) inner.Short {
	n := s.Design.N
	every := make([]int32, n)
	for i := range every {
		every[i] = int32(i)
	}
	return inner.Short{Rows: n + s.A.Rows, Column: func(dst []float64, a int) {
		s.Design.Pack(dst[:n], int(s.Variables[variables[a]].Column), every, s.slope.Root)
		s.constraintColumn(dst[n:], variables[a])
	}}
}

// constraintColumn stores variable v's column of the root of the constraints' Hessian.
func (s *Solver) constraintColumn(dst []float64, v int32) {
	clear(dst)
	rows, entries := s.A.Column(int(v))
	for k, i := range rows {
		dst[i] = entries[k] * s.constraints.root[i]
	}
}

// extendProduct appends the columns that h lacks, to make it the Hessian in the given variables.
func (s *Solver) extendProduct(h *inner.Product, variables []int32) {
	n, z := int32(s.Design.N), &h.Z
	h.Negative = len(s.slope.Root) + s.A.Rows
	z.Rows = h.Negative
	if s.slope.Coupling != nil {
		z.Rows += int(n)
	}
	add := func(i int32, x float64) {
		if x != 0 {
			z.Index, z.Value = append(z.Index, i), append(z.Value, x)
		}
	}
	z.Start = append(z.Start[:min(z.Cols, len(z.Start))], int32(len(z.Index)))
	for _, v := range variables[z.Cols:] {
		at := s.Variables[v]
		s.Design.Visit(int(at.Column), func(i int32, x float64) { add(at.Class*n+i, x*s.slope.Root[at.Class*n+i]) })
		rows, entries := s.A.Column(int(v))
		for k, i := range rows {
			add(int32(len(s.slope.Root))+i, entries[k]*s.constraints.root[i])
		}
		if s.slope.Coupling != nil {
			s.Design.Visit(int(at.Column), func(i int32, x float64) {
				add(int32(h.Negative)+i, x*s.slope.Coupling[at.Class*n+i])
			})
		}
		z.Start = append(z.Start, int32(len(z.Index)))
	}
	z.Cols = len(variables)
}
