package conic

import (
	"strconv"
	"strings"

	"github.com/admm/admm/internal/input"
)

// Tokenizer reads a file token by token, within its lines. After the first error every number
// is zero, so that a caller need look at FirstError only once for each line.
type Tokenizer struct {
	*input.Lines
	// FirstError stays nil until a read fails; later errors do not overwrite it.
	FirstError error

	blank [256]bool
	rest  string
}

// NewTokenizer returns a Tokenizer that splits lines at spaces, tabs and the given characters.
func NewTokenizer(lines *input.Lines, separators string) Tokenizer {
	w := Tokenizer{Lines: lines}
	for _, c := range []byte(" \t" + separators) {
		w.blank[c] = true
	}
	return w
}

// Fail records an error at the current line, unless there is one already.
func (w *Tokenizer) Fail(format string, args ...any) {
	if w.FirstError == nil {
		w.FirstError = w.Errorf(format, args...)
	}
}

// Line moves to the next line that has a token and starts with none of the comment
// characters. It returns false at the end of the file, and after an error.
func (w *Tokenizer) Line(comments string) bool {
	for w.FirstError == nil {
		line, more := w.Next()
		w.rest = line
		if !more {
			w.FirstError = w.Err()
			break
		}
		if w.More() && strings.IndexByte(comments, w.rest[0]) < 0 {
			return true
		}
	}
	w.rest = ""
	return false
}

// Need is Line where the file may not end yet.
func (w *Tokenizer) Need(comments, expected string) bool {
	if !w.Line(comments) {
		w.Fail("the file ends before %s; it may be cut short", expected)
	}
	return w.FirstError == nil
}

// More reports whether the line has another token.
func (w *Tokenizer) More() bool {
	for w.rest != "" && w.blank[w.rest[0]] {
		w.rest = w.rest[1:]
	}
	return w.rest != ""
}

// Rest returns what is left of the line, from its next token on.
func (w *Tokenizer) Rest() string {
	w.More()
	return w.rest
}

// NextToken returns the line's next token, or nothing at its end.
func (w *Tokenizer) NextToken() string {
	rest, end := w.Rest(), 0
	for end < len(rest) && !w.blank[rest[end]] {
		end++
	}
	w.rest = rest[end:]
	return rest[:end]
}

// End fails unless the line has no more tokens.
func (w *Tokenizer) End() {
	if w.More() {
		w.unexpected("the end of the line", w.NextToken())
	}
}

func (w *Tokenizer) unexpected(expected, token string) {
	if token == "" {
		w.Fail("expected %s, found the end of the line", expected)
	} else {
		w.Fail("expected %s, found %s", expected, input.Quote(token))
	}
}

// Integer reads an integer in [minValue, maxValue], which messages call what.
func (w *Tokenizer) Integer(what string, minValue, maxValue int) int {
	token := w.NextToken()
	value, err := strconv.Atoi(token)
	switch {
	case w.FirstError != nil:
	case err != nil:
		w.unexpected(what, token)
	case maxValue < minValue:
		w.Fail("%s is %d, but the file declares none", what, value)
	case value < minValue || value > maxValue:
		w.Fail("%s is %d, but must lie between %d and %d", what, value, minValue, maxValue)
	default:
		return value
	}
	return 0
}

// Real reads a finite number.
func (w *Tokenizer) Real() float64 {
	token := w.NextToken()
	value, ok := input.Number([]byte(token), '.')
	if !ok {
		w.unexpected("a finite number", token)
		return 0
	}
	return value
}
