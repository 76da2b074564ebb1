package csv

import (
	"bytes"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/table"
)

// The decimal separators, as indices into an evidence.
const (
	point = iota
	comma
	decimalSeparators = ".,"
)

// number reads a cell that is a number with either decimal separator.
func number(cell []byte) (value float64, decimal int, ok bool) {
	value, ok = input.Number(cell, decimalSeparators[point])
	if ok {
		return value, point, true
	}
	value, ok = input.Number(cell, decimalSeparators[comma])
	return value, comma, ok
}

// A use is what a column shows of one separator.
type use struct {
	line int    // of the first number that has the separator, or 0
	text string // that number
	sure bool   // some number's separator cannot be a thousands separator
}

// evidence is what a column shows of each separator.
type evidence [len(decimalSeparators)]use

// observe records a number, which may have the separator.
func (u *use) observe(number []byte, decimal byte, line int) {
	integerPart, fraction, found := bytes.Cut(number, []byte{decimal})
	if !found {
		return
	}
	if u.line == 0 {
		u.line, u.text = line, string(number)
	}
	const group = 3 // digits between thousands separators
	integerPart = bytes.TrimLeft(integerPart, "+-")
	u.sure = u.sure || len(fraction) != group || len(integerPart) == 0 || len(integerPart) > group ||
		integerPart[0] == '0' || bytes.ContainsAny(fraction, "eE")
}

func (e *evidence) add(other *evidence) {
	for decimal, u := range other {
		if first := &e[decimal]; u.line > 0 && (first.line == 0 || u.line < first.line) {
			first.line, first.text = u.line, u.text
		}
		e[decimal].sure = e[decimal].sure || u.sure
	}
}

// checkDecimalSeparators rejects the columns whose points or commas may be thousands separators.
func (r *reader) checkDecimalSeparators() error {
	columns := make([]evidence, len(r.Columns))
	var file evidence
	for j := range columns {
		for _, p := range r.parsers {
			columns[j].add(&p.evidence[j])
		}
		if r.roles[j] == asFound {
			file.add(&columns[j])
		}
	}
	for j := range columns {
		if err := r.checkDecimalSeparator(r.Columns[j].Name, &columns[j], &file); err != nil && r.roles[j] == asText {
			r.Columns[j].Values = nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// checkDecimalSeparator accepts a separator that the column shows to be decimal, or else that is the
// file's only one, and is shown to be decimal there or is usual with its field separator.
func (r *reader) checkDecimalSeparator(name string, column, file *evidence) error {
	for decimal, u := range column {
		location, other := table.Place{File: r.file, Line: u.line, Column: name}, column[1-decimal]
		usual := (decimal == comma) == (r.separator == ';')
		switch {
		case u.line == 0:
		case other.line > 0 && u.line > other.line:
			return location.Errorf("%s has another decimal mark than %s on line %d; use one, and no thousands marks",
				input.Quote(u.text), input.Quote(other.text), other.line)
		case other.line > 0 || u.sure:
		case file[1-decimal].sure || !file[decimal].sure && !usual:
			return location.Errorf("the %q in %s may mark decimals or thousands; remove thousands marks, or write one more decimal place", decimalSeparators[decimal:decimal+1], input.Quote(u.text))
		}
	}
	return nil
}
