// Package export restates a model in the terms that a file format has, for the writers.
package export

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

// Program is a copy of a model, row by row, with nothing left to a default.
type Program struct {
	Name      string
	Maximize  bool
	Constant  float64
	P         *sparse.Matrix
	Variables []Variable
	Rows      []Row
	Cones     []qp.Cone
	// Notes tell how the program has come to differ from the model.
	Notes []string

	named bool // the model came with names
	// auxiliaryCount is the number of trailing variables that a reformulation added to the model.
	auxiliaryCount int
}

// Interval is what variables and rows both have. An absent bound is infinite.
type Interval struct {
	Name         string
	Lower, Upper float64
}

// HasBounds reports which of the bounds are finite.
func (s Interval) HasBounds() (lower, upper bool) {
	return !math.IsInf(s.Lower, 0), !math.IsInf(s.Upper, 0)
}

// Variable is a column of the program.
type Variable struct {
	Interval
	Cost float64
}

// Row is a sum of terms and products between two bounds. In a cone, the entry is the sum less Lower.
type Row struct {
	Interval
	Terms    []Term
	Products []Product
}

// Term is C times variable J. C is not zero.
type Term struct {
	J int
	C float64
}

// Product is C times the variables I and J, with I ≤ J.
type Product struct {
	I, J int
	C    float64
}

// Errorf returns the error for a model that cannot be written.
func Errorf(format string, args ...any) error { return iterate.Invalid(format, args...) }

// New checks the model and copies it. No format has soft rows or bounds.
func New(m *qp.Model) (*Program, error) {
	if m == nil {
		return nil, Errorf("the model is nil")
	}
	n, rows := max(len(m.Q), len(m.Lower), len(m.Upper), len(m.Variables)), max(len(m.RowLower), len(m.RowUpper),
		len(m.Rows))
	if !sparse.IsNil(m.A) {
		rows, n = m.A.Dims()
	} else if !sparse.IsNil(m.P) {
		n, _ = m.P.Dims()
	}
	a, errA := matrix("A", m.A, rows, n)
	p, errP := matrix("P", m.P, n, n)
	bounds, errBounds := intervals("variable", "x", n, m.Variables, m.Lower, m.Upper, m.BoundCompliance)
	rowBounds, errRowBounds := intervals("row", "c", rows, m.Rows, m.RowLower, m.RowUpper, m.RowCompliance)
	err := errors.Join(errA, errP, errBounds, errRowBounds)
	if err == nil {
		p, err = p.Symmetric()
	}
	if err != nil {
		return nil, Errorf("%w", err)
	}
	if m.Q != nil && len(m.Q) != n || slices.ContainsFunc(m.Q, notFinite) || notFinite(m.Constant) {
		return nil, Errorf("the objective needs %d finite costs and a finite constant", n)
	}
	program := &Program{Name: m.Name, Maximize: m.Maximize, Constant: m.Constant, P: p, Variables: make([]Variable, n), named: m.Variables != nil}
	declaredCount, _ := m.Declared()
	program.auxiliaryCount = len(m.Variables) - declaredCount
	for j, bound := range bounds {
		program.Variables[j] = Variable{bound, entry(m.Q, j, 0)}
	}
	program.addRows(rowBounds, a.Transpose())
	return program, program.addCones(m.Cones)
}

func notFinite(v float64) bool { return !kernel.IsFinite(v) }

func entry[T any](list []T, i int, absent T) T {
	if list == nil {
		return absent
	}
	return list[i]
}

func matrix(name string, a mat.Matrix, rows, cols int) (*sparse.Matrix, error) {
	if sparse.IsNil(a) {
		return sparse.Zero(rows, cols), nil
	}
	if r, c := a.Dims(); r != rows || c != cols {
		return nil, fmt.Errorf("%s is %d × %d, and must be %d × %d", name, r, c, rows, cols)
	}
	return sparse.From(a)
}

// intervals gives those without a name the prefix and a number.
func intervals(noun, prefix string, count int, names []string, lower, upper, compliance []float64) ([]Interval, error) {
	if names != nil && len(names) != count || lower != nil && len(lower) != count || upper != nil && len(upper) != count {
		return nil, fmt.Errorf("the names and sides of the %ss must each have the length %d", noun, count)
	}
	list := make([]Interval, count)
	for i := range list {
		s := Interval{entry(names, i, ""), entry(lower, i, -qp.Infinity), entry(upper, i, qp.Infinity)}
		if s.Name == "" {
			s.Name = prefix + strconv.Itoa(i)
		}
		if !(s.Lower < qp.Infinity && s.Upper > -qp.Infinity) {
			return nil, fmt.Errorf("%s %s lies between %v and %v", noun, input.Quote(s.Name), s.Lower, s.Upper)
		}
		if i < len(compliance) && compliance[i] != 0 {
			return nil, fmt.Errorf("%s %s is soft, which no file format can say", noun, input.Quote(s.Name))
		}
		if s.Lower <= -qp.Infinity {
			s.Lower = math.Inf(-1)
		}
		if s.Upper >= qp.Infinity {
			s.Upper = math.Inf(1)
		}
		list[i] = s
	}
	return list, nil
}

// addRows takes each row's terms from a column of the transpose.
func (p *Program) addRows(rowBounds []Interval, transpose *sparse.Matrix) {
	p.Rows = make([]Row, len(rowBounds))
	terms := make([]Term, 0, transpose.Entries())
	for i, interval := range rowBounds {
		index, value := transpose.Column(i)
		for k, j := range index {
			if value[k] != 0 {
				terms = append(terms, Term{int(j), value[k]})
			}
		}
		p.Rows[i], terms = Row{Interval: interval, Terms: slices.Clip(terms)}, terms[len(terms):]
	}
}

func (p *Program) addCones(cones []qp.Cone) error {
	end := 0
	for k, c := range cones {
		if err := c.Validate(); err != nil {
			return Errorf("cone %d: %w", k, err)
		}
		if c.First < end || c.Size > len(p.Rows)-c.First {
			return Errorf("cone %d overlaps the one before it, or passes the last row", k)
		}
		for end = c.First; end < c.First+c.Size; end++ {
			hasLower, hasUpper := p.Rows[end].HasBounds()
			if hasUpper {
				return Errorf("row %s lies in a cone, so it can have no upper side", input.Quote(p.Rows[end].Name))
			}
			if !hasLower {
				p.Rows[end].Lower = 0
			}
		}
	}
	p.Cones = cones
	return nil
}

// CheckConeKinds returns an error for the first cone that is of none of the kinds that the format has.
func (p *Program) CheckConeKinds(format string, kinds ...qp.ConeKind) error {
	for _, c := range p.Cones {
		if !slices.Contains(kinds, c.Kind) {
			return Errorf("%s has no %s cones, and row %s starts one; CBF has every kind",
				format, c.Kind, input.Quote(p.Rows[c.First].Name))
		}
	}
	return nil
}

// CheckLinearObjective returns an error if the objective has a product.
func (p *Program) CheckLinearObjective(format string) error {
	if slices.ContainsFunc(p.P.Value, func(v float64) bool { return v != 0 }) {
		return Errorf("%s has no quadratic objective; MPS and LP do", format)
	}
	return nil
}

// addWarning adds one warning for all of names, unless names is empty.
func (p *Program) addWarning(noun string, names []string, message string) {
	if len(names) == 0 {
		return
	}
	subject := noun + " " + input.Quote(names[0])
	if len(names) > 1 {
		subject += fmt.Sprintf(" and %d more", len(names)-1)
	}
	p.Notes = append(p.Notes, subject+": "+message)
}
