package cbf

import (
	"strconv"
	"strings"

	"github.com/admm/admm/format/internal/conic"
	"github.com/admm/admm/format/internal/dialect"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

const (
	// Version 4 only adds cones, which are rejected by name.
	lastVersion = 4
	// With weights further apart than the square of this, a cone's α could round to 1.
	largestWeight = 1e7
)

var (
	kinds = map[string]qp.ConeKind{
		"F": conic.Free, "L=": conic.Zero, "L+": conic.Nonnegative, "L-": conic.Nonpositive,
		"Q": qp.SecondOrder, "QR": qp.Rotated, "EXP": qp.Exponential, "EXP*": qp.DualExponential,
	}
	powerKinds = map[string]qp.ConeKind{"POW": qp.Power, "POW*": qp.DualPower}
)

func (p *parser) readVersion() { p.Integer("the version", 1, lastVersion) }

func (p *parser) readSense() {
	token := p.NextToken()
	p.Maximize = strings.EqualFold(token, "MAX")
	if !p.Maximize && !strings.EqualFold(token, "MIN") {
		p.Fail("OBJSENSE is %s, but must be MIN or MAX", input.Quote(token))
	}
}

func (p *parser) readIntegers() {
	if p.count("the number of integer variables") > 0 {
		p.Fail("%s", dialect.NoIntegers)
	}
}

func (p *parser) count(what string) int { return p.Integer(what, 0, conic.MaxSize) }

// readWeights reads the table of POWCONES or POW*CONES.
func (p *parser) readWeights(kind qp.ConeKind) {
	cones, total, found := p.count("the number of cones"), p.count("the number of weights"), 0
	for k := 0; k < cones && p.next(); k++ {
		var weights []float64
		for length := p.Integer("the cone's number of weights", 1, conic.MaxSize); len(weights) < length &&
			p.next(); found++ {
			w := p.Real()
			if w < 1/largestWeight || w > largestWeight {
				p.Fail("a power cone's weight is %g, but must lie between %g and %g", w, 1/largestWeight, largestWeight)
			}
			weights = append(weights, w)
		}
		p.weights[kind] = append(p.weights[kind], weights)
	}
	if found != total {
		p.Fail("%s lists %d weights, but its header counts %d", p.keyword, found, total)
	}
}

// readCones reads VAR or CON, and returns its groups and the number of their entries.
func (p *parser) readCones(prefix string) (groups []conic.Group, found int) {
	total, cones := p.count("the number of entries"), p.count("the number of cones")
	for len(groups) < cones && p.next() {
		g := conic.Group{Prefix: prefix, Base: found, Line: p.Number}
		g.Kind, g.Weights = p.readKind()
		g.Size = p.Integer("the cone's size", 1, conic.MaxSize)
		groups, found = input.Append(groups, g), found+g.Size
	}
	if found != total {
		p.Fail("the cones of %s have %d entries, but its header counts %d", p.keyword, found, total)
	}
	return groups, found
}

// readKind reads a cone's name, such as L+ or @2:POW.
func (p *parser) readKind() (qp.ConeKind, []float64) {
	token := p.NextToken()
	name := strings.ToUpper(token)
	if kind, known := kinds[name]; known {
		return kind, nil
	}
	number, name, _ := strings.Cut(name, ":")
	kind, known := powerKinds[name]
	k, err := strconv.Atoi(strings.TrimPrefix(number, "@"))
	switch {
	case !known || err != nil:
		p.Fail("%s is not one of the cones F, L+, L-, L=, Q, QR, EXP, EXP*, @k:POW and @k:POW*", input.Quote(token))
	case k < 0 || k >= len(p.weights[kind]):
		p.Fail("%s has no weights: %sCONES must list them first, counted from 0", input.Quote(token), name)
	default:
		return kind, p.weights[kind][k]
	}
	return "", nil
}

// readOrders reads PSDVAR or PSDCON.
func (p *parser) readOrders(prefix string) (groups []conic.Group) {
	for count := p.count("the number of matrices"); len(groups) < count && p.next(); {
		g := conic.Group{Kind: qp.Semidefinite, Prefix: prefix + strconv.Itoa(len(groups)), Line: p.Number}
		g.Size = p.Integer("the matrix's order", 1, conic.MaxSize)
		groups = input.Append(groups, g)
	}
	return groups
}
