package mps

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/admm/admm/format/internal/dialect"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

// A row is one line of ROWS, with what later sections say about it.
type row struct {
	qp.Row           // unset for an N row
	id         int32 // the index in ROWS
	kind       byte
	isUserCut  bool
	lastColumn int // the count of columns when the row got its last entry
	rhs, span  setting
}

// A setting is a value from RHS or RANGES. Its line is zero while it is absent.
type setting struct {
	value float64
	line  int
}

var rowLayout = layout{
	expected: "a type and a name",
	assign: func(f *fields, tokens []string) bool {
		f.kind, f.leadingName = tokens[0], tokens[len(tokens)-1]
		return len(tokens) == 2
	},
	complete: func(f fields) bool { return f.kind != "" && f.leadingName != "" && f.pairs == [2]pair{} },
	read:     (*parser).readRow,
}

var rhsLayout = layout{
	expected: "an optional set name, then one or two rows, each with a number",
	assign: func(f *fields, tokens []string) bool {
		if len(tokens)%2 == 0 {
			return assignPairs(f, tokens)
		}
		return assignNameAndPairs(f, tokens)
	},
	complete: hasPairs,
	read:     (*parser).readRHS,
}

func (p *parser) readRow(f *fields) error {
	kind, name := strings.ToUpper(f.kind), strings.Clone(f.leadingName)
	id := int32(len(p.rows) + len(p.freeRows))
	if p.section == "LAZYCONS" && len(kind) == 2 && strings.Contains("123", kind[1:]) {
		kind = kind[:1] // the digit is a laziness level
	}
	switch {
	case len(kind) != 1 || !strings.Contains("NLGE", kind):
		return p.Errorf("row %s has the type %s, but must have N, L, G or E", input.Quote(name), input.Quote(f.kind))
	case p.lookUpRow(name) != nil:
		return p.Errorf("row %s is declared twice", input.Quote(name))
	case kind != "N":
		isUserCut := p.section == "USERCUTS"
		if isUserCut {
			p.Notef(p.Number, dialect.UserCutWarning, input.Quote(name))
		}
		p.rows = input.Append(p.rows, row{Row: p.builder.Row(name), id: id, kind: kind[0], isUserCut: isUserCut})
		return nil
	case p.section != "ROWS":
		return p.Errorf("row %s has the type N, but in %s must have L, G or E", input.Quote(name), p.section)
	}
	p.freeRows[name] = &row{id: id, kind: 'N'}
	if p.objective == nil && (p.objectiveName == "" || p.objectiveName == name) {
		p.objective = p.freeRows[name]
	} else {
		p.Notef(p.Number, "row %s is dropped: it is an N row other than the objective", input.Quote(name))
	}
	return nil
}

// lookUpRow returns the row of that name, or nil.
func (p *parser) lookUpRow(name string) *row {
	if r, found := p.builder.FindRow(name); found {
		return &p.rows[r.Index()]
	}
	return p.freeRows[name]
}

func (p *parser) findRow(name string) (*row, error) {
	if r := p.lookUpRow(name); r != nil {
		return r, nil
	}
	names := slices.Sorted(maps.Keys(p.freeRows))
	for _, r := range p.rows {
		names = append(names, r.Name())
	}
	return nil, p.Errorf("row %s is not declared in ROWS%s", input.Quote(name), input.Suggest(name, slices.Values(names)))
}

// readRHS reads a line of RHS or RANGES.
func (p *parser) readRHS(f *fields) error {
	p.noteSet(f.leadingName)
	for _, pair := range f.given() {
		r, err := p.findRow(pair.name)
		if err != nil {
			return err
		}
		target := &r.rhs
		if p.section == "RANGES" {
			target = &r.span
		}
		switch {
		case target.line != 0:
			p.Notef(p.Number, "row %s has a second value in %s; the first, on line %d, is used",
				input.Quote(pair.name), p.section, target.line)
			continue
		case r.kind == 'N' && target == &r.span:
			p.Notef(p.Number, "the range of N row %s is ignored", input.Quote(pair.name))
		case r == p.objective && math.IsInf(pair.value, 0):
			return p.Errorf("the objective's constant is infinite")
		case r == p.objective && pair.value != 0:
			p.addConstant(pair.value)
		}
		*target = setting{pair.value, p.Number}
	}
	return nil
}

func (p *parser) setRowBounds() error {
	for _, r := range p.rows {
		if r.isUserCut {
			continue
		}
		lower, upper := r.computeBounds()
		if !dialect.Attainable(lower, upper) {
			return input.Errorf(p.File, r.rhs.line,
				"row %s cannot meet its right-hand side of %v, which counts as infinite",
				input.Quote(r.Name()), r.rhs.value)
		}
		r.Between(lower, upper)
	}
	return nil
}

// computeBounds turns the right-hand side b and the range R into [b − |R|, b] for an L
// row, [b, b + |R|] for a G row, and b to b + R for an E row.
func (r *row) computeBounds() (lower, upper float64) {
	b, width := r.rhs.value, math.Abs(r.span.value)
	if r.span.line == 0 && r.kind != 'E' {
		width = math.Inf(1)
	}
	lower, upper = b-width, b+width
	if math.IsInf(width, 1) { // b may be infinite too
		lower, upper = -width, width
	}
	if r.kind == 'L' || r.kind == 'E' && r.span.value < 0 {
		return lower, b
	}
	return b, upper
}
