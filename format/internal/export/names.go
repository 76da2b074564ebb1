package export

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/admm/admm/internal/input"
)

// CPLEX and GLPK take names of 255 bytes. The rest is reserved for a prefix and a number.
const longestName, longestStem = 255, 240

// Spelling says which names a format holds.
type Spelling struct {
	// Forbidden are the characters that no name has, besides blanks and what cannot be printed.
	Forbidden string
	// Misread reports whether a name of the other characters would be taken for something else.
	Misread func(name string) bool
	// IsExpression, if set, reports whether a name's punctuation could be read as operators.
	IsExpression func(name string) bool
}

// sanitize returns name if it is valid in the format, and otherwise a similar valid name.
func (s Spelling) sanitize(name string) string {
	if len(name) > longestName {
		name = name[:longestStem]
	}
	name = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsGraphic(r) && !unicode.IsSpace(r) && r != unicode.ReplacementChar &&
			!strings.ContainsRune(s.Forbidden, r):
			return r
		case r == '[':
			return '('
		case r == ']':
			return ')'
		}
		return '_'
	}, name)
	if s.IsExpression != nil && s.IsExpression(name) {
		name = strings.Map(func(r rune) rune {
			if r < unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
				return '_'
			}
			return r
		}, name)
	}
	if s.Misread(name) {
		return "_" + name[:min(len(name), longestStem)]
	}
	return name
}

// Names is a set of names in use.
type Names map[string]int

// Unused takes and returns name, with a number after it if it is in use.
func (n Names) Unused(name string) string {
	fresh, stem := name, strings.ToValidUTF8(name[:min(len(name), longestStem)], "")
	for n[fresh] > 0 {
		n[name]++
		fresh = stem + "_" + strconv.Itoa(n[name])
	}
	n[fresh] = 1
	return fresh
}

// Respell changes the names that the format cannot hold, or that repeat, and returns those in use.
func (p *Program) Respell(s Spelling) (variables, rows Names) {
	p.Name = strings.Join(strings.FieldsFunc(p.Name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }), " ")
	return p.respell(s, "variable", len(p.Variables), func(j int) *string { return &p.Variables[j].Name }),
		p.respell(s, "row", len(p.Rows), func(i int) *string { return &p.Rows[i].Name })
}

// respell lets the sound names keep themselves before the others choose.
func (p *Program) respell(s Spelling, noun string, count int, name func(int) *string) Names {
	used := make(Names, count)
	var faulty []*string
	for i := range count {
		if own := *name(i); used[own] == 0 && s.sanitize(own) == own {
			used[own] = 1
		} else {
			faulty = append(faulty, name(i))
		}
	}
	var before []string
	for _, own := range faulty {
		before, *own = append(before, *own), used.Unused(s.sanitize(*own))
	}
	if len(faulty) > 0 {
		p.addWarning(noun, before, fmt.Sprintf("renamed to suit the format, as in %s", input.Quote(*faulty[0])))
	}
	return used
}

// DropNames notes that the format has none.
func (p *Program) DropNames(format string) {
	if p.named {
		p.Notes = append(p.Notes, format+" has no names; the variables keep their order")
	}
}
