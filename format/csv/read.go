// Package csv reads a table from delimited text as people and spreadsheets save
// it, finding the field separator, the header and the decimal separator automatically.
package csv

import (
	"io"
	"math"
	"slices"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/table"
)

// Options say how to read a table. Names that are not in the file are skipped.
type Options struct {
	// Threads bounds the threads that parse. Zero means all processors.
	Threads int
	// Text names the columns to keep as they are spelled, such as categories and IDs.
	Text []string
	// Skip names the columns whose cells are not read. They stay in the table, empty.
	Skip []string
}

// A role says how a column's cells are read.
type role uint8

const (
	asFound role = iota
	asText
	skipped
)

// A reader gathers the parsers' rows into a table.
type reader struct {
	table.Table
	file      string
	separator byte
	names     []string
	named     int // columns up to the last that has a name
	roles     []role
	parsers   []*parser
	codes     []map[string]int32 // the indices of each column's levels
	capacity  int                // in rows
	reclaimer input.Reclaimer
	notes     []string
}

// Read reads the table in source, which messages will call file. The notes are warnings about skipped text.
func Read(source io.Reader, file string, options Options) (t *table.Table, notes []string, err error) {
	r, blocks := &reader{file: file}, input.NewBlocks(source, file)
	if err := r.readHeader(blocks); err != nil {
		return nil, nil, err
	}
	r.assignRoles(options)
	blocks.Cut = func(text []byte) int { return completeRowsLength(text, r.separator) }
	if err := blocks.Parse(kernel.Threads(options.Threads), r.newParser); err != nil {
		return nil, nil, err
	}
	if r.Rows == 0 {
		return nil, nil, input.Errorf(file, 0, "the file has a header but no rows")
	}
	if err := r.checkDecimalSeparators(); err != nil {
		return nil, nil, err
	}
	if len(r.Columns) == 1 && len(r.Origins) > 1 && slices.ContainsFunc(r.parsers, func(p *parser) bool { return p.empty }) {
		return nil, nil, input.Errorf(file, r.Origins[1].Line-1,
			"in a table of one column, a blank line may be a missing cell or no row at all; write NA, or remove the line")
	}
	r.warnOfBlanks()
	r.warnOfTotals()
	// Separators at the ends of lines leave columns with neither name nor cells.
	columns := slices.DeleteFunc(r.Columns, func(c table.Column) bool { return c.Unnamed && c.Values == nil && c.Codes == nil })
	return &table.Table{Rows: r.Rows, Columns: columns, Origins: r.Origins}, r.notes, nil
}

func (r *reader) warnf(line int, format string, args ...any) {
	r.notes = append(r.notes, input.Errorf(r.file, line, format, args...).Error())
}

func (r *reader) warnOfBlanks() {
	blanks := 0
	for _, p := range r.parsers {
		blanks += p.blanks
	}
	if blanks > 0 {
		r.warnf(0, "rows of empty cells are skipped (%d of them)", blanks)
	}
}

// warnOfTotals warns about a last row that sums most of the columns in which it has a number.
func (r *reader) warnOfTotals() {
	const (
		fewest   = 5    // in fewer rows, one is too often the others' sum by chance
		rounding = 1e-3 // of cells that are shown with few digits
	)
	last, lead := r.Rows-1, 0
	for j := 0; j < len(r.Columns) && r.Rows >= fewest && lead+len(r.Columns)-j > 0; j++ {
		total := r.Columns[j].Number(last)
		if math.IsNaN(total) || total == 0 {
			continue
		}
		sum := 0.0
		for _, v := range r.Columns[j].Values[:last] {
			if !math.IsNaN(v) {
				sum += v
			}
		}
		lead--
		if math.Abs(sum-total) <= rounding*math.Abs(total) {
			lead += 2
		}
	}
	if lead > 0 {
		r.warnf(r.Place(last, "").Line, "this row looks like the total of those above, but is read as data; remove it if it is a total")
	}
}

func (r *reader) assignRoles(options Options) {
	r.names = r.Names()
	r.roles, r.codes = make([]role, len(r.names)), make([]map[string]int32, len(r.names))
	index := input.NewIndex(r.names, input.Fold)
	for k, names := range [][]string{asText: options.Text, skipped: options.Skip} {
		for _, name := range names {
			if j := index.Find(name); j >= 0 {
				r.roles[j] = role(k)
			}
		}
	}
}

// Merge appends the rows of the parser's block to the table.
func (p *parser) Merge() error {
	r, start := p.reader, p.reader.Rows
	if len(p.lines) > table.MaxRows-start {
		return input.Errorf(r.file, p.line, "the table has more rows than the limit of %d", table.MaxRows)
	}
	for _, line := range p.lines {
		r.AddRow(r.file, line)
	}
	if r.Rows > r.capacity {
		r.capacity = input.Capacity(r.Rows, p.fractionRead)
	}
	for j := range r.Columns {
		c := &r.Columns[j]
		if c.Values == nil && p.numeric[j] {
			c.Values = slices.Repeat([]float64{math.NaN()}, start)
		}
		if c.Values != nil {
			c.Values = input.Extend(&r.reclaimer, c.Values, r.Rows, r.capacity)
			gather(c.Values[start:], p.values, j, len(r.Columns))
		}
		if c.Codes != nil {
			r.extendCodes(c)
		}
	}
	from := int32(0)
	for _, w := range p.words {
		r.setString(start+int(w.row), int(w.column), p.spellings[from:w.end])
		from = w.end
	}
	return nil
}

// gather copies column j out of rows of the given width.
func gather(column, rows []float64, j, width int) {
	for i := range column {
		column[i] = rows[j]
		j += width
	}
}

func (r *reader) extendCodes(c *table.Column) {
	start := len(c.Codes)
	c.Codes = input.Extend(&r.reclaimer, c.Codes, r.Rows, r.capacity)
	for row := start; row < r.Rows; row++ {
		c.Codes[row] = table.NoWord
	}
}

func (r *reader) setString(row, j int, spelling []byte) {
	c := &r.Columns[j]
	if c.Codes == nil {
		r.codes[j] = map[string]int32{}
		r.extendCodes(c)
	}
	code, known := r.codes[j][string(spelling)]
	if !known {
		level := string(spelling)
		code, c.Levels = int32(len(c.Levels)), append(c.Levels, level)
		r.codes[j][level] = code
	}
	c.Codes[row] = code
}
