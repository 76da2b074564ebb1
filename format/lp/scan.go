package lp

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/admm/admm/internal/input"
)

type kind byte

const (
	endOfFile  kind = iota
	heading         // the text is the section
	label           // a name before a colon, which the text leaves out
	name            // of a variable
	number          // without a sign
	comparison      // the text is "<=", ">=" or "="
	symbol          // one of + - * ^ / [ ] : or ->
	malformed       // a number that is none
)

type token struct {
	kind  kind
	text  string
	value float64
	line  int
	first bool // on its line
	// hyphenated is set for a name that a minus sign joins to another name, without blanks.
	hyphenated bool
}

// The sections.
const (
	minimize       = "Minimize"
	maximize       = "Maximize"
	subjectTo      = "Subject To"
	lazyRows       = "Lazy Constraints"
	userCuts       = "User Cuts"
	generalRows    = "General Constraints"
	piecewise      = "PWLObj"
	bounds         = "Bounds"
	integers       = "Generals"
	binaries       = "Binaries"
	semicontinuous = "Semi-continuous"
	orderedSets    = "SOS"
	end            = "End"
)

// headings gives the section for each spelling, in lower case.
var headings = map[string]string{
	"min": minimize, "minimize": minimize, "minimise": minimize, "minimum": minimize,
	"max": maximize, "maximize": maximize, "maximise": maximize, "maximum": maximize,
	"subject to": subjectTo, "such that": subjectTo, "st": subjectTo, "s.t.": subjectTo, "st.": subjectTo,
	"lazy constraints": lazyRows, "user cuts": userCuts, "general constraints": generalRows, "pwlobj": piecewise,
	"bounds": bounds, "bound": bounds,
	"generals": integers, "general": integers, "gen": integers, "integers": integers, "integer": integers,
	"binaries": binaries, "binary": binaries, "bin": binaries,
	"semi-continuous": semicontinuous, "semis": semicontinuous, "semi": semicontinuous,
	"sos": orderedSets, "end": end,
}

const (
	blanks = " \t\v\f\x1a" // the last ends files from DOS
	// delimiters end a name. A slash or a bracket may be inside one.
	delimiters = blanks + "+-*^:<>=[]"
	// typeset are the signs that a word processor puts in place of those.
	typeset = "−–—≤≥×·²"
)

// A scanner cuts the text into tokens.
type scanner struct {
	*input.Lines
	token        // the current one
	rest  string // of the line, after the token, without blanks at its ends or a comment

	comments
	hyphens
}

