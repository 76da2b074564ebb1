package couple

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/admm/admm"
)

// buildResult describes the last round. It shares no storage with the run.
func (r *run) buildResult(status admm.Status) *Result {
	result := &Result{
		Status: status, Fields: map[string]Fields{}, Multipliers: Fields{}, Errors: map[string]float64{},
		Objective: math.NaN(), Conflict: r.infeasibleNames, Steps: r.stepCount, Rounds: r.rounds,
		SetupTime: r.setupTime, SolveTime: time.Since(r.startTime) - r.setupTime,
	}
	if r.graph == nil {
		return result
	}
	result.Notes = slices.Clone(r.graph.warnings)
	if r.admm != nil && status != admm.Infeasible && status != admm.Unbounded {
		r.admm.fillResult(result)
	}
	if r.fixedPoint != nil {
		r.fixedPoint.fillResult(result)
	}
	for _, m := range r.graph.members {
		fields := Fields{}
		for name := range m.Shares {
			if v, known := m.last.Values[name]; known && m.Model {
				fields[name] = slices.Clone(v)
			}
		}
		for _, p := range slices.Concat(m.inputs, m.outputs) {
			fields[p.name] = slices.Clone(p.value)
		}
		result.Fields[m.Name], result.Usage, result.Calls = fields, append(result.Usage, m.usage), result.Calls+m.usage.Calls
	}
	return result
}

func (s *admmMethod) fillResult(result *Result) {
	result.Objective = s.objective()
	for _, c := range s.constraints {
		result.Errors[c.name] = max(c.primal, c.dual)
		if c.from < c.to {
			result.Multipliers[c.name] = slices.Clone(s.y[c.from:c.to])
		}
	}
}

func (s *fixedPoint) fillResult(result *Result) {
	for _, d := range s.dependencies {
		result.Errors[d.to.name] = max(result.Errors[d.to.name], d.error)
		if d.clipped {
			result.Notes = append(result.Notes, fmt.Sprintf("%q supplies values of %q beyond the field's bounds, "+
				"and %q is given the bounds instead",
				d.from.participant.Name, d.to.name, d.to.participant.Name))
		}
	}
	if result.Status == admm.Converged && s.averager.rounds > 0 {
		result.Noise = s.averager.finalizeAverages()
		result.Notes = append(result.Notes, fmt.Sprintf("stopped at the noise floor, not at the tolerance: "+
			"the random outputs are means of the last %d rounds", window))
	}
}
