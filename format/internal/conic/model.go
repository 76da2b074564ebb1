package conic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

// An assembly is a model whose matrix is still a list of entries.
type assembly struct {
	qp.Model
	a      sparse.Builder
	chains []Group // power cones that the solver does not take as they are
}

// Finish returns the model and the notes of a file that was read to its end. The rows are
// the declared ones, then a row for each variable in a nonlinear cone, then auxiliary ones.
func (p *Program) Finish() (*qp.Model, []string, error) {
	if err := p.checkSize(); err != nil {
		return nil, nil, err
	}
	m := &assembly{
		Maximize: p.Maximize, Q: make([]float64, p.n),
		Variables: make([]string, 0, p.n), Lower: make([]float64, 0, p.n), Upper: make([]float64, 0, p.n),
		Rows: make([]string, 0, p.m), RowLower: make([]float64, 0, p.m), RowUpper: make([]float64, 0, p.m)}
	for _, g := range p.rows {
		m.addRows(g)
	}
	stored, err := p.fill(m)
	if err != nil {
		return nil, nil, err
	}
	for _, g := range p.variables {
		stored += m.addVariables(g)
	}
	for _, g := range m.chains {
		stored += m.chain(g)
	}
	a, err := m.a.Matrix(len(m.Rows), len(m.Q))
	if err != nil {
		return nil, nil, input.Errorf(p.File, 0, "%v", err)
	}
	if a.Entries() < stored {
		return nil, nil, p.duplicate()
	}
	model := m.Model
	model.A, model.P = a, sparse.Zero(a.Cols, a.Cols)
	return &model, p.Notes(), nil
}

// fill hands the coefficients to m, and returns how many belong to A.
func (p *Program) fill(m *assembly) (stored int, err error) {
	hasConstant := make([]bool, p.m)
	for _, e := range p.entries {
		switch i, j := int(e.row), int(e.variable); {
		case math.IsInf(e.value, 0):
			return 0, input.Errorf(p.File, e.line, "the coefficient is too large")
		case i == Objective && j == Constant:
			m.Constant = e.value
		case i == Objective && m.Q[j] != 0, i != Objective && j == Constant && hasConstant[i]:
			return 0, p.duplicate()
		case i == Objective:
			m.Q[j] = e.value
		case j != Constant:
			m.a.Add(i, j, e.value)
			stored++
		case math.Abs(e.value) >= qp.Infinity:
			return 0, input.Errorf(p.File, e.line, "a constant of %g or more counts as infinite", qp.Infinity)
		default:
			m.RowLower[i], m.RowUpper[i], hasConstant[i] = m.RowLower[i]-e.value, m.RowUpper[i]-e.value, true
		}
	}
	return stored, nil
}

func appendCopies(list []float64, v float64, count int) []float64 {
	list = slices.Grow(list, count)
	for range count {
		list = append(list, v)
	}
	return list
}

// addRows appends the group's rows, with no terms and no constants.
func (m *assembly) addRows(g Group) {
	g.first = len(m.Rows)
	lower, upper, linear := g.getBounds()
	c := qp.Cone{Kind: g.Kind, First: g.first, Size: g.entries()}
	switch {
	case linear:
	case g.Weights == nil:
		m.Cones = append(m.Cones, c)
	case len(g.Weights) == 2 && g.Size == 3:
		c.Alpha = g.Weights[0] / floats.Sum(g.Weights)
		m.Cones = append(m.Cones, c)
	default:
		upper, m.chains = 0, append(m.chains, g)
	}
	m.Rows = g.appendNames(slices.Grow(m.Rows, c.Size))
	m.RowLower, m.RowUpper = appendCopies(m.RowLower, lower, c.Size), appendCopies(m.RowUpper, upper, c.Size)
}

// addVariables appends the group's variables, and the rows that hold them in a nonlinear
// cone. It returns the number of entries that A gains.
func (m *assembly) addVariables(g Group) int {
	lower, upper, linear := g.getBounds()
	if !linear {
		lower = math.Inf(-1)
	}
	m.Variables = g.appendNames(m.Variables)
	m.Lower, m.Upper = appendCopies(m.Lower, lower, g.entries()), appendCopies(m.Upper, upper, g.entries())
	if linear {
		return 0
	}
	shift := len(m.Rows) - g.first
	g.Prefix = "cone." + g.Prefix
	m.addRows(g)
	for i := range g.Size {
		if !g.isMatrix() {
			m.a.Add(shift+g.Entry(i), g.Entry(i), 1)
			continue
		}
		for j := range i + 1 {
			m.a.Add(shift+g.At(i, j), g.At(i, j), Packing(i, j))
		}
	}
	return g.entries()
}
