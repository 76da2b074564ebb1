package couple

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/sparse"
)

// couplingConstraint is a set of constraints with one penalty: Σ terms − offset = Cy.
type couplingConstraint struct {
	name               string
	named              bool // it couples fields of the same name
	terms              []term
	offset, compliance []float64
}

// term is sign·M times a port's values, in the constraint's rows from row on. It holds Mᵀ.
type term struct {
	port       *port
	transposed *sparse.Matrix
	sign       float64
	row        int
}

// buildConstraints returns the minimizers' constraints. An uncoupled field gets a constraint without rows.
func (g *couplingGraph) buildConstraints() ([]*couplingConstraint, error) {
	var constraints []*couplingConstraint
	constrained := map[*port]bool{}
	for i, c := range g.Constraints {
		t, err := g.buildLinearConstraint(cmp.Or(c.Name, fmt.Sprintf("constraint %d", i)), c)
		if err != nil {
			return nil, err
		}
		if g.sharers[t.name] != nil || slices.ContainsFunc(constraints, func(other *couplingConstraint) bool {
			return other.name == t.name
		}) {
			return nil, iterate.Invalid("the constraint %q has the name of a field or of another constraint", t.name)
		}
		for _, term := range t.terms {
			constrained[term.port] = true
		}
		constraints = append(constraints, t)
	}
	for _, name := range sortedKeys(g.sharers) {
		t, err := g.buildFieldConstraint(name)
		if err != nil {
			return nil, err
		}
		if first := g.sharers[name][0]; len(t.terms) > 0 {
			constraints = append(constraints, t)
		} else if !constrained[first] {
			constraints = append(constraints, &couplingConstraint{
				name:  name,
				terms: []term{{port: first, transposed: sparse.Zero(len(first.value), 0)}},
			})
		}
	}
	return constraints, nil
}

// buildFieldConstraint equates the first sharer's values with each other sharer's. The rows lie on the finer mesh,
// which leaves no value unconstrained. Totals are summed onto the coarser mesh.
func (g *couplingGraph) buildFieldConstraint(name string) (*couplingConstraint, error) {
	t, settings, first := &couplingConstraint{name: name, named: true}, g.Fields[name], g.sharers[name][0]
	if settings.Lower != nil || settings.Upper != nil {
		return nil, iterate.Invalid("the field %q has bounds, which are for evaluators; a minimizer keeps its own", name)
	}
	for _, other := range g.sharers[name][1:] {
		target, source, sign := first, other, 1.0
		if n, m := len(first.value), len(other.value); n != m && n < m != settings.Total {
			target, source, sign = other, first, -1
		}
		mapping, err := g.buildTransferMatrix(source, target)
		if err != nil {
			return nil, err
		}
		row := len(t.offset)
		t.terms = append(t.terms, term{target, identity(len(target.value)), sign, row}, term{source, mapping, -sign, row})
		if err := t.addRows(len(target.value), nil, settings.Compliance); err != nil {
			return nil, err
		}
		if !g.hasStart(target) {
			mapping.MulTransposed(target.value, source.value)
		} else if !g.hasStart(source) {
			back, err := g.buildTransferMatrix(target, source)
			if err != nil {
				return nil, err
			}
			back.MulTransposed(source.value, target.value)
		}
	}
	return t, nil
}

func (g *couplingGraph) buildLinearConstraint(name string, c Constraint) (*couplingConstraint, error) {
	t := &couplingConstraint{name: name}
	for _, given := range c.Terms {
		ports := g.sharers[given.Field]
		i := slices.IndexFunc(ports, func(p *port) bool { return p.participant.Name == given.Member })
		if i < 0 {
			return nil, iterate.Invalid("%s: no minimizer %q shares a field %q", name, given.Member, given.Field)
		}
		m, n := identity(len(ports[i].value)), len(ports[i].value)
		if !sparse.IsNil(given.Matrix) {
			var err error
			if m, err = sparse.From(given.Matrix); err != nil {
				return nil, iterate.Invalid("%s: the matrix of %q: %w", name, given.Field, err)
			}
		}
		t.terms = append(t.terms, term{port: ports[i], transposed: m.Transpose(), sign: 1})
		if rows := t.terms[0].transposed.Cols; m.Rows != rows || m.Cols != n {
			return nil, iterate.Invalid("%s: the matrix of %q is %d × %d, but needs to be %d × %d",
				name, given.Field, m.Rows, m.Cols, rows, n)
		}
	}
	if len(t.terms) == 0 || t.terms[0].transposed.Cols == 0 {
		return nil, iterate.Invalid("%s has no terms or no rows", name)
	}
	return t, t.addRows(t.terms[0].transposed.Cols, c.Offset, c.Compliance)
}

func (t *couplingConstraint) addRows(n int, offset, compliance []float64) (err error) {
	if offset, err = broadcastValues(fmt.Sprintf("the offset of %q", t.name), offset, n, 0); err != nil {
		return err
	}
	if compliance, err = broadcastValues(fmt.Sprintf("the compliance of %q", t.name), compliance, n, 0); err != nil {
		return err
	}
	if minCompliance := slices.Min(compliance); minCompliance < 0 {
		return iterate.Invalid("the compliance of %q is %g; it may not be negative", t.name, minCompliance)
	}
	t.offset, t.compliance = append(t.offset, offset...), append(t.compliance, compliance...)
	return nil
}