func (s *scanner) advance() {
	s.token = token{first: s.rest == ""}
	for s.rest == "" {
		line, more := s.Next()
		s.line = s.Number
		if !more {
			return
		}
		line, comment, hasComment := strings.Cut(line, `\`)
		if hasComment {
			s.readComment(comment)
		}
		s.rest = strings.Trim(line, blanks)
		if s.rest != "" && (s.scanHeading(line[0] <= ' ') || s.scanLabel()) {
			return
		}
	}
	s.line = s.Number
	switch c := s.rest[0]; {
	case isDigit(c) || c == '.':
		s.scanNumber()
	case c == '<' || c == '>' || c == '=':
		s.scanComparison()
	case strings.HasPrefix(s.rest, "->"):
		s.take(symbol, 2)
	case c == '/' || strings.IndexByte(delimiters, c) >= 0:
		s.take(symbol, 1)
	default:
		s.scanName()
	}
}

// take makes the next n bytes the token.
func (s *scanner) take(k kind, n int) {
	s.kind, s.text = k, s.rest[:n]
	for n < len(s.rest) && s.rest[n] <= ' ' && strings.IndexByte(blanks, s.rest[n]) >= 0 {
		n++
	}
	s.rest = s.rest[n:]
}

// scanHeading takes a section's keyword from the start of a line, unless what
// follows shows it to be the name of a row or a variable.
func (s *scanner) scanHeading(indented bool) bool {
	const longest = len("semi-continuous")
	word, after := cutWord(s.rest)
	if len(word) > longest {
		return false
	}
	word = strings.ToLower(word)
	switch word {
	case "subject", "such", "lazy", "user", "general":
		second, rest := cutWord(after)
		if phrase := word + " " + strings.ToLower(second); headings[phrase] != "" {
			word, after = phrase, rest
		}
	}
	section := headings[word]
	if section == "" {
		return false
	}
	if section == lazyRows && (after == "1" || after == "2" || after == "3") {
		after = "" // Gurobi's laziness level
	}
	if after != "" {
		startsTerms := section == minimize || section == maximize || !indented
		if strings.ContainsAny(after[:1], ":<>=*^") || strings.EqualFold(after, "free") ||
			!startsTerms && strings.ContainsAny(after[:1], "+-") {
			return false
		}
	}
	s.kind, s.text, s.rest = heading, section, after
	s.section = section
	return true
}

func cutWord(text string) (word, after string) {
	for i := range len(text) {
		if text[i] <= ' ' {
			return text[:i], strings.TrimLeft(text[i:], blanks)
		}
	}
	return text, ""
}

// scanLabel takes a row's name from the start of a line, where it may hold signs and start with a digit.
func (s *scanner) scanLabel() bool {
	before, _, found := strings.Cut(s.rest, ":")
	text := strings.TrimRight(before, blanks)
	if !found || text == "" || strings.ContainsAny(text, blanks+"<>=") {
		return false
	}
	s.take(label, len(before)+1)
	s.text = text
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isLetter reports whether c is an ASCII letter, an underscore or a byte of a character outside ASCII.
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= utf8.RuneSelf }

// scanNumber takes digits and points, and an exponent if that has digits: "2e" is twice e.
func (s *scanner) scanNumber() {
	skipDigits := func(n int) int {
		for n < len(s.rest) && (isDigit(s.rest[n]) || s.rest[n] == '.') {
			n++
		}
		return n
	}
	n := skipDigits(0)
	if n+1 < len(s.rest) && (s.rest[n] == 'e' || s.rest[n] == 'E') {
		digits := n + 1
		if s.rest[digits] == '+' || s.rest[digits] == '-' {
			digits++
		}
		if digits < len(s.rest) && isDigit(s.rest[digits]) {
			n = skipDigits(digits)
		}
	}
	for n+1 < len(s.rest) && s.rest[n] == ',' && isDigit(s.rest[n+1]) { // "1,5" is not 1 times ",5"
		n = skipDigits(n + 1)
	}
	s.hasSpacedCoefficient = s.hasSpacedCoefficient || n+1 < len(s.rest) && s.rest[n] == ' ' && isLetter(s.rest[n+1])
	s.take(number, n)
	var err error
	s.value, err = strconv.ParseFloat(s.text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		s.kind = malformed
	}
}

// scanComparison takes one of <, <=, =<, >, >=, =>, = and ==. A strict one means the same as the other.
func (s *scanner) scanComparison() {
	switch s.rest[:min(2, len(s.rest))] {
	case "<=", "=<", ">=", "=>", "==":
		s.take(comparison, 2)
	default:
		s.take(comparison, 1)
	}
	s.text = strings.Trim(s.text, "=") + "="
}

// scanName takes a name, with any subscripts such as [1,-2] or (1,-2), and a colon after it.
func (s *scanner) scanName() {
	n, depth, parenthesisDepth := 0, 0, 0
	for ; n < len(s.rest); n++ {
		switch c := s.rest[n]; {
		case c > '^' || c < '[' && c > '>' || isDigit(c):
		case c == '[':
			depth++
		case c == ']' && depth > 0:
			depth--
		case c == '(' && n > 0:
			parenthesisDepth++
		case c == ')' && parenthesisDepth > 0:
			parenthesisDepth--
		case c == '-' && parenthesisDepth > 0:
		case (c == '-' || c == '+') && s.writer == blankDelimitedWriter && !strings.HasPrefix(s.rest[n:], "->"):
		case (depth == 0 || c <= ' ') && strings.IndexByte(delimiters, c) >= 0:
			s.takeName(n)
			return
		}
	}
	s.takeName(n)
}

func (s *scanner) takeName(n int) {
	s.recordHyphen(n)
	s.take(name, n)
	switch text := s.text; {
	case strings.HasPrefix(s.rest, ":"):
		s.take(label, 1)
		s.text = text
	case strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity"):
		s.kind, s.value = number, math.Inf(1)
	case strings.EqualFold(text, "nan"):
		s.kind = malformed
	}
}

// is reports whether the token is that symbol.
func (s *scanner) is(text string) bool { return s.kind == symbol && s.text == text }

// skip passes the token if it is that symbol, and reports whether it was.
func (s *scanner) skip(text string) bool {
	if !s.is(text) {
		return false
	}
	s.advance()
	return true
}

// unexpected returns the error for a token that is not what the grammar needs.
func (s *scanner) unexpected(expected string) error {
	switch s.kind {
	case endOfFile:
		if err := s.Err(); err != nil {
			return err
		}
		return s.Errorf("expected %s, but the file ends without End; it may be cut short", expected)
	case malformed:
		return s.Errorf("%s is not a number", input.Quote(s.text))
	case label:
		return s.Errorf("expected %s, found %s", expected, input.Quote(s.text+":"))
	}
	if s.is("/") {
		return s.Errorf("expected %s, found \"/\"; %s", expected, noDivision)
	}
	return s.Errorf("expected %s, found %s%s", expected, input.Quote(s.text), s.suggestHeading())
}

// suggestHeading returns a did-you-mean where the token may be a misspelt heading.
func (t token) suggestHeading() string {
	if t.kind != name || !t.first {
		return ""
	}
	return input.Suggest(t.text, slices.Values([]string{minimize, maximize, subjectTo, bounds, end}))
}
