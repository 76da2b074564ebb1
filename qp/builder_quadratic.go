package qp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/sparse"
)

// A product is the term c·x·y of a row.
type product struct {
	row, x, y int
	c         float64
}

// Quadratic adds the term c·x·y to the row, with no factor ½. The row must then have one bound,
// and be convex: xᵀQx + aᵀx ≤ u for a positive semidefinite Q, or xᵀQx ≤ c·t² or xᵀQx ≤ c·u·v
// for other variables whose lower bounds are at least 0, or the negative of these.
//
// The row keeps its index, and the model gains an auxiliary variable and a cone of auxiliary
// rows. See [Model.Declared] and [Model.RowMultipliers].
func (r Row) Quadratic(c float64, x, y Variable) Row {
	switch b := r.builder; {
	case x.builder != b || y.builder != b:
		b.fail("row %q: a term has a variable that this builder did not declare", r.Name())
	case !kernel.IsFinite(c):
		b.fail("row %q: the coefficient of %q * %q is %v", r.Name(), x.Name(), y.Name(), c)
	default:
		b.products = append(b.products, product{r.index, x.index, y.index, c})
	}
	return r
}

// QuadraticRowError is why [Builder.Model] could not state a quadratic row through a cone.
type QuadraticRowError struct {
	Row   Row
	Cause error
}

// Error names the row and the cause.
func (e *QuadraticRowError) Error() string { return fmt.Sprintf("row %q: %v", e.Row.Name(), e.Cause) }

// A quadraticRow is a row with its sign chosen so that it reads xᵀQx + aᵀx ≤ bound.
type quadraticRow struct {
	index       int
	sign, bound float64
	hasLinear   bool
	variables   []int // those of Q's rows and columns
	q           *sparse.Matrix
}

// A lifting is a model that gains auxiliary variables and rows.
type lifting struct {
	*Model
	a sparse.Builder
}

// liftQuadraticRows states each quadratic row through a cone.
func (b *Builder) liftQuadraticRows(m *Model, a *sparse.Matrix) (err error) {
	if len(b.products) == 0 {
		return nil
	}
	l, hasLinear := lifting{Model: m}, make([]bool, a.Rows)
	for j := range a.Cols {
		rows, values := a.Column(j)
		for k, i := range rows {
			l.a.Add(int(i), j, values[k])
			hasLinear[i] = hasLinear[i] || values[k] != 0
		}
	}
	rest := slices.SortedStableFunc(slices.Values(b.products), func(p, q product) int { return p.row - q.row })
	for len(rest) > 0 {
		i, count := rest[0].row, 1
		for count < len(rest) && rest[count].row == i {
			count++
		}
		if err := l.lift(quadraticRow{index: i, hasLinear: hasLinear[i]}, rest[:count]); err != nil {
			return &QuadraticRowError{Row{b, i}, err}
		}
		rest = rest[count:]
	}
	if m.RowCompliance != nil {
		m.RowCompliance = extended(m.RowCompliance, len(m.Rows))
	}
	m.A, err = l.a.Matrix(len(m.Rows), len(m.Q))
	return err
}

func (l *lifting) lift(r quadraticRow, terms []product) error {
	lower, upper := l.RowLower[r.index], l.RowUpper[r.index]
	r.sign, r.bound = 1, upper
	if math.IsInf(upper, 1) {
		r.sign, r.bound = -1, -lower
	}
	if err := r.gather(terms); err != nil {
		return err
	}
	switch {
	case math.IsInf(r.bound, 1) || !slices.ContainsFunc(r.q.Value, func(v float64) bool { return v != 0 }):
		return nil
	case kernel.IsFinite(lower) && kernel.IsFinite(upper):
		return errors.New("a quadratic equation or range is not convex; give it one bound")
	}
	heads, scale := r.takeHeads()
	for _, j := range heads {
		if l.Lower[j] < 0 || l.BoundCompliance != nil && l.BoundCompliance[j] > 0 {
			return fmt.Errorf("it is not convex, since %q may be negative", l.Variables[j])
		}
	}
	if heads != nil && l.RowCompliance != nil && l.RowCompliance[r.index] > 0 {
		return errors.New("it is a second-order cone, which is not convex once it is soft")
	}
	ldl.ZeroRoundoffColumns(r.q)
	if j := ldl.FindInvalidDiagonal(r.q); j >= 0 {
		return fmt.Errorf("%w: the square of %q has the coefficient %g",
			errNotConvex, l.Variables[r.variables[j]], r.sign*r.q.At(j, j)+0)
	}
	root, err := squareRoot(r.q)
	if err != nil {
		return err
	}
	l.addCone(r, heads, scale, root)
	return nil
}

