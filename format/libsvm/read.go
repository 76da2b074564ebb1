// Package libsvm reads a sparse table whose rows are lines like "+1 3:0.5 17:1".
package libsvm

import (
	"bytes"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/table"
)

var firstRow = regexp.MustCompile(`^\x{FEFF}?(\s*#.*\n)*\s*[-+.\deE]+([ \t]+(qid|\d+):[-+.\deE]+)+(\s|$)`)

// Matches reports whether the start of a file looks like this format.
func Matches(head []byte) bool { return firstRow.Match(head) }

// A reader gathers the parsers' rows, to be sorted into columns once they are counted.
type reader struct {
	table.Table
	file      string
	labels    []float64
	blocks    []rows
	positions map[int32]int32 // from an index to its position in counters
	counters  []columnCounter
}

type columnCounter struct{ count, lastRow int }

// Read reads the table in source, which messages will call file, on at most the
// given threads, or on all processors for zero. Its first column is [table.Label].
// The others are the indexes that occur, in increasing order, and stay sparse.
func Read(source io.Reader, file string, threads int) (*table.Table, error) {
	r := &reader{file: file, positions: map[int32]int32{}}
	newParser := func() input.Parser { return &parser{reader: r} }
	if err := input.NewBlocks(source, file).Parse(kernel.Threads(threads), newParser); err != nil {
		return nil, err
	}
	if r.Rows == 0 {
		return nil, input.Errorf(file, 0, "the file is empty")
	}
	return &table.Table{Rows: r.Rows, Columns: r.columns(), Sparse: true, Origins: r.Origins}, nil
}

// Merge counts the entries of the parser's block, and replaces each index with its position in counters.
func (p *parser) Merge() error {
	r, start := p.reader, 0
	for i, line := range p.lines {
		if r.Rows == table.MaxRows {
			return input.Errorf(r.file, line, "the table has more rows than the limit of %d", table.MaxRows)
		}
		r.AddRow(r.file, line)
		for k, index := range p.columns[start:p.ends[i]] {
			position, known := r.positions[index]
			if !known {
				position, r.counters = int32(len(r.counters)), append(r.counters, columnCounter{})
				r.positions[index] = position
			}
			y := &r.counters[position]
			if y.lastRow == r.Rows {
				return input.Errorf(r.file, line, "the index %d is given twice", index)
			}
			y.count, y.lastRow, p.columns[start+k] = y.count+1, r.Rows, position
		}
		start = p.ends[i]
		if len(r.counters) > table.MaxColumns {
			return input.Errorf(r.file, line, "the table has more columns than the limit of %d", table.MaxColumns)
		}
	}
	r.labels = append(r.labels, p.labels...)
	r.blocks = append(r.blocks, rows{slices.Clone(p.ends), slices.Clone(p.columns), slices.Clone(p.values)})
	return nil
}

// columns transposes the rows.
func (r *reader) columns() []table.Column {
	total := 0
	for _, y := range r.counters {
		total += y.count
	}
	allRows, allValues := make([]int32, total), make([]float64, total)
	columns := append(make([]table.Column, 0, 1+len(r.counters)), table.Column{Name: table.Label, Values: r.labels})
	next, start := make([]int, len(r.counters)), 0
	for _, index := range slices.Sorted(maps.Keys(r.positions)) {
		position := r.positions[index]
		end := start + r.counters[position].count
		columns = append(columns, table.Column{Name: strconv.Itoa(int(index)), Rows: allRows[start:end:end], Values: allValues[start:end:end]})
		next[position], start = start, end
	}
	row := int32(0)
	for _, block := range r.blocks {
		k := 0
		for _, end := range block.ends {
			for ; k < end; k++ {
				at := &next[block.columns[k]]
				allRows[*at], allValues[*at] = row, block.values[k]
				*at++
			}
			row++
		}
	}
	return columns
}

// rows are compressed rows: each one's entries stop at its end.
type rows struct {
	ends    []int
	columns []int32
	values  []float64
}

// A parser turns one block at a time into rows.
type parser struct {
	rows
	reader *reader
	lines  []int
	labels []float64
}

// Parse reads the rows of a block.
func (p *parser) Parse(block input.Block) error {
	p.rows, p.lines, p.labels = rows{p.ends[:0], p.columns[:0], p.values[:0]}, p.lines[:0], p.labels[:0]
	line := block.Line
	for text := range bytes.Lines(block.Text) {
		text, _, _ = bytes.Cut(text, []byte{'#'})
		text = bytes.TrimSpace(text)
		if len(text) > 0 {
			if err := p.row(text, line); err != nil {
				return err
			}
		}
		line++
	}
	return nil
}

// row reads a line that is not blank. Without a label, its label is missing.
func (p *parser) row(text []byte, line int) error {
	label, first := math.NaN(), true
	for field := range bytes.FieldsSeq(text) {
		var ok bool
		switch name, value, isEntry := bytes.Cut(field, []byte{':'}); {
		case first && !isEntry:
			label, ok = number(field)
			if !ok {
				return input.Errorf(p.reader.file, line, "the label %s is not a plain finite number",
					input.Quote(string(field)))
			}
		case string(name) == "qid": // a ranking task's query, which is no feature
		case !p.entry(name, value):
			return input.Errorf(p.reader.file, line, "%s is not like 3:0.5, an index up to %d and a plain finite number",
				input.Quote(string(field)), math.MaxInt32)
		}
		first = false
	}
	p.lines, p.labels, p.ends = append(p.lines, line), append(p.labels, label), append(p.ends, len(p.values))
	return nil
}

func (p *parser) entry(name, text []byte) bool {
	index, err := strconv.ParseUint(string(name), 10, 31)
	value, ok := number(text)
	p.columns, p.values = append(p.columns, int32(index)), append(p.values, value)
	return ok && err == nil
}

// number reads a number, or a missing-value token as NaN.
func number(text []byte) (float64, bool) {
	if value, ok := input.Number(text, '.'); ok {
		return value, true
	}
	return math.NaN(), len(text) > 0 && table.MarksMissing(string(text))
}
