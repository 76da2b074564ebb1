package input

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Fold returns what a name has in common with its other spellings, which differ
// in letter case, in spacing, or in how their accents are encoded.
func Fold(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(norm.NFC.String(name)), " "))
}

// Index finds names in a list, accepting an inexact spelling if the match is unambiguous.
type Index struct {
	names         []string
	fold          func(string) string
	exact, folded map[string]int
}

// NewIndex returns the index of names. Spellings are alike if fold makes them equal.
func NewIndex(names []string, fold func(string) string) *Index {
	x := &Index{names: names, fold: fold, exact: make(map[string]int, len(names))}
	for j, name := range names {
		x.exact[name] = j
	}
	return x
}

// Find returns the index of name, or else of the only name like it, or else −1.
func (x *Index) Find(name string) int {
	if j, found := x.exact[name]; found {
		return j
	}
	if x.folded == nil {
		x.folded = make(map[string]int, len(x.names))
		for j, other := range x.names {
			key := x.fold(other)
			if _, taken := x.folded[key]; taken {
				j = -1
			}
			x.folded[key] = j
		}
	}
	if j, found := x.folded[x.fold(name)]; found {
		return j
	}
	return -1
}
