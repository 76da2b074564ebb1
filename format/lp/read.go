// Package lp reads linear and quadratic programs in the CPLEX LP format:
//
//	Minimize
//	 cost: 2 x - y + [ x^2 + 2 x * y + 4 y^2 ] / 2
//	Subject To
//	 total: x + y <= 10
//	 disc: [ x^2 + y^2 ] <= 50
//	Bounds
//	 -1 <= y <= 4
//	End
//
// A variable is at least 0 unless Bounds says otherwise. Where solvers disagree
// on a file's meaning, the reader returns a note.
package lp

import (
	"io"
	"math"
	"strings"

	"github.com/admm/admm/format/internal/dialect"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

// Read reads a model from r, which messages call name. The notes are warnings about text
// that other programs may read in another way. Invalid text gives an error
// that names the line and matches admm.ErrInvalid.
func Read(r io.Reader, name string) (model *qp.Model, notes []string, err error) {
	p := &parser{Lines: input.NewLines(r, name)}
	p.variables = dialect.Variables{Builder: &p.builder, Lines: p.Lines, Signs: typeset}
	p.advance()
	if err := p.readObjective(); err != nil {
		return nil, nil, err
	}
	for p.text != end {
		if err := p.readSection(); err != nil {
			return nil, nil, err
		}
	}
	if p.rest != "" {
		return nil, nil, p.Errorf("End must stand alone on its line, but %s follows", input.Quote(p.rest))
	}
	if err := p.checkNames(); err != nil {
		return nil, nil, err
	}
	return p.variables.Finish(end, '\\')
}

type parser struct {
	scanner
	builder   qp.Builder
	variables dialect.Variables

	// rows counts the rows started, so it is 0 within the objective.
	rows int
	row  qp.Row
	// lastUse holds, by variable, 1 + the value of rows at its last linear term.
	lastUse []int

	// suspectNames are the names of the variables that may be expressions.
	suspectNames []locatedText
	// unhyphenated holds, by variable, whether some use of it is not hyphenated.
	unhyphenated []bool
}

// readObjective reads the first section, and stops at the next heading.
func (p *parser) readObjective() error {
	if p.kind == label && headings[strings.ToLower(p.text)] != "" {
		return p.Errorf("%s starts a file in lp_solve's format; CPLEX LP format has no colon there",
			input.Quote(p.text+":"))
	}
	if p.kind != heading || p.text != minimize && p.text != maximize {
		return p.unexpected("Minimize or Maximize")
	}
	if p.text == maximize {
		p.builder.Maximize()
	}
	p.advance()
	if p.kind == label {
		p.advance()
	}
	sum, err := p.readSum()
	if err != nil {
		return err
	}
	if math.IsInf(sum.constant, 0) {
		return p.Errorf("the objective's constant is infinite")
	}
	p.builder.Constant(sum.constant)
	if err := p.addCommentConstant(sum); err != nil {
		return err
	}
	if p.kind != heading {
		return p.unexpected("+, - or Subject To")
	}
	return nil
}

// readSection reads from a heading to the next one.
func (p *parser) readSection() error {
	section := p.text
	if section == minimize || section == maximize {
		return p.Errorf("the file has a second objective")
	}
	for p.advance(); p.kind != heading; {
		var err error
		switch {
		case p.kind == endOfFile:
			err = p.unexpected("more of " + section)
		case section == subjectTo || section == lazyRows:
			err = p.readRow()
		case section == userCuts:
			err = p.readUserCut()
		case section == generalRows || section == piecewise:
			err = p.Errorf("%s: %s", section, dialect.NoGeneral)
		case section == bounds:
			err = p.readBound()
		case section == semicontinuous:
			err = p.Errorf("%s is under %s: %s", input.Quote(p.text), section, dialect.NoSemicontinuous)
		case section == orderedSets:
			err = p.Errorf("%s", dialect.NoSOS)
		default:
			err = p.Errorf("%s is under %s: %s", input.Quote(p.text), section, dialect.NoIntegers)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
