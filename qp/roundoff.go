package qp

import (
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
)

const (
	// A coefficient is negligible below this fraction of the median of its column's other entries.
	negligibleCoefficient = 1e-12
	// A row without coefficients is in no unit, and holds if its bounds are violated by no more than this.
	emptyRowTolerance = 1e-11
)

// findRoundoffRows returns the constraints outside the cones whose coefficients are all below [form.Roundoff],
// and negligible in their columns. Modelling systems emit them for 0 = 0, as the imaginary part of a Hermitian trace.
func findRoundoffRows(p *form.Problem, constraints []int) []int {
	medians := map[int32]float64{}
	for from, to := range p.Linear {
		for i := max(from, p.N); i < to; i++ {
			index, value := p.At.Column(i - p.N)
			isRoundoff := !slices.ContainsFunc(value, func(v float64) bool { return math.Abs(v) > form.Roundoff })
			for k := 0; isRoundoff && k < len(index); k++ {
				if value[k] == 0 {
					continue
				}
				if _, isKnown := medians[index[k]]; !isKnown {
					medians[index[k]] = computeColumnMedian(p, int(index[k]))
				}
				isRoundoff = math.Abs(value[k]) <= negligibleCoefficient*medians[index[k]]
			}
			if isRoundoff {
				constraints = append(constraints, i)
			}
		}
	}
	return constraints
}

// computeColumnMedian returns the lower median of the magnitudes above roundoff in column j of A, or 0.
func computeColumnMedian(p *form.Problem, j int) float64 {
	_, column := p.A.Column(j)
	var magnitudes []float64
	for _, v := range column {
		if math.Abs(v) > form.Roundoff {
			magnitudes = append(magnitudes, math.Abs(v))
		}
	}
	if len(magnitudes) == 0 {
		return 0
	}
	slices.Sort(magnitudes)
	return magnitudes[(len(magnitudes)-1)/2]
}

// dropRoundoffRows frees the rows of roundoff whose finite bounds are roundoff too, with a warning in r.
func (s *Solver) dropRoundoffRows(r *Result) {
	p, count, first := s.problem, 0, 0
	for _, i := range s.roundoffRows {
		_, row := p.At.Column(i - p.N)
		isEmpty, lower, upper := kernel.MaxAbs(row) == 0, p.Lower[i], p.Upper[i]
		isRoundoff := func(bound float64) bool { return math.Abs(bound) <= form.Roundoff || !kernel.IsFinite(bound) }
		switch {
		case isEmpty && lower <= emptyRowTolerance && upper >= -emptyRowTolerance:
		case !isEmpty && isRoundoff(lower) && isRoundoff(upper) && (kernel.IsFinite(lower) || kernel.IsFinite(upper)):
			if count == 0 {
				first = i - p.N
			}
			count++
		default:
			continue
		}
		p.Lower[i], p.Upper[i] = math.Inf(-1), math.Inf(1)
	}
	if count == 0 {
		return
	}
	subject := s.names.row(first) + " was"
	if count > 1 {
		subject = fmt.Sprintf("%s and %d more were", s.names.row(first), count-1)
	}
	r.Notes = append(r.Notes, fmt.Sprintf("%s dropped as rounding error: all coefficients and bounds are below %g, "+
		"and negligible beside the other entries of their columns", subject, form.Roundoff))
}
