package conic

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/qp"
)

// chain states the power cone Π sᵢ^αᵢ ≥ ‖(s_k, s_k+1, ...)‖, of k weights, through cones of
// three entries. Each of its rows becomes an equation with an auxiliary copy, and so keeps its
// multiplier. The dual cone is the same with sᵢ/αᵢ in the product. It returns the number of
// entries that A gains.
func (m *assembly) chain(g Group) (stored int) {
	baseName, variables, rows := m.Rows[g.first], len(m.Q), len(m.Rows)
	variable := func() int {
		m.Variables = append(m.Variables, qp.AuxiliaryName(baseName, len(m.Q)-variables))
		m.Q, m.Lower, m.Upper = append(m.Q, 0), append(m.Lower, math.Inf(-1)), append(m.Upper, math.Inf(1))
		return len(m.Q) - 1
	}
	cone := func(kind qp.ConeKind, alpha float64, members ...int) {
		m.Cones = append(m.Cones, qp.Cone{Kind: kind, First: len(m.Rows), Size: len(members), Alpha: alpha})
		for _, j := range members {
			m.a.Add(len(m.Rows), j, 1)
			m.Rows = append(m.Rows, qp.AuxiliaryName(baseName, len(m.Rows)-rows))
			m.RowLower, m.RowUpper = append(m.RowLower, 0), append(m.RowUpper, math.Inf(1))
		}
	}
	copies, total := make([]int, g.Size), floats.Sum(g.Weights)
	for i := range copies {
		scale := 1.0
		if g.Kind == qp.DualPower && i < len(g.Weights) {
			scale = g.Weights[i] / total
		}
		copies[i] = variable()
		m.a.Add(g.Entry(i), copies[i], -scale)
	}
	// mean is at most the weighted geometric mean of the entries so far.
	mean, weight := copies[0], g.Weights[0]
	for i, w := range g.Weights[1:] {
		next := variable()
		cone(qp.Power, weight/(weight+w), mean, copies[i+1], next)
		mean, weight = next, weight+w
	}
	cone(qp.SecondOrder, 0, append([]int{mean}, copies[len(g.Weights):]...)...)
	return g.Size + len(m.Rows) - rows
}
