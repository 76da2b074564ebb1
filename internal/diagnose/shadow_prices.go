package diagnose

import (
	"math"
	"slices"

	"github.com/admm/admm/internal/output"
)

// listShadowPrices lists the active rows and bounds by descending |multiplier|, with the objective's change per unit
// increase of the bound.
func (s Solution) listShadowPrices() explanation {
	rows, bounds := s.rows(), s.bounds()
	rows.multiplier = slices.Concat(s.rowMultipliers(), make([]float64, len(s.Y)))
	for i, conic := range s.Model.ConicRows() {
		if conic && rows.lower[i] == rows.upper[i] { // it only copies an entry of a power cone
			rows.multiplier[i] = 0
		}
	}
	for _, c := range s.Model.Cones { // a cone has no bound to perturb
		clear(c.Of(rows.multiplier))
	}
	binding := rankBySize(slices.Concat(s.findBinding(rows, s.activity(len(s.X))), s.findBinding(bounds, s.values())),
		negligibleFraction)
	sense := -1.0
	if s.Model.Maximize {
		sense = 1
	}
	return explanation{
		title: "Binding limits, and their prices", header: buildRowHeader("price"), count: len(binding),
		cells: func(k int) []string {
			f := binding[k]
			return append(f.cells(), output.FormatNumber(sense*f.multiplier[f.index]))
		},
		advice: []string{"A price is the objective's change for each unit that the limit rises, while that rise is small. The largest in magnitude come first."},
	}
}

// findBinding returns the entries of l that have a nonzero multiplier and are at their bound. An interior-point
// method leaves slack × multiplier near s.tolerance, so its square root separates active from inactive bounds.
func (s Solution) findBinding(l *limits, values []float64) (found []reportRow) {
	for i, v := range values {
		f := reportRow{limits: l, index: i, size: math.Abs(l.multiplier[i])}
		if l.compliance != nil {
			v -= l.compliance[i] * l.multiplier[i]
		}
		if _, bound := f.activeBound(); f.size > 0 && !math.IsInf(bound, 0) &&
			math.Abs(v-bound) <= math.Sqrt(s.Tolerance)*(1+math.Abs(bound)) {
			found = append(found, f)
		}
	}
	return found
}
