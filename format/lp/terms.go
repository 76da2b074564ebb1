package lp

import (
	"math"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

// A sum is what remains of an expression once the builder has its variables' terms.
type sum struct {
	constant             float64
	constants, variables int // counts of terms
}

// readSign reads any run of + and -.
func (p *parser) readSign() (sign float64, found bool) {
	for sign = 1; p.is("+") || p.is("-"); p.advance() {
		found = true
		if p.text == "-" {
			sign = -sign
		}
	}
	return sign, found
}

// readNumber reads a number with its sign.
func (p *parser) readNumber(expected string) (float64, error) {
	sign, _ := p.readSign()
	if p.kind != number {
		return 0, p.unexpected(expected)
	}
	value := sign * p.value
	p.advance()
	return value, nil
}

// readFactor reads the number before a variable, which is 1 where there is none.
func (p *parser) readFactor() (value float64, found bool) {
	if p.kind != number {
		return 1, false
	}
	value = p.value
	p.advance()
	return value, true
}

// readSum reads terms, of which there may be none, into the objective or the current row.
func (p *parser) readSum() (s sum, err error) {
	for first := true; err == nil; first = false {
		sign, signed := p.readSign()
		if !signed && (!first || p.kind != number && p.kind != name && !p.is("[")) {
			break
		}
		if p.is("[") {
			s.variables++
			err = p.readQuadratic(sign)
			continue
		}
		factor, numbered := p.readFactor()
		switch {
		case numbered && p.skip("*") && p.kind != name, !numbered && p.kind != name:
			err = p.unexpected("a term such as 2 x")
		case p.kind == name:
			s.variables++
			err = p.readLinear(sign * factor)
		default:
			s.constants++
			s.constant += sign * factor
			if math.IsNaN(s.constant) {
				err = p.Errorf("infinity less infinity is not a number")
			}
		}
	}
	return s, err
}

// readVariable reads the variable that the coefficient c multiplies. Its first use declares it.
func (p *parser) readVariable(c float64) (qp.Variable, error) {
	if p.kind != name {
		return qp.Variable{}, p.unexpected("a variable")
	}
	if math.IsInf(c, 0) {
		return qp.Variable{}, p.Errorf("the coefficient of %s is infinite", input.Quote(p.text))
	}
	x, found := p.builder.FindVariable(p.text)
	if !found {
		x = p.variables.Declare(p.text)
	}
	if err := p.recordUse(x); err != nil {
		return x, err
	}
	p.advance()
	return x, nil
}

// readLinear reads the variable of the term c·x.
func (p *parser) readLinear(c float64) error {
	line := p.line
	x, err := p.readVariable(c)
	if err != nil {
		return err
	}
	if p.is("^") || p.is("*") {
		return p.Errorf("the quadratic term in %s must be within brackets: [ 2 x^2 + 4 x * y ], and / 2 in the objective",
			input.Quote(x.Name()))
	}
	for len(p.lastUse) <= x.Index() {
		p.lastUse = input.Append(p.lastUse, 0)
	}
	repeated := p.lastUse[x.Index()] == p.rows+1
	p.lastUse[x.Index()] = p.rows + 1
	switch {
	case p.rows == 0:
		x.Cost(c)
		if repeated {
			p.Notef(line, "the objective has %s twice, and the terms are added; HiGHS keeps only the last",
				input.Quote(x.Name()))
		}
	case repeated:
		return input.Errorf(p.File, line, "duplicate entry: row %s has %s twice; write one term for it",
			input.Quote(p.row.Name()), input.Quote(x.Name()))
	default:
		p.row.Add(c, x)
	}
	return nil
}

// readQuadratic reads "[ terms ] / 2" in the objective, and "[ terms ]" in a row.
func (p *parser) readQuadratic(scale float64) error {
	if p.rows == 0 {
		scale /= 2
	}
	p.advance()
	for first := true; !p.is("]"); first = false {
		sign, signed := p.readSign()
		if !signed && !first {
			return p.unexpected("+, - or ]")
		}
		factor, numbered := p.readFactor()
		if numbered {
			p.skip("*")
		}
		if err := p.readProduct(scale * sign * factor); err != nil {
			return err
		}
	}
	line := p.line
	p.advance()
	if p.rows > 0 {
		if p.is("/") {
			return input.Errorf(p.File, line, "only the objective's ] is followed by / 2; in row %s, halve the terms within", input.Quote(p.row.Name()))
		}
		return nil
	}
	if !p.skip("/") || p.kind != number || p.value != 2 {
		return input.Errorf(p.File, line, "the objective's ] must be followed by / 2; double the terms within if they are not to be halved")
	}
	p.advance()
	return nil
}

// readProduct reads "x ^ 2" or "x * y", whose coefficient is c.
func (p *parser) readProduct(c float64) error {
	line := p.line
	x, err := p.readVariable(c)
	if err != nil {
		return err
	}
	y := x
	switch {
	case p.skip("^"):
		if p.kind != number || p.value != 2 {
			return p.unexpected("the exponent 2")
		}
		p.advance()
	case p.skip("*"):
		y, err = p.readVariable(c)
		if err != nil {
			return err
		}
	default:
		return p.unexpected("^ 2 or * after " + input.Quote(x.Name()) + ", since brackets hold only quadratic terms")
	}
	if p.rows == 0 {
		p.builder.Quadratic(c, x, y)
	} else {
		p.variables.AddQuadratic(p.row, c, x, y, line)
	}
	return nil
}
