package couple

import (
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/sparse"
)

// dependency carries an output, or a minimizer's field, to an evaluator's input.
type dependency struct {
	from, to     *port
	transposed   *sparse.Matrix
	lower, upper []float64
	// feedback is set if the evaluator is called before its supplier. The input is then part of the state.
	feedback bool

	supplied    []float64 // the supplier's values on the input's mesh, within the bounds
	clipped     bool      // the bounds changed them
	error, size float64
}

// transferValues maps the supplier's last values to the input's mesh, and clips them to the bounds.
func (d *dependency) transferValues() {
	d.transposed.MulTransposed(d.supplied, d.from.value)
	d.clipped = d.clip(d.supplied)
}

func (d *dependency) clip(v []float64) (changed bool) {
	for i, x := range v {
		v[i] = min(max(x, d.lower[i]), d.upper[i])
		changed = changed || v[i] != x
	}
	return changed
}

// buildDependencies finds the supplier of each evaluator's inputs.
func (g *couplingGraph) buildDependencies() (dependencies []*dependency, err error) {
	suppliers := map[string]*port{}
	for name, ports := range g.sharers {
		suppliers[name] = ports[0]
	}
	for _, m := range g.evaluators {
		for _, p := range m.outputs {
			if other := suppliers[p.name]; other != nil && other.participant.minimizes() {
				return nil, iterate.Invalid("%q evaluates the field %q, which %q chooses by minimizing. "+
					"A minimizer needs a multiplier for the field and an evaluator has none to give: "+
					"make both minimizers, or both evaluators", m.Name, p.name, other.participant.Name)
			} else if other != nil {
				return nil, iterate.Invalid("both %q and %q have the output %q; a field has one supplier",
					other.participant.Name, m.Name, p.name)
			}
			if g.Fields[p.name].Compliance != nil {
				return nil, iterate.Invalid("the field %q has a compliance, which needs minimizers, but %q evaluates it",
					p.name, m.Name)
			}
			suppliers[p.name] = p
		}
	}
	for _, m := range g.evaluators {
		for _, p := range m.inputs {
			if suppliers[p.name] == nil {
				return nil, iterate.Invalid("nobody supplies the input %q of %q%s",
					p.name, m.Name, input.Suggest(p.name, slices.Values(sortedKeys(suppliers))))
			}
			d, err := g.newDependency(suppliers[p.name], p)
			if err != nil {
				return nil, err
			}
			dependencies = append(dependencies, d)
		}
	}
	return dependencies, nil
}

func (g *couplingGraph) newDependency(from, to *port) (d *dependency, err error) {
	d = &dependency{from: from, to: to, supplied: make([]float64, len(to.value))}
	if d.transposed, err = g.buildTransferMatrix(from, to); err != nil {
		return nil, err
	}
	settings := g.Fields[to.name]
	d.lower, err = broadcastValues(fmt.Sprintf("the lower bound of %q", to.name), settings.Lower, len(to.value), math.Inf(-1))
	if err != nil {
		return nil, err
	}
	d.upper, err = broadcastValues(fmt.Sprintf("the upper bound of %q", to.name), settings.Upper, len(to.value), math.Inf(1))
	if err != nil {
		return nil, err
	}
	for i, lower := range d.lower {
		if lower > d.upper[i] {
			return nil, iterate.Invalid("the field %q has the lower bound %g above the upper bound %g",
				to.name, lower, d.upper[i])
		}
	}
	d.transferValues()
	if !g.hasStart(to) {
		copy(to.value, d.supplied)
	}
	d.clip(to.value)
	return d, nil
}

// buildStages orders the evaluators so that each has the newest possible inputs, and those of one stage are
// independent. A cycle is cut before the first of its participants whose inputs have initial values, and the
// dependencies that are cut are marked as feedback.
func (g *couplingGraph) buildStages(dependencies []*dependency) (stages [][]*participantState) {
	stageOf := map[*participantState]int{}
	pendingDependencies := func(m *participantState) []*dependency {
		return slices.DeleteFunc(slices.Clone(dependencies), func(d *dependency) bool {
			_, scheduled := stageOf[d.from.participant]
			return d.to.participant != m || scheduled || d.from.participant.minimizes()
		})
	}
	// The participant with the lowest rank is scheduled next.
	rank := func(m *participantState) int {
		switch waiting := pendingDependencies(m); {
		case len(waiting) == 0:
			return 0
		case !isOnCycle(m, pendingDependencies):
			return 3
		case slices.ContainsFunc(waiting, func(d *dependency) bool { return !g.hasStart(d.to) && !g.hasStart(d.from) }):
			return 2
		}
		return 1
	}
	for remaining := slices.Clone(g.evaluators); len(remaining) > 0; {
		next, stage := slices.MinFunc(remaining, func(a, b *participantState) int { return rank(a) - rank(b) }), 0
		for _, d := range pendingDependencies(next) {
			d.feedback = true
		}
		for _, d := range dependencies {
			if d.to.participant == next && !d.feedback && !d.from.participant.minimizes() {
				stage = max(stage, stageOf[d.from.participant]+1)
			}
		}
		if stage == len(stages) {
			stages = append(stages, nil)
		}
		stageOf[next], stages[stage] = stage, append(stages[stage], next)
		remaining = slices.DeleteFunc(remaining, func(m *participantState) bool { return m == next })
	}
	return stages
}

func isOnCycle(m *participantState, pendingDependencies func(*participantState) []*dependency) bool {
	seen := map[*participantState]bool{}
	for queue := []*participantState{m}; len(queue) > 0; queue = queue[1:] {
		for _, d := range pendingDependencies(queue[0]) {
			if !seen[d.from.participant] {
				seen[d.from.participant], queue = true, append(queue, d.from.participant)
			}
		}
	}
	return seen[m]
}
