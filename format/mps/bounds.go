package mps

import (
	"math"
	"strings"

	"github.com/admm/admm/format/internal/dialect"
	"github.com/admm/admm/internal/input"
)

var boundLayout = layout{
	expected: "a type, an optional set name, a column and, for LO, UP and FX, a number",
	assign:   assignBound,
	complete: func(f fields) bool {
		return f.kind != "" && f.pairs[0].name != "" && (f.pairs[0].text != "" || !takesNumber(f.kind)) &&
			f.pairs[1] == pair{}
	},
	read: (*parser).readBound,
}

func takesNumber(kind string) bool {
	switch strings.ToUpper(kind) {
	case "FR", "MI", "PL", "BV":
		return false
	}
	return true
}

func assignBound(f *fields, tokens []string) bool {
	f.kind = tokens[0]
	switch n, numbered := len(tokens), takesNumber(f.kind); {
	case n == 4:
		f.leadingName, f.pairs[0] = tokens[1], pair{name: tokens[2], text: tokens[3]}
	case n == 3 && numbered:
		f.pairs[0] = pair{name: tokens[1], text: tokens[2]}
	case n == 3:
		f.leadingName, f.pairs[0].name = tokens[1], tokens[2]
	case n == 2 && !numbered:
		f.pairs[0].name = tokens[1]
	default:
		return false
	}
	return true
}

// dropUnusedNumber reads "FR x 0" as a column and a number where it cannot be a set and a column.
func (p *parser) dropUnusedNumber(f *fields) {
	if !strings.ContainsAny(f.pairs[0].name[:1], "+-.0123456789") {
		return
	}
	_, firstIsColumn := p.builder.FindVariable(f.leadingName)
	if _, secondIsColumn := p.builder.FindVariable(f.pairs[0].name); firstIsColumn && !secondIsColumn {
		f.leadingName, f.pairs[0].name = "", f.leadingName
	}
}

func (p *parser) readBound(f *fields) error {
	if f.pairs[0].text == "" {
		p.dropUnusedNumber(f)
	}
	name, value := f.pairs[0].name, f.pairs[0].value
	lower, upper := math.Inf(-1), math.Inf(1)
	setsLower, setsUpper := true, true
	switch kind := strings.ToUpper(f.kind); kind {
	case "LO":
		lower, setsUpper = value, false
	case "UP":
		upper, setsLower = value, false
	case "FX":
		lower, upper = value, value
	case "MI":
		setsUpper = false
	case "PL":
		setsLower = false
	case "FR":
	case "BV", "LI", "UI", "SI":
		return p.Errorf("column %s has the bound type %s: %s", input.Quote(name), kind, dialect.NoIntegers)
	case "SC":
		return p.Errorf("column %s has the bound type SC: %s", input.Quote(name), dialect.NoSemicontinuous)
	default:
		return p.Errorf("the bound type %s is none of LO, UP, FX, FR, MI and PL", input.Quote(f.kind))
	}
	x := p.variables.Mention(name, p.Number, "COLUMNS")
	if !dialect.Attainable(lower, upper) {
		return p.Errorf("column %s cannot meet its bound of %v, which counts as infinite", input.Quote(name), value)
	}
	p.noteSet(f.leadingName)
	if hasLower, hasUpper := p.variables.Given(x); hasLower && setsLower || hasUpper && setsUpper {
		p.Notef(p.Number, "column %s already has such a bound, so this line is ignored; some solvers use the last",
			input.Quote(name))
		return nil
	}
	if setsLower {
		p.variables.SetLower(x, lower, p.Number)
	}
	if setsUpper {
		p.variables.SetUpper(x, upper, p.Number)
	}
	return nil
}
