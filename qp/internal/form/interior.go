package form

import (
	"math"

	"github.com/admm/admm/internal/iterate"
)

// A measure must fall to this fraction of its recorded minimum to count as progress.
const minDecreaseRatio = 0.8

// RecordProgress records in d an interior-point step's errors, whose decrease counts down to the tolerance, and one
// more measure of the method's own, whose decrease counts down to ownFloor.
func RecordProgress(d *iterate.StallDetector, e Errors, tolerance, own, ownFloor float64) {
	floors := []float64{tolerance, tolerance, tolerance, ownFloor}
	d.RecordErrors([]float64{e.Primal, e.Dual, e.Gap, own}, floors, minDecreaseRatio)
}

const (
	// Forcing is the residual allowed in the Newton equations, as a fraction of the error that the step is to remove.
	Forcing = 1e-2
	// MaxResidualRatio is the multiple of the allowed residual above which a Newton step is rejected.
	MaxResidualRatio = 100
)

// WeighResiduals stores the reciprocal of the residual that iterative refinement allows in each Newton equation: a
// fraction of the larger of r's error and minError, in the units of the termination criteria. A residual also enters
// the gap, multiplied by gapWeight and the variable or the multiplier. Constraint i has the equation node[i], or
// none if that is negative. A nil node is the identity.
func (p *Problem) WeighResiduals(weight []float64, node []int32, r *Residual, at Point, minError, gapWeight float64) {
	primal, dual := 1/(Forcing*max(r.Primal, minError)), 1/(Forcing*max(r.Dual, minError))
	for j, x := range at.X {
		weight[j] = dual/(p.CostUnit[j]+(math.Abs(p.Q[j])+math.Abs(r.Px[j]))/2) + gapWeight*math.Abs(x)
	}
	for i := p.N; i < p.N+p.M; i++ {
		equation := i
		if node != nil {
			equation = int(node[i])
		}
		if equation >= 0 {
			weight[equation] = primal/(p.Unit[i]+math.Abs(r.Activity[i])) + gapWeight*math.Abs(at.Y[i])
		}
	}
}
