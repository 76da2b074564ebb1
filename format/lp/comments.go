package lp

import (
	"strings"

	"github.com/admm/admm/internal/input"
)

// A writerKind classifies the program that wrote a file.
type writerKind byte

const (
	unknownWriter writerKind = iota // the file may be typed
	knownWriter
	blankDelimitedWriter // it puts a blank before each operator, and leaves + and - in names
)

// writerHeaders gives the start of the comment with which each program begins a file.
var writerHeaders = map[string]writerKind{
	"SCIP STATISTICS":                blankDelimitedWriter,
	"File written by HiGHS":          blankDelimitedWriter,
	"LP format - for model browsing": blankDelimitedWriter, // Gurobi
	"ENCODING=":                      knownWriter,          // CPLEX
	"Problem name:":                  knownWriter,          // CPLEX and CBC
	"* Problem:":                     knownWriter,          // GLPK
}

// comments holds what a file's comments state.
type comments struct {
	section string // the last heading
	writer  writerKind
	// constants are the values of GLPK's comment "* constant term = 7 *" within the objective.
	constants []locatedText
}

// A locatedText is a part of the file with its line.
type locatedText struct {
	text string
	line int
}

// readComment reads the text after a backslash.
func (s *scanner) readComment(comment string) {
	comment = strings.Trim(comment, blanks)
	switch s.section {
	case "":
		for header, writer := range writerHeaders {
			if strings.HasPrefix(comment, header) {
				s.writer = max(s.writer, writer)
			}
		}
	case minimize, maximize:
		words := strings.Fields(comment)
		if len(words) == 6 && strings.Join(words[:4], " ") == "* constant term =" && words[5] == `*\` {
			s.constants = append(s.constants, locatedText{strings.Clone(words[4]), s.Number})
		}
	}
}

// addCommentConstant adds the constant that GLPK states in a comment to the objective, whose terms were just read.
func (p *parser) addCommentConstant(terms sum) error {
	if len(p.constants) == 0 {
		return nil
	}
	comment := p.constants[len(p.constants)-1]
	value, valid := input.Number([]byte(comment.text), '.')
	switch {
	case !valid:
		return input.Errorf(p.File, comment.line, "the constant term %s is not a number", input.Quote(comment.text))
	case terms.constants > 0 || len(p.constants) > 1:
		return input.Errorf(p.File, comment.line,
			"this comment gives the objective the constant %v, but it already has one; delete one of them", value)
	}
	p.builder.Constant(value)
	p.Notef(comment.line, "the objective has the constant %v that this comment states; HiGHS ignores it", value)
	return nil
}
