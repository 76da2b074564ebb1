// Package scale equilibrates a problem, so that one regularization and one
// starting penalty suit all its rows and columns.
package scale

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/sparse"
)

const (
	// Ruiz's iteration stops once every row's largest entry is within ruizSpread of
	// 1. Each pass halves the distance on a logarithmic scale.
	ruizPasses, ruizSpread = 10, 4
	// A quadratic objective of this size puts the first interior point nearer to its minimizer than to the bounds.
	quadraticCostFactor = 3
)

// Scaling relates a problem to its scaled copy. The copy's constraint i is factor[i] times the source's, its
// variable j is factor[j] times the source's, and its objective is cost times the source's. The rows of an
// exponential cone are then sheared, so that the map is an automorphism.
type Scaling struct {
	Problem *form.Problem
	Source  *form.Problem
	size    []float64
	factor  []float64
	cost    float64
	shears  []form.RowOperation
	isExact bool // all factors are powers of two
}

// New scales p by its sizes, and leaves it unchanged.
func New(p *form.Problem) *Scaling { return newScaling(p, p.Size, false) }

// NewExact is [New] with factors that are powers of two, so that the scaled data have no rounding error. It is for
// a translated problem, whose cones get sizes of their own.
func NewExact(ctx context.Context, p *form.Problem) *Scaling {
	if p.Cones == nil {
		return newScaling(p, p.Size, true)
	}
	estimated := *p
	form.Allocate(p.N+p.M, &estimated.Size, &estimated.Unit, &estimated.CostUnit)
	if !new(Estimator).Update(ctx, &estimated, true) {
		estimated.Size = p.Size
	}
	return newScaling(p, estimated.Size, true)
}

func newScaling(p *form.Problem, size []float64, isExact bool) *Scaling {
	s := &Scaling{Problem: form.New(p.N, p.M), Source: p, size: size, factor: make([]float64, p.N+p.M), isExact: isExact}
	s.Problem.P, s.Problem.A, s.Problem.At = copyPattern(p.P), copyPattern(p.A), copyPattern(p.At)
	s.Problem.Cones = p.Cones
	s.Equilibrate()
	return s
}

func copyPattern(m *sparse.Matrix) *sparse.Matrix {
	copied := *m
	copied.Value = make([]float64, m.Entries())
	return &copied
}

// Equilibrate chooses the factors for the source's present values, and scales all its data.
func (s *Scaling) Equilibrate() {
	p, t := s.Source, s.Problem
	// Until the matrices are scaled, factor holds the multipliers of K's rows and columns.
	d := s.factor
	for i, size := range s.size {
		d[i] = size
		if i >= p.N {
			d[i] = 1 / size
		}
	}
	scaleMatrix(t.P, p.P, d[:p.N], d[:p.N])
	floats.MulTo(t.Q, p.Q, d[:p.N])
	s.cost = balancedCost(t)
	largest := t.Unit // free until ScaleVectors
	for range ruizPasses {
		if s.ruizPass(largest) {
			break
		}
	}
	if s.isExact {
		roundFactors(d, p.Cones)
	}
	scaleMatrix(t.P, p.P, d[:p.N], d[:p.N])
	floats.MulTo(t.Q, p.Q, d[:p.N])
	s.cost = balancedCost(t)
	if p.Cones == nil && p.P.Entries() > 0 {
		s.cost *= quadraticCostFactor
	}
	s.cost = s.round(s.cost)
	floats.Scale(s.cost, t.P.Value)
	s.scaleRows()
	for j := range p.N {
		d[j] = 1 / d[j]
	}
	s.ScaleVectors()
}

// scaleRows sets the shears and the scaled A.
func (s *Scaling) scaleRows() {
	p, t, d := s.Source, s.Problem, s.factor
	s.shears = s.shears[:0]
	for _, c := range p.Cones {
		if c.IsExponential() {
			source, target := c.ShearEntries()
			matrix := [2][2]float64{{1, 0}, {-c.ComputeShear(c.Of(d)), 1}}
			s.shears = append(s.shears,
				form.RowOperation{First: c.First + source, Second: c.First + target, Matrix: matrix})
		}
	}
	if len(s.shears) == 0 {
		scaleMatrix(t.A, p.A, d[p.N:], d[:p.N])
		scaleMatrix(t.At, p.At, d[:p.N], d[p.N:])
		return
	}
	t.At = copyPattern(p.At)
	scaleMatrix(t.At, p.At, d[:p.N], d[p.N:])
	t.At = form.ApplyRowOperations(t.At, s.shears)
	t.A = t.At.Transpose()
}

