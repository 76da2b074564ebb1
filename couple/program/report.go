package program

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/admm/admm/internal/input"
)

// Place is the location of a field's numbers in a report. Other tokens between the numbers are skipped, but after
// the first number, a line without a number ends the field.
type Place struct {
	// After is the text that they follow, in whole words. It must occur once, unless Last is set.
	After string
	Last  bool
	// Skip numbers are skipped, and from there one in Every is taken. Zero takes all.
	Skip, Every int
}

var (
	// Fortran writes D or Q for E, and leaves the letter out of an exponent of three digits.
	fortran = regexp.MustCompile(`^([-+]?[\d.]+)[dDqQ]([-+]?\d+)$|^([-+]?\d*\.\d*)([-+]\d{3})$`)
	// malformedNumber matches a token that should be a number: it overflowed its columns, is not finite, or is
	// joined to the next number or to a unit.
	malformedNumber = regexp.MustCompile(`(?i)^(\*{2,}|[-+]?(nan[qs]?|inf|infinity|n/?a|null|none)\W*|[-+]?\.?\d.*|(\*+|±)[-+.\d].*)$`)
)

// report is a batch program's output.
type report struct {
	name string
	text []byte
}

func (r report) errorf(offset int, format string, args ...any) error {
	return input.Errorf(r.name, lineAt(r.text, offset), format, args...)
}

// isInsideToken reports whether offset is between two letters or digits, as "cell 1" ends in "cell 10".
func (r report) isInsideToken(offset int) bool {
	before, _ := utf8.DecodeLastRune(r.text[:offset])
	after, _ := utf8.DecodeRune(r.text[offset:])
	return unicode.In(before, unicode.Letter, unicode.Digit) && unicode.In(after, unicode.Letter, unicode.Digit)
}

// find returns where the text after a location's label starts.
func (r report) find(what string, p Place) (int, error) {
	if p.After == "" {
		return 0, nil
	}
	first, last := -1, -1
	for at := 0; ; at++ {
		i := bytes.Index(r.text[at:], []byte(p.After))
		if i < 0 {
			break
		}
		at += i
		if !r.isInsideToken(at) && !r.isInsideToken(at+len(p.After)) {
			last = at
			if first < 0 {
				first = at
			}
		}
	}
	if first < 0 {
		return 0, input.Errorf(r.name, 0, "it lacks the text %q, which %s should follow", p.After, what)
	}
	if first != last && !p.Last {
		return 0, r.errorf(first, "the text %q is also on line %d; for %s, give more of it or ask for the last",
			p.After, lineAt(r.text, last), what)
	}
	return last + len(p.After), nil
}

// read returns the size numbers at the location p. If alone, the report must hold no others.
func (r report) read(what string, p Place, size int, alone bool) ([]float64, error) {
	at, err := r.find(what, p)
	if err != nil {
		return nil, err
	}
	var values []float64
	skip, seen, seenBeforeLine := p.Skip, 0, -1
	for at < len(r.text) && (alone || len(values) < size) {
		if r.text[at] == '\n' {
			if !alone && len(values) > 0 && seen == seenBeforeLine {
				break
			}
			seenBeforeLine = seen
		}
		token := tokenAt(r.text, at)
		v, isNumber := parseNumber(token)
		isMalformed := !isNumber && len(token) > 0 && malformedNumber.Match(token)
		switch {
		case !isNumber && !isMalformed:
		case skip > 0:
			skip, seen = skip-1, seen+1
		case isMalformed:
			return nil, r.errorf(at, "%s has %s at index %d, which is not a finite number",
				what, input.Quote(string(token)), len(values))
		default:
			values, skip, seen = input.Append(values, v), max(p.Every-1, 0), seen+1
		}
		at += max(len(token), 1)
	}
	if len(values) != size {
		return nil, r.errorf(at, "found %d numbers for %s, whose size is %d", len(values), what, size)
	}
	return values, nil
}

const plusMinus = "+/-"

// tokenAt returns the token at the offset start, which is empty at a separator.
func tokenAt(text []byte, start int) []byte {
	for end := start; end < len(text); end++ {
		switch text[end] {
		case ' ', '\t', '\r', '\n', '\f', 0, ',', ';', ':', '=', '|', '(', ')', '[', ']', '{', '}', '"':
			return text[start:end]
		case plusMinus[0]:
			if bytes.HasPrefix(text[end:], []byte(plusMinus)) {
				if end == start {
					end += len(plusMinus)
				}
				return text[start:end]
			}
		}
	}
	return text[start:]
}

func parseNumber(token []byte) (float64, bool) {
	if v, ok := input.Number(token, '.'); ok || len(token) == 0 {
		return v, ok
	}
	parts := fortran.FindSubmatch(token)
	if parts == nil {
		return 0, false
	}
	return input.Number(bytes.Join([][]byte{parts[1], parts[3], []byte("e"), parts[2], parts[4]}, nil), '.')
}
