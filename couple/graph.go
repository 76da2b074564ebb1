package couple

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm/couple/internal/mesh"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// couplingGraph is a system whose members have described themselves.
type couplingGraph struct {
	System
	members, minimizers, evaluators []*participantState
	// sharers lists each field's ports among the minimizers, in the members' order.
	sharers  map[string][]*port
	warnings []string
}

// buildCouplingGraph asks each member for its description, and rejects an invalid system.
func buildCouplingGraph(ctx context.Context, s System, o Options) (*couplingGraph, error) {
	g := &couplingGraph{System: s, sharers: map[string][]*port{}}
	if err := g.registerMembers(o.Journal); err != nil {
		return nil, err
	}
	err := runConcurrently(ctx, g.members, o.Threads, func(ctx context.Context, m *participantState) error {
		answer, err := m.Ask(ctx, Description{}, Request{Op: Describe})
		m.Description = answer.Description
		return err
	})
	if err != nil {
		return nil, err
	}
	uses := g.countUses()
	for _, name := range sortedKeys(s.Fields) {
		if uses[name] == 0 {
			return nil, iterate.Invalid("the field %q has settings, but no participant has it%s",
				name, input.Suggest(name, slices.Values(sortedKeys(uses))))
		}
		if !slices.Contains([]string{"", "nearest", "linear", "radial"}, s.Fields[name].Mapping) {
			return nil, iterate.Invalid("the field %q has the mapping %q; use nearest, linear or radial",
				name, s.Fields[name].Mapping)
		}
	}
	for _, m := range g.members {
		if err := g.createPorts(m, uses); err != nil {
			return nil, err
		}
	}
	return g, nil
}

func (g *couplingGraph) registerMembers(journal Journal) error {
	if len(g.Members) < 2 {
		return iterate.Invalid("coupling takes two participants or more, and there are %d", len(g.Members))
	}
	for i, m := range g.Members {
		switch {
		case m.Name == "" || m.Participant == nil:
			return iterate.Invalid("member %d needs a Name and a Participant", i)
		case g.findMember(m.Name) != nil:
			return iterate.Invalid("two participants are named %q", m.Name)
		case m.Timeout < 0 || m.Retries < 0:
			return iterate.Invalid("participant %q has a negative timeout or number of retries", m.Name)
		}
		g.members = append(g.members, &participantState{Member: m, journal: journal, usage: Usage{Name: m.Name}})
	}
	return nil
}

func (g *couplingGraph) findMember(name string) *participantState {
	if i := slices.IndexFunc(g.members, func(m *participantState) bool { return m.Name == name }); i >= 0 {
		return g.members[i]
	}
	return nil
}

// countUses returns how often each field is described, or named in a constraint.
func (g *couplingGraph) countUses() map[string]int {
	uses := map[string]int{}
	for _, m := range g.members {
		for _, sizes := range []map[string]int{m.Shares, m.Inputs, m.Outputs} {
			for name := range sizes {
				uses[name]++
			}
		}
	}
	for _, c := range g.Constraints {
		for _, term := range c.Terms {
			uses[term.Field]++
		}
	}
	return uses
}

// createPorts gives a member its ports.
func (g *couplingGraph) createPorts(m *participantState, uses map[string]int) (err error) {
	evaluates := len(m.Inputs)+len(m.Outputs) > 0
	switch {
	case evaluates && m.minimizes():
		return iterate.Invalid("participant %q describes both shares and inputs or outputs; it must either minimize or evaluate", m.Name)
	case evaluates:
		g.evaluators = append(g.evaluators, m)
		if m.inputs, err = g.newPorts(m, m.Inputs, sortedKeys(m.Inputs)); err == nil {
			m.outputs, err = g.newPorts(m, m.Outputs, sortedKeys(m.Outputs))
		}
		return err
	}
	all := sortedKeys(m.Shares)
	shared := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return uses[name] < 2 })
	if len(shared) == 0 {
		return iterate.Invalid("participant %q shares nothing: no other has a field of the same name as one of its %d",
			m.Name, len(all))
	}
	if !m.Model {
		shared = all
	}
	g.minimizers = append(g.minimizers, m)
	m.inputs, err = g.newPorts(m, m.Shares, shared)
	m.outputs = m.inputs
	for _, p := range m.inputs {
		g.sharers[p.name] = append(g.sharers[p.name], p)
		if uses[p.name] < 2 {
			g.warnings = append(g.warnings, fmt.Sprintf("only %q has the field %q, so it is not coupled", m.Name, p.name))
		}
	}
	return err
}

func (g *couplingGraph) newPorts(m *participantState, sizes map[string]int, fields []string) (ports []*port, err error) {
	for _, name := range fields {
		p := &port{participant: m, name: name, points: m.Points[name], value: make([]float64, sizes[name])}
		copy(p.value, m.Start[name])
		if start := g.Fields[name].Start; start != nil {
			if p.value, err = broadcastValues(fmt.Sprintf("the start of %q", name), start, len(p.value), 0); err != nil {
				return nil, err
			}
		}
		ports = append(ports, p)
	}
	return ports, nil
}

// hasStart reports whether the port's first values were given.
func (g *couplingGraph) hasStart(p *port) bool {
	return p.participant.Start[p.name] != nil || g.Fields[p.name].Start != nil
}

// broadcastValues returns a setting with one number for each of n values. Nil stands for absent,
// which is the only value that need not be finite.
func broadcastValues(label string, setting []float64, n int, absent float64) ([]float64, error) {
	if i := slices.IndexFunc(setting, func(v float64) bool { return !kernel.IsFinite(v) && v != absent }); i >= 0 {
		return nil, iterate.Invalid("%s is %g", label, setting[i])
	}
	switch len(setting) {
	case 0:
		return slices.Repeat([]float64{absent}, n), nil
	case 1:
		return slices.Repeat(setting, n), nil
	case n:
		return slices.Clone(setting), nil
	}
	return nil, iterate.Invalid("%s has %d numbers; it needs 1 or %d", label, len(setting), n)
}

// buildTransferMatrix returns the transpose of the matrix that takes a field from one port to
// another. For a field of totals, its columns sum to 1.
func (g *couplingGraph) buildTransferMatrix(from, to *port) (*sparse.Matrix, error) {
	if from.points == nil || to.points == nil || slices.EqualFunc(from.points, to.points, slices.Equal) {
		if len(from.value) != len(to.value) {
			return nil, iterate.Invalid("the field %q has size %d in %q and %d in %q; to map between meshes, both must give its points",
				from.name, len(from.value), from.participant.Name, len(to.value), to.participant.Name)
		}
		return identity(len(to.value)), nil
	}
	field, mapping := g.Fields[from.name], mesh.Interpolate
	if field.Total {
		mapping = mesh.Spread
	}
	m, err := mapping(from.points, to.points, field.Mapping)
	if err != nil {
		return nil, iterate.Invalid("mapping %q from %q to %q: %w",
			from.name, from.participant.Name, to.participant.Name, err)
	}
	return m.Transpose(), nil
}

func identity(n int) *sparse.Matrix { return sparse.Diagonal(slices.Repeat([]float64{1}, n)) }

// relativeResidual returns residual/max(size, residual), or 0 if both are 0.
func relativeResidual(residual, size float64) float64 {
	return residual / cmp.Or(math.Max(size, residual), 1)
}
