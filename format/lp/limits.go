package lp

import (
	"math"
	"strconv"
	"strings"

	"github.com/admm/admm/format/internal/dialect"
	"github.com/admm/admm/internal/input"
)

// A limit is a comparison of a sum or a variable with a number on its right.
// The zero limit is absent.
type limit struct {
	relation string
	value    float64
}

// mirrored gives the relation with its two sides exchanged.
var mirrored = map[string]string{"<=": ">=", ">=": "<=", "=": "="}

func (l limit) setsLower() bool { return l.relation == ">=" || l.relation == "=" }
func (l limit) setsUpper() bool { return l.relation == "<=" || l.relation == "=" }

// readRight reads the limit after a sum or a variable, which may be missing after a left one.
func (p *parser) readRight(left limit) (right limit, err error) {
	if p.kind != comparison {
		if left.relation == "" {
			err = p.unexpected("<=, >= or =")
		}
		return right, err
	}
	right.relation = p.text
	if left.relation != "" && (left.relation == "=" || right.relation != mirrored[left.relation]) {
		return right, p.Errorf("the two comparisons of a range must both be <=, or both >=")
	}
	p.advance()
	right.value, err = p.readNumber("a number after " + right.relation + ", with the variables on its left")
	return right, err
}

// interval returns the bounds that the limits set, less shift.
func (p *parser) interval(line int, name string, shift float64, limits ...limit) (lower, upper float64, err error) {
	lower, upper = math.Inf(-1), math.Inf(1)
	for _, l := range limits {
		if l.setsLower() {
			lower = l.value - shift
		}
		if l.setsUpper() {
			upper = l.value - shift
		}
	}
	if !dialect.Attainable(lower, upper) {
		err = input.Errorf(p.File, line, "%s cannot meet a limit that counts as infinite", input.Quote(name))
	}
	return lower, upper, err
}

// readRow reads "name: sum <= number", "name: number <= sum" or "name: number <= sum <= number".
func (p *parser) readRow() error {
	start := p.token
	p.startRow()
	s, err := p.readSum()
	var left limit
	if err == nil && s.variables == 0 && s.constants > 0 && p.kind == comparison && !isNumber(p.rest) {
		left = limit{mirrored[p.text], s.constant}
		p.advance()
		s, err = p.readSum()
	}
	if err != nil {
		return err
	}
	if p.kind != comparison && left.relation == "" {
		return p.unfinished(start, "+, -, <=, >= or = in row "+input.Quote(p.row.Name()))
	}
	right, err := p.readRight(left)
	switch {
	case err != nil:
		return err
	case p.is("->"):
		return p.Errorf("%s", dialect.NoIndicators)
	case !p.first && p.kind != label:
		return p.unexpected("a new line after the right-hand side, which is one number")
	case s.constant != 0:
		p.Notef(start.line, "the constant among the terms of row %s moves to the other side; HiGHS drops it",
			input.Quote(p.row.Name()))
	}
	lower, upper, err := p.interval(start.line, p.row.Name(), s.constant, left, right)
	p.row.Between(lower, upper)
	return err
}

// readUserCut reads a row and removes its bounds. A solver is free to ignore a cut, so the model must not depend on it.
func (p *parser) readUserCut() error {
	line := p.line
	if err := p.readRow(); err != nil {
		return err
	}
	p.row.Between(math.Inf(-1), math.Inf(1))
	p.Notef(line, dialect.UserCutWarning, input.Quote(p.row.Name()))
	return nil
}

// startRow declares a row by its label, or by its number where it has none.
func (p *parser) startRow() {
	p.rows++
	if p.kind != label {
		p.row = p.builder.Row(dialect.Rename("row", p.rows, p.builder.FindRow))
		return
	}
	name := strings.Clone(p.text)
	if _, taken := p.builder.FindRow(name); taken {
		name = dialect.Rename(name, p.rows, p.builder.FindRow)
		p.Notef(p.line, "an earlier row is named %s too, so this one becomes %s", input.Quote(p.text), input.Quote(name))
	}
	p.row = p.builder.Row(name)
	p.advance()
}

// unfinished is unexpected for a statement whose start may be a misspelt heading.
func (p *parser) unfinished(start token, expected string) error {
	if suggestion := start.suggestHeading(); suggestion != "" && p.first && p.kind != endOfFile {
		return input.Errorf(p.File, start.line, "%s is not a section of an LP file%s",
			input.Quote(start.text), suggestion)
	}
	return p.unexpected(expected)
}

// isNumber reports whether text is one number, with or without a sign.
func isNumber(text string) bool {
	const longest = 64 // bounds the work on a line of many rows
	if len(text) > longest {
		return false
	}
	_, err := strconv.ParseFloat(strings.TrimLeft(text, "+-"+blanks), 64)
	return err == nil
}

// readBound reads "x free", "x <= number", "number <= x" or "number <= x <= number".
func (p *parser) readBound() (err error) {
	start := p.token
	var left, right limit
	if p.kind != name {
		left.value, err = p.readNumber("a bound such as 0 <= x <= 1")
		if err != nil {
			return err
		}
		if p.kind != comparison {
			return p.unexpected("<=, >= or =, since a bound has no coefficient")
		}
		left.relation = mirrored[p.text]
		p.advance()
		if p.kind != name {
			return p.unexpected("a variable")
		}
	}
	x := p.variables.Mention(p.text, p.line, "the objective or any row")
	if err := p.recordUse(x); err != nil {
		return err
	}
	switch p.advance(); {
	case left.relation == "" && p.kind == name && strings.EqualFold(p.text, "free"):
		left, right = limit{">=", math.Inf(-1)}, limit{"<=", math.Inf(1)}
		if hasLower, hasUpper := p.variables.Given(x); hasUpper && !hasLower {
			right = limit{}
			p.Notef(start.line, "variable %s is free after an upper bound, and keeps that bound, as CBC means it; "+
				"HiGHS drops it", input.Quote(x.Name()))
		}
		p.advance()
	case left.relation == "" && p.kind != comparison:
		return p.unfinished(start, "<=, >=, = or free after "+input.Quote(x.Name()))
	default:
		right, err = p.readRight(left)
		if err != nil {
			return err
		}
	}
	lower, upper, err := p.interval(start.line, x.Name(), 0, left, right)
	if left.setsLower() || right.setsLower() {
		p.variables.SetLower(x, lower, start.line)
	}
	if left.setsUpper() || right.setsUpper() {
		p.variables.SetUpper(x, upper, start.line)
	}
	return err
}
