package mps

import (
	"cmp"
	"strings"

	"github.com/admm/admm/internal/input"
)

// settings are what OBJSENSE, OBJNAME and the comments before the data state about the objective.
type settings struct {
	sense, commentSense sense
	objectiveName       string
	objectiveNameLine   int
	writtenByGLPK       bool
}

// A sense is the direction of the objective. Its line is zero while it is absent.
type sense struct {
	maximize bool
	line     int
}

// parseSense returns the direction that text names, or the zero sense.
func parseSense(text string, line int) sense {
	switch strings.ToUpper(strings.TrimSpace(text)) {
	case "MAX", "MAXIMIZE", "MAXIMISE":
		return sense{true, line}
	case "MIN", "MINIMIZE", "MINIMISE":
		return sense{false, line}
	}
	return sense{}
}

// readComment reads PuLP's "SENSE:Maximize", and the "Format:" line that ends GLPK's header, before ROWS.
func (p *parser) readComment(comment string) {
	if p.data != nil {
		return
	}
	key, value, _ := strings.Cut(comment, ":")
	switch {
	case strings.EqualFold(strings.TrimSpace(key), "SENSE"):
		p.commentSense = cmp.Or(parseSense(value, p.Number), p.commentSense)
	case strings.TrimSpace(key) == "Format":
		value = strings.TrimSpace(value)
		p.writtenByGLPK = value == "Free MPS" || value == "Fixed MPS"
	}
}

// readSetting reads the one value of OBJSENSE or OBJNAME.
func (p *parser) readSetting(value string) error {
	section := p.section
	p.section = ""
	if section == "OBJNAME" {
		if p.objective != nil && p.objective != p.freeRows[value] {
			return p.Errorf("OBJNAME %s must come before ROWS", input.Quote(value))
		}
		p.objectiveName, p.objectiveNameLine = strings.Clone(value), p.Number
		return nil
	}
	p.sense = parseSense(value, p.Number)
	if p.sense.line == 0 {
		return p.Errorf("OBJSENSE is %s, but must be MIN or MAX", input.Quote(value))
	}
	return nil
}

// addConstant adds the constant that the objective row's right-hand side stands for.
func (p *parser) addConstant(rhs float64) {
	if p.writtenByGLPK {
		p.builder.Constant(rhs)
		p.Notef(p.Number, "RHS on the objective row gives the constant %v, since GLPK wrote the file; "+
			"other solvers take the other sign", rhs)
		return
	}
	p.builder.Constant(-rhs)
	p.Notef(p.Number, "RHS on the objective row gives the constant %v; GLPK takes the other sign", -rhs)
}

// finishObjective sets the direction, for which OBJSENSE overrides a comment, and checks OBJNAME.
func (p *parser) finishObjective() error {
	if p.objectiveName != "" && p.objective == nil {
		return input.Errorf(p.File, p.objectiveNameLine, "OBJNAME is %s, but ROWS has no N row of that name",
			input.Quote(p.objectiveName))
	}
	switch comment := p.commentSense; {
	case p.sense.line == 0 && comment.maximize:
		p.Notef(comment.line, "the objective is maximized, as the SENSE comment states; HiGHS ignores that comment")
	case comment.line != 0 && comment.maximize != p.sense.maximize:
		p.Notef(comment.line, "the SENSE comment is ignored, since OBJSENSE on line %d contradicts it", p.sense.line)
	}
	if cmp.Or(p.sense, p.commentSense).maximize {
		p.builder.Maximize()
	}
	return nil
}
