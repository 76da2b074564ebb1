// Package table holds data as users keep it, in named columns of numbers and
// words with missing cells, and turns it into the features of a model.
//
// [Learn] finds a [Schema] from a training table, and [Schema.Encode] applies it
// to that table or to a new one. Every error about a cell names its file, line
// and column, and matches admm.ErrInvalid.
package table

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/admm/admm/internal/input"
)

const (
	// MaxRows bounds the rows of a table, which sparse columns count in 32 bits.
	MaxRows = math.MaxInt32
	// MaxColumns bounds the columns of a table, each of which costs about a
	// kilobyte on its way to a model even where it is empty.
	MaxColumns = 1 << 22
	// NoWord is the code of a cell that is a number or is empty.
	NoWord = -1
	// Label is the name of the target column of a LIBSVM file.
	Label = "label"
)

// Table is a number of rows in named columns.
type Table struct {
	Rows    int
	Columns []Column
	// Sparse says that the table lacks the columns that are all zero, as a LIBSVM file does.
	Sparse bool
	// Origins tell where the rows came from, in the order of the rows.
	Origins []Origin
}

// Origin maps Row, and the rows up to the next Origin's, to successive lines of a file.
type Origin struct {
	Row  int
	File string
	Line int // from 1, or 0 in a file that has no lines
}

// Column is a named list of cells, each a number, a word, or missing.
type Column struct {
	Name string
	// Values has NaN for a cell that is not a number, and may be nil if none is.
	Values []float64
	// Rows is nil in a dense column. In a sparse one it lists, in increasing
	// order, the rows that Values belong to. The other cells are zero.
	Rows []int32
	// Codes has each cell's index in Levels, or NoWord. It may be nil if no cell is a word.
	Codes  []int32
	Levels []string
	// Unnamed marks a column whose header is blank, as an index's is. It is no feature.
	Unnamed bool
}

// Number returns the number in a row, or NaN for any other cell.
func (c *Column) Number(row int) float64 {
	switch {
	case c.Rows != nil:
		if k, found := slices.BinarySearch(c.Rows, int32(row)); found {
			return c.Values[k]
		}
		return 0
	case c.Values != nil:
		return c.Values[row]
	}
	return math.NaN()
}

// Text returns the cell in a row as text, which is empty for an empty cell. A
// number keeps its spelling only in a column that was read as text.
func (c *Column) Text(row int) string {
	if c.isWord(row) {
		return c.Levels[c.Codes[row]]
	}
	return formatNumber(c.Number(row))
}

// IsMissing reports whether the cell in a row is empty or a mark such as NA.
func (c *Column) IsMissing(row int) bool {
	if c.isWord(row) {
		return MarksMissing(c.Levels[c.Codes[row]])
	}
	return math.IsNaN(c.Number(row))
}

func (c *Column) isWord(row int) bool { return c.Codes != nil && c.Codes[row] != NoWord }

// isFinite reports whether every cell is a finite number, which is the case to make fast.
func (c *Column) isFinite() bool {
	for _, v := range c.Values {
		if !(math.Abs(v) <= math.MaxFloat64) {
			return false
		}
	}
	return c.Values != nil || c.Rows != nil
}

// formatNumber writes integers, which may be codes, without an exponent.
func formatNumber(v float64) string {
	switch {
	case math.IsNaN(v):
		return ""
	case v == math.Trunc(v) && math.Abs(v) < math.MaxInt64:
		return strconv.FormatInt(int64(v), 10)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// MarksMissing reports whether text stands for a missing cell. "None" does not.
func MarksMissing(text string) bool {
	switch text {
	case "", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "?", `\N`:
		return true
	}
	return false
}

// Place is the location of a cell.
type Place struct {
	File string `json:"file"`
	// Line counts from 1. It is 0 in a file that has no lines.
	Line int `json:"line,omitempty"`
	// Row counts from 0, and is set only where Line is not.
	Row    int    `json:"row,omitempty"`
	Column string `json:"column"`
}

// Place returns the position of the cell in a row of the named column.
func (t *Table) Place(row int, column string) Place {
	k := sort.Search(len(t.Origins), func(k int) bool { return t.Origins[k].Row > row })
	if k == 0 {
		return Place{File: t.file(), Row: row, Column: column}
	}
	origin := t.Origins[k-1]
	if origin.Line == 0 {
		return Place{File: origin.File, Row: row - origin.Row, Column: column}
	}
	return Place{File: origin.File, Line: origin.Line + row - origin.Row, Column: column}
}

// Errorf returns an error of bad input that starts with the location p.
func (p Place) Errorf(format string, args ...any) error {
	cell := "column " + input.Quote(p.Column)
	if p.Line == 0 {
		cell = fmt.Sprintf("row %d, %s", p.Row, cell)
	}
	return input.Errorf(p.File, p.Line, "%s: %s", cell, fmt.Sprintf(format, args...))
}

// AddRow counts one more row, which starts on the given line of a file.
func (t *Table) AddRow(file string, line int) {
	if k := len(t.Origins) - 1; k < 0 || t.Origins[k].File != file || t.Origins[k].Line+t.Rows-t.Origins[k].Row != line {
		t.Origins = append(t.Origins, Origin{t.Rows, file, line})
	}
	t.Rows++
}

// file names the table in a message that is about no one cell.
func (t *Table) file() string {
	if len(t.Origins) == 0 {
		return "table"
	}
	return t.Origins[0].File
}

// Column returns the column of that name, or else the only one that has it in
// another letter case.
func (t *Table) Column(name string) (*Column, error) {
	names := t.index()
	j := names.Find(name)
	if j < 0 {
		return nil, t.noColumn(name)
	}
	return &t.Columns[j], nil
}

// Numbers returns the named column with a finite number for every row, or an
// error that names the first cell that is none. The result may share the column's storage.
func (t *Table) Numbers(name string) ([]float64, error) {
	c, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	return (&encoder{table: t, advice: "fill it in or remove the row"}).denseNumbers(c)
}

// Names returns the names of the columns.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for j := range t.Columns {
		names[j] = t.Columns[j].Name
	}
	return names
}

func (t *Table) index() *input.Index { return input.NewIndex(t.Names(), input.Fold) }

func (t *Table) noColumn(name string) error {
	// This many names show how the header was read, and fit on a line.
	const shown = 8
	names := t.Names()
	hint := input.Suggest(name, slices.Values(names))
	if hint == "" {
		hint = "; the columns are"
		for _, other := range names[:min(shown, len(names))] {
			hint += " " + input.Quote(other)
		}
		if len(names) > shown {
			hint += fmt.Sprintf(" and %d more", len(names)-shown)
		}
	}
	return input.Errorf(t.file(), 0, "there is no column %s%s", input.Quote(name), hint)
}

// missingRows yields the rows, of the column's n, whose cells are missing.
func (c *Column) missingRows(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if c.isFinite() {
			return
		}
		for row := range n {
			if c.IsMissing(row) && !yield(row) {
				return
			}
		}
	}
}
