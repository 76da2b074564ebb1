package qp

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// Penalty lets the row violate its bounds by v at the cost weight·v. The penalty is exact: while the
// weight exceeds the size of the hard row's multiplier, the row is not violated at all. With
// [Row.Soft] too, the cost is quadratic until the multiplier reaches the weight, and then linear.
//
// The model gains an auxiliary variable, v, for each bound that is finite when the model is built.
func (r Row) Penalty(weight float64) Row {
	if !(weight > 0 && kernel.IsFinite(weight)) {
		return r.checked(fmt.Errorf("the penalty is %v, but must be finite and above 0", weight))
	}
	if r.builder.penalties == nil {
		r.builder.penalties = map[int]float64{}
	}
	r.builder.penalties[r.index] = weight
	return r
}

// Penalty is [Row.Penalty] for the variable's bounds. It declares the row "name (bounds)". In the
// model that row holds the bounds, their compliance and their multiplier, and the variable is free.
func (x Variable) Penalty(weight float64) Variable {
	b := x.builder
	if b.boundRows == nil {
		b.boundRows = map[int]Row{}
	}
	if _, found := b.boundRows[x.index]; !found {
		b.boundRows[x.index] = b.Row(x.Name()+" (bounds)").Add(1, x)
	}
	b.boundRows[x.index].Penalty(weight)
	return x
}

// moveBounds hands the bounds that have a penalty to their rows.
func (b *Builder) moveBounds(m *Model) {
	for j, r := range b.boundRows {
		m.RowLower[r.index], m.Lower[j] = m.Lower[j], math.Inf(-1)
		m.RowUpper[r.index], m.Upper[j] = m.Upper[j], math.Inf(1)
		if m.BoundCompliance != nil {
			m.RowCompliance = extended(m.RowCompliance, len(m.Rows))
			m.RowCompliance[r.index], m.BoundCompliance[j] = m.BoundCompliance[j], 0
		}
	}
}

// addSlacks makes each row with a penalty lower ≤ row + under − over ≤ upper, with under, over ≥ 0.
func (b *Builder) addSlacks(m *Model, a *sparse.Matrix) {
	for _, i := range slices.Sorted(maps.Keys(b.penalties)) {
		cost := b.penalties[i]
		if b.maximize {
			cost = -cost
		}
		for k, bound := range [...]struct{ value, sign float64 }{{m.RowLower[i], 1}, {m.RowUpper[i], -1}} {
			if !kernel.IsFinite(bound.value) {
				continue
			}
			m.addVariable(AuxiliaryName(m.Rows[i], k+1), 0, cost) // the name with 0 is a quadratic row's
			a.Index, a.Value = append(a.Index, int32(i)), append(a.Value, bound.sign)
			a.Start, a.Cols = append(a.Start, int32(len(a.Index))), a.Cols+1
		}
	}
}
