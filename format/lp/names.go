package lp

import (
	"slices"
	"strings"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

// The format allows most punctuation in a name, so a typed expression such as x/2 would be read as a new variable.
// This file tells such expressions from names such as flow(a,1) or km/h.

const (
	// operators are the characters that a name may contain, and that an expression would use as operators.
	operators = "(){}/,;!|+-"

	noDivision    = "the format has no division, so write a decimal coefficient, as in 0.5 x"
	noParentheses = "the format has no parentheses or functions, so write each term with its coefficient, as in 2 x + 2 y"
)

// functions are the names that make f(x) a function call and not a subscript.
var functions = []string{
	"abs", "sqrt", "sqr", "exp", "log", "ln", "log2", "log10", "pow", "min", "max", "sin", "cos", "tan",
}

// hasGrouping reports whether name starts with a parenthesis or the like, or has one without its partner.
func hasGrouping(name string) bool {
	return strings.IndexAny(name, "({|") == 0 ||
		strings.Count(name, "(") != strings.Count(name, ")") || strings.Count(name, "{") != strings.Count(name, "}")
}

// splitOperands returns the operands that name would have as an expression, or nil if it has no such form.
func splitOperands(name string) []string {
	if !strings.ContainsAny(name, operators) {
		return nil
	}
	isOperator := func(r rune) bool { return strings.ContainsRune(operators, r) }
	if hasGrouping(name) {
		return strings.FieldsFunc(name, isOperator)
	}
	depth := 0
	operands := strings.FieldsFunc(name, func(r rune) bool {
		switch r {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		default:
			return depth == 0 && isOperator(r)
		}
		return false
	})
	if len(operands) != 1 || operands[0] != name {
		return operands
	}
	function, arguments, found := strings.Cut(name, "(")
	if found && (slices.Contains(functions, strings.ToLower(function)) || strings.Contains(arguments, "-")) {
		return strings.FieldsFunc(arguments, isOperator)
	}
	return nil
}

// mayBeExpression reports whether the reader rejects name, in some model.
func mayBeExpression(name string) bool { return hasGrouping(name) || splitOperands(name) != nil }

// recordUse records the current token as a use of x. It rejects a typed parenthesis at once, since the syntax error
// that may follow would hide the cause.
func (p *parser) recordUse(x qp.Variable) error {
	if x.Index() < len(p.unhyphenated) {
		p.unhyphenated[x.Index()] = p.unhyphenated[x.Index()] || !p.hyphenated
		return nil
	}
	p.unhyphenated = input.Append(p.unhyphenated, !p.hyphenated)
	if !strings.ContainsAny(x.Name(), operators) {
		return nil
	}
	if p.writer == unknownWriter && hasGrouping(x.Name()) {
		return p.Errorf("%s is part of an expression, not a name; %s", input.Quote(x.Name()), noParentheses)
	}
	p.suspectNames = input.Append(p.suspectNames, locatedText{x.Name(), p.line})
	return nil
}

// checkNames rejects the names that may be expressions, and the expressions that may be names.
// It needs all of the variables.
func (p *parser) checkNames() error {
	quotients := map[string]string{} // the first name of the form x/2, by x
	for _, name := range p.suspectNames {
		operands := splitOperands(name.text)
		if variable := p.findOperandVariable(operands); variable != "" {
			return input.Errorf(p.File, name.line,
				"%s may be a name or an expression in the variable %s; rename it, or: %s",
				input.Quote(name.text), input.Quote(variable), suggestRewrite(name.text))
		}
		if p.writer != unknownWriter || len(operands) != 2 || name.text != operands[0]+"/"+operands[1] ||
			!isNumber(operands[1]) {
			continue
		}
		// A single quotient is the variable in other units, so either reading gives the same objective.
		if other, found := quotients[operands[0]]; found {
			return input.Errorf(p.File, name.line,
				"%s and %s may be two names or quotients of one variable; rename them, or: %s",
				input.Quote(other), input.Quote(name.text), noDivision)
		}
		quotients[operands[0]] = name.text
		p.Notef(name.line, "%s is read as the name of a variable; %s", input.Quote(name.text), noDivision)
	}
	return p.checkHyphens()
}

// findOperandVariable returns a variable among the operands if each is a number or a multiple of a variable, or "".
func (p *parser) findOperandVariable(operands []string) string {
	variable := ""
	for _, operand := range operands {
		if isNumber(operand) {
			continue
		}
		variable = strings.TrimLeft(operand, "0123456789.")
		if _, found := p.builder.FindVariable(variable); !found {
			return ""
		}
	}
	return variable
}

// suggestRewrite says how to write the expression that name may be.
func suggestRewrite(name string) string {
	switch {
	case strings.Contains(name, "/"):
		return noDivision
	case hasGrouping(name) || strings.HasSuffix(name, ")"):
		return noParentheses
	}
	return "separate terms by + or - between blanks, " +
		"and write each row or bound on its own line, with no other punctuation"
}

// hyphens records the pairs such as ship_NY-LA, which are two terms unless the file's writer leaves signs in names.
type hyphens struct {
	pairs []hyphenatedPair
	// awaitsRight is set between the two names of the last pair.
	awaitsRight bool
	// hasSpacedCoefficient is set once a blank separates a coefficient from its variable.
	hasSpacedCoefficient bool
}

type hyphenatedPair struct {
	left, right string
	line        int
}

// recordHyphen marks the name in the next n bytes if it is part of a pair.
func (s *scanner) recordHyphen(n int) {
	if s.awaitsRight {
		s.pairs[len(s.pairs)-1].right = strings.Clone(s.rest[:n])
		s.hyphenated = true
	}
	s.awaitsRight = n+1 < len(s.rest) && s.rest[n] == '-' && isLetter(s.rest[n+1])
	if s.awaitsRight {
		s.pairs = input.Append(s.pairs, hyphenatedPair{left: strings.Clone(s.rest[:n]), line: s.line})
		s.hyphenated = true
	}
}

// checkHyphens rejects a pair whose names occur only in pairs, in a file that otherwise separates its tokens by blanks.
func (p *parser) checkHyphens() error {
	if !p.hasSpacedCoefficient {
		return nil
	}
	isOnlyHyphenated := func(name string) bool {
		x, found := p.builder.FindVariable(name)
		return found && !p.unhyphenated[x.Index()]
	}
	for _, pair := range p.pairs {
		if isOnlyHyphenated(pair.left) && isOnlyHyphenated(pair.right) {
			return input.Errorf(p.File, pair.line,
				"%s may be one name or a difference; write _ in a name, or put blanks around a minus sign",
				input.Quote(pair.left+"-"+pair.right))
		}
	}
	return nil
}
