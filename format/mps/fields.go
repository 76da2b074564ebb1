package mps

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/admm/admm/internal/input"
)

// fields are the six fields of a line of data. Those that it lacks are empty.
type fields struct {
	kind, leadingName string // a type of row or bound; a row, a column or a set
	pairs             [2]pair
}

// A pair is a name with a number.
type pair struct {
	name, text string
	value      float64
}

// A layout describes the lines of one section.
type layout struct {
	expected string
	// assign assigns the tokens of a free-format line to empty fields, if their count allows.
	assign func(f *fields, tokens []string) bool
	// complete reports whether the fields are those that the section needs.
	complete func(fields) bool
	read     func(*parser, *fields) error
}

// splitTokens appends the tokens of line, but no more than show that there are too many.
func splitTokens(tokens []string, line string) []string {
	const enough = 8
	for i := 0; i < len(line) && len(tokens) < enough; i++ {
		if line[i] > ' ' {
			start := i
			for i < len(line) && line[i] > ' ' {
				i++
			}
			tokens = append(tokens, line[start:i])
		}
	}
	return tokens
}

// splitFields fills p.fields from the line's tokens, as free format does, and failing
// that from its columns. Once a name has held a space, the columns come first.
func (p *parser) splitFields(line string) error {
	if p.spaced && p.splitColumns(line) {
		return nil
	}
	line = p.dropComment(line)
	p.fields = fields{}
	assigned := p.data.assign(&p.fields, p.tokens)
	bad := p.parseNumbers(&p.fields)
	switch {
	case assigned && bad == "" || p.splitColumns(line):
		return nil
	case bad != "":
		return p.Errorf("%s is not a number; a line of %s holds %s", input.Quote(bad), p.section, p.data.expected)
	}
	return p.Errorf("a line of %s holds %s, but this one is %s",
		p.section, p.data.expected, input.Quote(strings.Join(p.tokens, " ")))
}

// dropComment cuts the line at a third or later token that starts with $ and is no name.
func (p *parser) dropComment(line string) string {
	for k := 2; k < len(p.tokens); k++ {
		token := p.tokens[k]
		if token[0] != '$' {
			continue
		}
		if _, isColumn := p.builder.FindVariable(token); !isColumn && p.lookUpRow(token) == nil {
			p.Notef(p.Number, "the text from $ on is read as a comment; some solvers read it as data")
			p.tokens = p.tokens[:k]
			return line[:offsetOf(line, p.tokens)]
		}
	}
	return line
}

// offsetOf returns where the last of tokens, the first ones of line, ends.
func offsetOf(line string, tokens []string) int {
	end := 0
	for _, token := range tokens {
		end += strings.Index(line[end:], token) + len(token)
	}
	return end
}

// fixedColumns are where the fields of fixed format start and end, counted from 0.
var fixedColumns = [6][2]int{{1, 3}, {4, 12}, {14, 22}, {24, 36}, {39, 47}, {49, 61}}

// splitColumns fills p.fields from the columns of fixed format. It fails where text lies between them.
func (p *parser) splitColumns(line string) bool {
	part := func(from, to int) string { return strings.Trim(line[min(from, len(line)):min(to, len(line))], " ") }
	var text [6]string
	end := 0
	for k, columns := range fixedColumns {
		if part(end, columns[0]) != "" {
			return false
		}
		text[k], end = part(columns[0], columns[1]), columns[1]
	}
	f := fields{text[0], text[1], [2]pair{{name: text[2], text: text[3]}, {name: text[4], text: text[5]}}}
	if part(end, len(line)) != "" || strings.Contains(line, "\t") || !p.data.complete(f) || p.parseNumbers(&f) != "" {
		return false
	}
	p.spaced = p.spaced || slices.ContainsFunc(text[:], func(s string) bool { return strings.Contains(s, " ") })
	p.fields = f
	return true
}

// parseNumbers fills in the values, and returns the first text that is not a number.
func (p *parser) parseNumbers(f *fields) (bad string) {
	for k := range f.pairs {
		text := f.pairs[k].text
		if text == "" {
			break
		}
		if text == p.lastNumber.text { // models repeat a few numbers, such as 1 and -1
			f.pairs[k].value = p.lastNumber.value
			continue
		}
		value, err := strconv.ParseFloat(text, 64)
		if err != nil && strings.ContainsAny(text, "dD") {
			value, err = strconv.ParseFloat(fortranExponent.Replace(text), 64)
			if err == nil {
				p.Notef(p.Number, "the D in %s is read as an exponent; some solvers stop reading at it",
					input.Quote(text))
			}
		}
		if err != nil && !errors.Is(err, strconv.ErrRange) || math.IsNaN(value) {
			return text
		}
		f.pairs[k].value = value
		p.lastNumber = f.pairs[k]
	}
	return ""
}

var fortranExponent = strings.NewReplacer("d", "e", "D", "e")

// assignNameAndPairs assigns leadingName and one or two pairs.
func assignNameAndPairs(f *fields, tokens []string) bool {
	f.leadingName = tokens[0]
	return assignPairs(f, tokens[1:])
}

func assignPairs(f *fields, tokens []string) bool {
	if len(tokens) != 2 && len(tokens) != 4 {
		return false
	}
	for k := range len(tokens) / 2 {
		f.pairs[k].name, f.pairs[k].text = tokens[2*k], tokens[2*k+1]
	}
	return true
}

// hasPairs reports whether f has no type, and one or two whole pairs.
func hasPairs(f fields) bool {
	return f.kind == "" && f.pairs[0].name != "" && f.pairs[0].text != "" &&
		(f.pairs[1].name == "") == (f.pairs[1].text == "")
}

// given returns the pairs that the line has.
func (f *fields) given() []pair {
	if f.pairs[1].name == "" {
		return f.pairs[:1]
	}
	return f.pairs[:]
}

// noteSet warns about a second set of right-hand sides, ranges or bounds. A blank name continues the last.
func (p *parser) noteSet(name string) {
	if last := p.sets[p.section]; name != "" && name != last {
		p.sets[p.section] = strings.Clone(name)
		if last != "" {
			p.Notef(p.Number, "%s has a further set, %s; all sets are used, but some solvers use only the first",
				p.section, input.Quote(name))
		}
	}
}
