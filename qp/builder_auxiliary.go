package qp

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/admm/admm/sparse"
)

const auxiliaryMark = " (auxiliary "

// AuxiliaryName returns "owner (auxiliary k)". That is the name of a variable or a row that
// was added to state the row called owner through cones, or its penalty. Those come last in a model.
func AuxiliaryName(owner string, k int) string {
	return owner + auxiliaryMark + strconv.Itoa(k) + ")"
}

// addVariable appends an auxiliary variable with no upper bound. A is left to the caller.
func (m *Model) addVariable(name string, lower, cost float64) {
	m.Variables, m.Q = append(m.Variables, name), append(m.Q, cost)
	m.Lower, m.Upper = append(m.Lower, lower), append(m.Upper, math.Inf(1))
	if m.BoundCompliance != nil {
		m.BoundCompliance = append(m.BoundCompliance, 0)
	}
}

// A reformulation records how many variables and rows the [Builder] appended to the declared ones.
type reformulation struct{ variables, rows nameCount }

// A nameCount describes a list of total names, of which the first declared are not auxiliary.
type nameCount struct{ declared, total int }

// recordReformulation records that all but the first variableCount variables and rowCount rows are auxiliary.
func (m *Model) recordReformulation(variableCount, rowCount int) {
	variables, rows := m.Declared()
	isPlain := variableCount == len(m.Variables) && rowCount == len(m.Rows)
	if isPlain && variables == variableCount && rows == rowCount {
		return // the model stays equal to the same one written as a literal
	}
	m.reformulation = reformulation{nameCount{variableCount, len(m.Variables)}, nameCount{rowCount, len(m.Rows)}}
}

// Declared returns how many of the model's named variables and rows precede the auxiliary ones.
// A [Builder] records these counts, so its names may contain any text. In a model that was assembled
// or resized by other code, the auxiliary ones are the trailing names that [AuxiliaryName] returns.
func (m *Model) Declared() (variables, rows int) {
	return m.reformulation.variables.countDeclared(m.Variables), m.reformulation.rows.countDeclared(m.Rows)
}

func (c nameCount) countDeclared(names []string) int {
	count := len(names)
	if count == c.total {
		return c.declared
	}
	for count > 0 && isAuxiliaryName(names[count-1]) {
		count--
	}
	return count
}

// isAuxiliaryName reports whether name is a result of [AuxiliaryName].
func isAuxiliaryName(name string) bool {
	owner, suffix, found := strings.CutLast(name, auxiliaryMark)
	if !found {
		return false
	}
	k, err := strconv.Atoi(strings.TrimSuffix(suffix, ")"))
	return err == nil && name == AuxiliaryName(owner, k)
}

// RowMultipliers returns the multipliers of the declared rows, given a solution's X and Y.
// They are Y's own, but for a quadratic row of a second-order form. The solver holds xᵀQx ≤ t²
// as √(xᵀQx) ≤ t, whose multiplier is 2t times as large. At t = 0 the quadratic form may have
// none, and the entry is then huge or infinite.
func (m *Model) RowMultipliers(x, y []float64) []float64 {
	_, rows := m.Declared()
	own := slices.Clone(y[:min(rows, len(y))])
	if rows == len(m.Rows) || len(x) != len(m.Variables) || len(y) != len(m.Rows) {
		return own
	}
	var activity []float64
	m.eachStandIn(func(a *sparse.Matrix, row int, entries []int32) {
		if m.RowLower[row] == m.RowUpper[row] || own[row] == 0 {
			return
		}
		if activity == nil {
			activity = make([]float64, a.Rows)
			a.Transpose().MulTransposed(activity, x)
		}
		heads := 0.0
		for _, i := range entries {
			heads += activity[i] - m.RowLower[i]
		}
		own[row] /= 2 * max(heads, 0)
	})
	return own
}

// ConicRows reports for each named row whether it lies in a cone, or stands for one that is
// stated through auxiliary rows. Such a row cannot be soft.
func (m *Model) ConicRows() []bool {
	conic := make([]bool, len(m.Rows))
	for _, c := range m.Cones {
		for i := max(c.First, 0); i < min(c.First+c.Size, len(conic)); i++ {
			conic[i] = true
		}
	}
	m.eachStandIn(func(_ *sparse.Matrix, row int, _ []int32) { conic[row] = true })
	return conic
}

// eachStandIn visits the declared rows that an auxiliary variable ties to a cone, with the
// cone's entries that have that variable. It passes over convex quadratic rows,
// whose variable is only in the first entry of a rotated cone.
func (m *Model) eachStandIn(visit func(a *sparse.Matrix, row int, entries []int32)) {
	variables, rows := m.Declared()
	a, ok := m.A.(*sparse.Matrix)
	if !ok || a == nil || a.Rows != len(m.Rows) || min(len(m.RowLower), len(m.RowUpper)) != a.Rows {
		return
	}
	for j := variables; j < min(a.Cols, len(m.Variables)); j++ {
		index, _ := a.Column(j)
		if len(index) < 2 || int(index[0]) >= rows {
			continue
		}
		k, first := slices.BinarySearchFunc(m.Cones, int(index[1]), func(c Cone, i int) int { return c.First - i })
		if !first || m.Cones[k].Kind != Rotated || len(index) > 2 {
			visit(a, int(index[0]), index[1:])
		}
	}
}