// gather sums the terms into Q.
func (r *quadraticRow) gather(terms []product) (err error) {
	for _, p := range terms {
		r.variables = append(r.variables, p.x, p.y)
	}
	slices.Sort(r.variables)
	r.variables = slices.Compact(r.variables)
	var q sparse.Builder
	for _, p := range terms {
		i, _ := slices.BinarySearch(r.variables, p.x)
		j, _ := slices.BinarySearch(r.variables, p.y)
		q.Add(i, j, r.sign*p.c/2)
		q.Add(j, i, r.sign*p.c/2)
	}
	r.q, err = q.Matrix(len(r.variables), len(r.variables))
	return err
}

// takeHeads recognizes a second-order form. It takes −scale²·t² or −2·scale²·u·v out of Q,
// where those variables are in no other term, and returns them.
func (r *quadraticRow) takeHeads() (heads []int, scale float64) {
	if r.hasLinear || r.bound > 0 {
		return nil, 0
	}
	for j := range r.q.Cols {
		i, own := r.soleEntry(j)
		if own == nil || *own > 0 {
			continue
		}
		if _, mirror := r.soleEntry(i); mirror != nil {
			scale, *own, *mirror = math.Sqrt(-*own), 0, 0
			return slices.Compact([]int{r.variables[j], r.variables[i]}), scale
		}
	}
	return nil, 0
}

// soleEntry returns the nonzero entry of Q's column j, if it has exactly one.
func (r *quadraticRow) soleEntry(j int) (row int, value *float64) {
	rows, values := r.q.Column(j)
	for k := range values {
		if values[k] != 0 && value != nil {
			return 0, nil
		} else if values[k] != 0 {
			row, value = int(rows[k]), &values[k]
		}
	}
	return row, value
}

// addCone puts a new variable τ in place of the row's quadratic terms, with Q = root·rootᵀ.
//
// Without heads, the row has c·τ, and (τ, c/2, rootᵀx) lies in a rotated cone. c makes the
// first two about equal at the row's bound. With heads, the row is τ ≤ bound, and the cone
// holds (scale·head + τ − bound for each head, rootᵀx, √−bound).
func (l *lifting) addCone(r quadraticRow, heads []int, scale float64, root []factorColumn) {
	rowName, tau, c := l.Rows[r.index], len(l.Q), Cone{Kind: Rotated, First: len(l.Rows)}
	l.addVariable(AuxiliaryName(rowName, 0), math.Inf(-1), 0)
	entry := func(constant float64) int {
		l.Rows = append(l.Rows, AuxiliaryName(rowName, c.Size))
		l.RowLower, l.RowUpper = append(l.RowLower, 0-constant), append(l.RowUpper, math.Inf(1))
		c.Size++
		return len(l.Rows) - 1
	}
	size := 1.0
	if heads == nil {
		size = math.Sqrt(cmp.Or(math.Abs(r.bound), 1))
		if r.hasLinear {
			size = max(size, 1)
		}
		l.a.Add(entry(0), tau, 1)
		entry(size / 2)
	}
	l.a.Add(r.index, tau, r.sign*size)
	for _, j := range heads {
		i := entry(-r.bound)
		l.a.Add(i, j, scale)
		l.a.Add(i, tau, 1)
	}
	if len(heads) == 1 {
		c.Kind = SecondOrder
	}
	for _, column := range root {
		i := entry(0)
		for k, j := range column.index {
			l.a.Add(i, r.variables[j], column.value[k])
		}
	}
	if heads != nil && r.bound < 0 {
		entry(math.Sqrt(-r.bound))
	}
	l.Cones = append(l.Cones, c)
}
