package conic

import (
	"context"
	"slices"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/qp/internal/extended"
	"github.com/admm/admm/qp/internal/kkt"
)

// Without a strictly feasible point, the condition number of K grows as 1/μ³, and float64 loses the Newton step
// while the iterate itself still has digits to spare. This file continues such a run in extended precision.

// saveCheckpoint keeps the iterate, unless an inaccurate factorization has preceded it.
func (m *Method) saveCheckpoint() {
	if !m.isDegraded {
		m.checkpoint.all = append(m.checkpoint.all[:0], m.at.all...)
		m.checkpoint.kappa = m.at.kappa
	}
}

// EstimateExtendedWork returns about the nanoseconds of one step of [Method.ResumeExtended].
func (m *Method) EstimateExtendedWork() float64 {
	const productsPerStep = 10
	operations := 0.0
	for _, c := range m.cones {
		if c.matrix == nil {
			continue
		}
		order := float64(c.matrix.n)
		operations += productsPerStep * order * order * order
		for _, coefficient := range c.matrix.matrices {
			operations += order*order*float64(len(coefficient.rows)) + float64(len(c.matrix.entries))
		}
	}
	return m.system.EstimateExtendedWork() + kkt.ExtendedOperationWork*operations
}

// ResumeExtended continues the last run from its last accurate step, with the linear algebra in extended precision.
func (m *Method) ResumeExtended(ctx context.Context, driver *iterate.Driver) (iterate.Status, error) {
	m.extended = kkt.NewExtended(m.system)
	m.solver, m.workspace.isExtended = m.extended, true
	defer func() { m.solver, m.extended, m.workspace.isExtended = m.system, nil, false }()
	copy(m.at.all, m.checkpoint.all)
	m.at.kappa = m.checkpoint.kappa
	m.farkas, m.wasShortStep, m.stall = m.farkas[:0], false, iterate.StallDetector{}
	m.residual.IsCompensated, m.system.Shift = true, m.strategy.shift
	m.stuck = !m.scale(ctx)
	if m.stuck {
		return iterate.NumericalError, nil
	}
	m.computeResiduals()
	return driver.RunLoop(ctx, m)
}

// sandwichExtended is [semidefinite.sandwich] in extended precision, for V = unpack(v) + ΣxⱼAⱼ. x may be nil.
func (k *semidefinite) sandwichExtended(left, v []float64, x []extended.Float) []float64 {
	n, workspace := k.n, k.workspace
	workspace.extendedBuffer = slices.Grow(workspace.extendedBuffer[:0], 2*n*n)[:2*n*n]
	middle, half := workspace.extendedBuffer[:n*n], workspace.extendedBuffer[n*n:] // V and (V·S⁻¹)ᵀ
	result := k.unpack(workspace.first, v)
	for at, value := range result {
		middle[at] = extended.Float{High: value}
	}
	if x != nil {
		for _, e := range k.entries {
			lower, upper := int(e.i)*n+int(e.j), int(e.j)*n+int(e.i)
			middle[lower] = middle[lower].AddScaled(e.half, x[e.variable])
			middle[upper] = middle[upper].AddScaled(e.half, x[e.variable])
		}
	}
	for j := range n {
		for i := range n {
			half[j*n+i] = extended.DotMixed(k.inverse[j*n:][:n], middle[i*n:][:n])
		}
	}
	for i := range n {
		for j := range n {
			result[i*n+j] = extended.DotMixed(left[i*n:][:n], half[j*n:][:n]).Round()
		}
	}
	return result
}

// addSchurExtended is [semidefinite.addSchur] in extended precision.
func (k *semidefinite) addSchurExtended(ctx context.Context, system *kkt.Extended) {
	n := k.n
	left, right := make([]float64, n*n), make([]extended.Float, n*n)
	product, position := make([]extended.Float, n*n), make([]int, n)
	for at, m := range k.matrices {
		if ctx.Err() != nil {
			return
		}
		// left is Z[:, R], and right is the transpose of (AⱼS⁻¹)[R, :].
		rank := len(m.rows)
		clear(right[:n*rank])
		for r, i := range m.rows {
			position[i] = r
			for j := range n {
				left[j*rank+r] = k.z[j*n+int(i)]
			}
		}
		for _, e := range k.entries[m.from:m.to] {
			for j := range n {
				row, inverse := right[j*rank:], k.inverse[j*n:]
				row[position[e.i]] = row[position[e.i]].AddProduct(e.half, inverse[e.j])
				row[position[e.j]] = row[position[e.j]].AddProduct(e.half, inverse[e.i])
			}
		}
		for i := range n {
			for j := range n {
				product[i*n+j] = extended.DotMixed(left[i*rank:][:rank], right[j*rank:][:rank])
			}
		}
		for _, other := range k.matrices[at:] {
			var sum extended.Float
			for _, e := range k.entries[other.from:other.to] {
				sum = sum.AddScaled(e.half, product[int(e.i)*n+int(e.j)]).AddScaled(e.half, product[int(e.j)*n+int(e.i)])
			}
			system.Add(int(k.variables[m.index]), int(k.variables[other.index]), sum)
		}
	}
}