// ruizPass divides each row and column of K by the root of its largest entry.
func (s *Scaling) ruizPass(largest []float64) (hasConverged bool) {
	p, d := s.Source, s.factor
	rowFactor, rowLargest := d[p.N:], largest[p.N:]
	clear(rowLargest)
	for j, dj := range d[:p.N] {
		column := 0.0
		index, value := p.P.Column(j)
		for k, i := range index {
			if v := math.Abs(value[k]) * d[i]; v > column {
				column = v
			}
		}
		column *= s.cost * dj
		index, value = p.A.Column(j)
		for k, i := range index {
			v := math.Abs(value[k]) * rowFactor[i] * dj
			column, rowLargest[i] = larger(column, v), larger(rowLargest[i], v)
		}
		largest[j] = column
	}
	for _, c := range p.Cones { // a cone keeps its shape only under one factor
		rows := c.Of(largest)
		maxEntry := slices.Max(rows)
		for k := range rows {
			rows[k] = maxEntry
		}
	}
	hasConverged = true
	for i, v := range largest {
		if v > 0 {
			d[i] /= math.Sqrt(v)
			hasConverged = hasConverged && v < ruizSpread && v*ruizSpread > 1
		}
	}
	return hasConverged
}

// larger is max for numbers that are not negative, as one integer comparison without a branch.
func larger(a, b float64) float64 {
	return math.Float64frombits(max(math.Float64bits(a), math.Float64bits(b)))
}

func scaleMatrix(dst, src *sparse.Matrix, row, column []float64) {
	for j, factor := range column {
		index, value := src.Column(j)
		scaled := dst.Value[src.Start[j]:][:len(index)]
		for k, i := range index {
			scaled[k] = value[k] * (row[i] * factor)
		}
	}
}

// typical returns the mean size of the entries that are finite and not zero, or 0.
func typical(v []float64) float64 {
	sum, count := 0.0, 0.0
	for _, x := range v {
		if x != 0 && kernel.IsFinite(x) {
			sum, count = sum+math.Abs(x), count+1
		}
	}
	return sum / max(count, 1)
}

// balancedCost returns the factor of p's objective that brings it to unit size.
func balancedCost(p *form.Problem) float64 {
	size := max(typical(p.Q), typical(p.P.Value))
	if size == 0 {
		return 1
	}
	return 1 / size
}

// ScaleVectors scales the source's present vectors with the factors as they are.
func (s *Scaling) ScaleVectors() {
	p, t := s.Source, s.Problem
	for i, f := range s.factor {
		t.Lower[i], t.Upper[i] = f*p.Lower[i], f*p.Upper[i]
		t.Size[i], t.Unit[i] = f*p.Size[i], f*p.Unit[i]
		multiplierFactor := s.cost / f
		t.CostUnit[i] = multiplierFactor * p.CostUnit[i]
		t.Compliance[i] = 0
		if c := p.Compliance[i]; c != 0 {
			t.Compliance[i] = c * f / multiplierFactor
		}
		if i < p.N {
			t.Q[i] = multiplierFactor * p.Q[i]
		}
	}
	for _, shear := range s.shears {
		shear.Apply(t.Lower)
		shear.Apply(t.Upper)
	}
	t.Constant, t.ObjectiveSize, t.ObjectiveUnit = s.cost*p.Constant, s.cost*p.ObjectiveSize, s.cost*p.ObjectiveUnit
}

// Scale turns the source's point into the scaled problem's, in place.
func (s *Scaling) Scale(pt form.Point) {
	for j := range pt.X {
		pt.X[j] *= s.factor[j]
	}
	for i := range pt.Y {
		pt.Y[i] *= s.cost / s.factor[i]
	}
	for _, shear := range s.shears {
		shear.ApplyInverseTransposed(pt.Y)
	}
}

// Unscale stores in dst the source's point for the scaled problem's. Either part of src may be nil.
func (s *Scaling) Unscale(dst, src form.Point) {
	for j, x := range src.X {
		dst.X[j] = x / s.factor[j]
	}
	if src.Y == nil {
		return
	}
	copy(dst.Y, src.Y)
	for _, shear := range s.shears {
		shear.ApplyTransposed(dst.Y)
	}
	for i, y := range dst.Y {
		dst.Y[i] = y * s.factor[i] / s.cost
	}
}

// Objective returns the source's objective for the scaled problem's.
func (s *Scaling) Objective(v float64) float64 { return v / s.cost }
