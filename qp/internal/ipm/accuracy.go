package ipm

import "github.com/admm/admm/qp/internal/form"

const (
	// A residual below this fraction of the gap does not limit convergence.
	gapFraction = 1e-3
	// A factorization that needs more solves than this is cheaper to repeat with larger weights.
	refinementSteps = 6
)

// accuracy records how well the last system was solved.
type accuracy struct {
	worst     float64 // the largest residual, relative to the allowed one
	steps     int     // of refinement
	gapWeight float64 // the reciprocal of the residual allowed in the gap
}

// weighResiduals sets the residual that refinement allows in each equation.
func (m *Method) weighResiduals() {
	r := m.residual
	minError := max(m.verifier.Tolerance, gapFraction*min(r.Gap, 1))
	m.accuracy.gapWeight = 1 / (form.Forcing * max(r.Gap, m.verifier.Tolerance) * r.GapScale)
	m.p.WeighResiduals(m.weight, nil, r, m.point, minError, m.accuracy.gapWeight)
}
