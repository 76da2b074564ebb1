package csv

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/table"
)

const notUTF8 = "is not UTF-8; save the file as CSV in UTF-8"

// A parser turns one block at a time into rows.
type parser struct {
	scanner
	reader   *reader
	decimal  int // the decimal separator to try first
	evidence []evidence
	numeric  []bool // whether each column has had a number

	fractionRead float64
	values       []float64 // row by row
	lines        []int     // where each row starts
	words        []word
	spellings    []byte
	blanks       int  // rows of separators alone
	empty        bool // it has skipped a row
}

// A word is a cell that is kept as text. Its spelling starts where the previous one's ends.
type word struct{ row, column, end int32 }

func (r *reader) newParser() input.Parser {
	p := &parser{reader: r, evidence: make([]evidence, len(r.Columns)), numeric: make([]bool, len(r.Columns))}
	p.separator, r.parsers = r.separator, append(r.parsers, p)
	return p
}

// Parse reads the rows of a block.
func (p *parser) Parse(block input.Block) error {
	p.text, p.at, p.line, p.fractionRead = block.Text, 0, block.Line, block.FractionRead
	p.values, p.lines, p.words, p.spellings = p.values[:0], p.lines[:0], p.words[:0], p.spellings[:0]
	for width := len(p.numeric); p.at < len(p.text); {
		if p.skipBlank() {
			continue
		}
		start, line := len(p.values), p.line
		p.values = slices.Grow(p.values, width)[:start+width]
		if err := p.row(p.values[start:]); err != nil {
			return err
		}
		p.lines = append(p.lines, line)
	}
	return nil
}

// skipBlank skips the next row if all its cells are empty. In a table of
// one column, "" is no blank row but a missing cell.
func (p *parser) skipBlank() bool {
	if c := p.text[p.at]; c-'0' < 10 || c == '-' {
		return false
	}
	ahead := p.scanner
	for cells := 1; ; cells++ {
		cell, last, err := ahead.cell()
		if err != nil || len(cell) > 0 || len(p.numeric) == 1 && p.text[p.at] == '"' {
			return false
		}
		if last {
			p.scanner, p.blanks, p.empty = ahead, p.blanks+min(1, cells-1), true
			return true
		}
	}
}

func (p *parser) row(values []float64) error {
	line, cells := p.line, 0
	for last := false; !last; cells++ {
		cells, last = p.plainNumbers(values, cells)
		if last {
			break
		}
		cell, isLast, err := p.cell()
		switch last = isLast; {
		case cells >= len(values) && (err != nil || len(cell) > 0):
			return input.Errorf(p.reader.file, line,
				"the row has more cells than the header's %d; name every column, and quote a cell that holds a %q", len(values), string(p.separator))
		case cells >= len(values):
		case err != nil:
			return p.getLocation(p.line, cells).Errorf("%v", err)
		case p.reader.roles[cells] != skipped && !utf8.Valid(cell):
			return p.getLocation(line, cells).Errorf("%s %s", input.Quote(string(cell)), notUTF8)
		default:
			values[cells] = p.keep(cell, cells, line)
		}
	}
	if cells < p.reader.named {
		return input.Errorf(p.reader.file, line, "the row ends after %d of the header's %d cells", cells, p.reader.named)
	}
	for ; cells < len(values); cells++ {
		values[cells] = math.NaN()
	}
	return nil
}

func (p *parser) getLocation(line, column int) table.Place {
	return table.Place{File: p.reader.file, Line: line, Column: p.reader.names[column]}
}

// plainNumbers reads cells from column j for as long as they are bare numbers,
// which is the case to make fast. It returns the next column, and whether the row ended.
func (p *parser) plainNumbers(values []float64, j int) (next int, last bool) {
	text, at, decimal, roles := p.text, p.at, decimalSeparators[p.decimal], p.reader.roles
	for ; j < len(values) && roles[j] == asFound && !last; j++ {
		value, end := input.ScanNumber(text, at, decimal)
		last = text[end] == '\n'
		if end == at || text[end] != p.separator && !last {
			p.at = at
			return j, false
		}
		if u := &p.evidence[j][p.decimal]; !u.sure {
			p.numeric[j] = true
			u.observe(text[at:end], decimal, p.line)
		}
		values[j], at = value, end+1
	}
	p.at = at
	if last {
		p.line++
	}
	return j, last
}

// keep returns the number in a cell of column j, or NaN, and lists the cell if it is a word.
func (p *parser) keep(cell []byte, j, line int) float64 {
	role := p.reader.roles[j]
	if role == skipped || len(cell) == 0 {
		return math.NaN()
	}
	plain := cell
	if size, found := bytes.CutPrefix(cell, []byte("−")); found { // the minus sign of typesetters
		plain = append([]byte{'-'}, size...)
	}
	value, decimal, isNumber := number(plain)
	if isNumber {
		p.numeric[j] = true
		p.evidence[j][decimal].observe(plain, decimalSeparators[decimal], line)
		if p.separator != ',' && bytes.IndexByte(cell, decimalSeparators[decimal]) >= 0 {
			p.decimal = decimal
		}
	} else {
		value = math.NaN()
	}
	if role == asText || !isNumber && !table.MarksMissing(string(cell)) {
		p.spellings = append(p.spellings, cell...)
		p.words = append(p.words, word{int32(len(p.lines)), int32(j), int32(len(p.spellings))})
	}
	return value
}
