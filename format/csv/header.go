package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/table"
)

const (
	// The layout is inferred from this many rows, of which titles must be the fewer.
	sampleRows = 50
	// Where separators fit equally well, the earlier is less likely to be part of a cell.
	separators = "\t;,|"
)

// A shape is what the search for the header needs to know of a row that is not blank.
type shape struct {
	start, line     int
	cells           int
	extent          int // cells up to the last that is filled
	filled, numbers int
	quoted          bool // its first cell
}

// A layout is one reading of the start of a file.
type layout struct {
	separator byte
	rows      []shape
	header    int  // an index into rows
	rowNames  bool // each row starts with a cell that the header lacks
	score     int
}

// findLayout tries each separator on text, unless its first line names one as Excel's "sep=;" does.
func findLayout(text []byte) layout {
	s, candidates := scanner{text: text, line: 1}, separators
	first, _, _ := bytes.Cut(text, []byte{'\n'})
	if named, found := bytes.CutPrefix(bytes.ToLower(bytes.Trim(first, `"`)), []byte("sep=")); found && len(named) > 0 && strings.IndexByte(separators, named[0]) >= 0 {
		s.at, s.line, candidates = len(first)+1, 2, string(named[:1])
	}
	best := layout{score: -1}
	for _, s.separator = range []byte(candidates) {
		// A file of one column is read by commas, so that an unquoted 1,5 in it is rejected.
		if l := newLayout(s); l.score > best.score || best.score == 0 && s.separator == ',' {
			best = l
		}
	}
	return best
}

func newLayout(s scanner) layout {
	l := layout{separator: s.separator, rows: sample(s)}
	if len(l.rows) == 0 {
		return l
	}
	width := usualExtent(l.rows)
	l.header = slices.IndexFunc(l.rows, func(r shape) bool { return r.extent >= width })
	l.rowNames = hasRowNames(l.rows)
	if l.rowNames {
		l.header, l.score = 0, 2*sampleRows
		return l
	}
	// What looks like data below what looks like names is data, and the names are too few.
	if h := l.header; h > 0 && l.rows[h].numbers > 0 && l.rows[h-1].numbers == 0 && 2*l.rows[h-1].cells >= width &&
		(l.rows[h-1].filled > 1 || width == 2) {
		l.header--
	}
	if header := l.rows[l.header]; header.cells > 1 {
		for _, r := range l.rows[l.header:] {
			if r.cells >= header.extent && r.extent <= header.cells {
				l.score++
			}
		}
		l.score++
		if header.numbers == 0 {
			l.score += sampleRows / 2
		}
	}
	return l
}

// hasRowNames reports whether the rows are as R's write.table leaves them: each
// starts with a quote, and has one cell more than the header.
func hasRowNames(rows []shape) bool {
	header := rows[0]
	return header.quoted && header.cells > 1 && header.filled == header.cells && len(rows) > 1 &&
		rows[1].extent > header.cells &&
		rows[1].numbers > 0 && !slices.ContainsFunc(rows[1:], func(r shape) bool { return !r.quoted || r.cells != header.cells+1 })
}

// sample returns the shapes of the first rows, up to and with any that is malformed.
func sample(s scanner) (rows []shape) {
	for s.at < len(s.text) && len(rows) < sampleRows {
		r := shape{start: s.at, line: s.line, quoted: s.text[s.at] == '"'}
		for last := false; !last && r.cells <= table.MaxColumns; {
			cell, isLast, err := s.cell()
			if err != nil {
				return append(rows, r)
			}
			last, r.cells = isLast, r.cells+1
			if len(cell) > 0 {
				r.extent, r.filled = r.cells, r.filled+1
			}
			if _, _, ok := number(cell); ok {
				r.numbers++
			}
		}
		if r.filled > 0 {
			rows = append(rows, r)
		}
	}
	return rows
}

// usualExtent returns the most frequent extent, and the larger of equals.
func usualExtent(rows []shape) (usual int) {
	count := map[int]int{}
	for _, r := range rows {
		count[r.extent]++
		if lead := count[r.extent] - count[usual]; lead > 0 || lead == 0 && r.extent > usual {
			usual = r.extent
		}
	}
	return usual
}

// readHeader finds the separator and the columns, and leaves the blocks at the first row.
func (r *reader) readHeader(blocks *input.Blocks) error {
	text, err := blocks.Peek(sampleRows)
	if err != nil {
		return err
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return input.Errorf(r.file, 0, "the file is not text, or is UTF-16 without a byte order mark; save it as CSV in UTF-8")
	}
	l := findLayout(text)
	if len(l.rows) == 0 {
		return input.Errorf(r.file, 0, "the file is empty")
	}
	header := l.rows[l.header]
	if l.header > 0 {
		r.warnf(header.line, "this line is the header, and the text above it is skipped")
	}
	s := scanner{text: text, separator: l.separator, at: header.start, line: header.line}
	if l.rowNames {
		r.Columns, r.named = []table.Column{{Name: "(column 1)", Unnamed: true}}, 1
	}
	if err := r.readNames(&s); err != nil {
		return err
	}
	if header.numbers == header.filled && !r.isNumbered() {
		return input.Errorf(r.file, header.line,
			"the first row holds only numbers; add a header above it that names the columns")
	}
	r.separator, r.named = l.separator, r.named+header.extent
	blocks.Discard(s.at)
	return nil
}

func (r *reader) readNames(s *scanner) error {
	columnNumbers, line := map[string]int{}, s.line
	for last := false; !last; {
		cell, isLast, err := s.cell()
		columnNumber := len(r.Columns) + 1
		c := table.Column{Name: string(cell), Unnamed: len(cell) == 0}
		if c.Unnamed {
			c.Name = fmt.Sprintf("(column %d)", columnNumber)
		}
		switch {
		case err != nil:
			return input.Errorf(r.file, s.line, "column %d: %v", columnNumber, err)
		case !utf8.Valid(cell):
			return input.Errorf(r.file, line, "column %d: %s %s", columnNumber, input.Quote(c.Name), notUTF8)
		case columnNumbers[c.Name] > 0:
			return input.Errorf(r.file, line, "columns %d and %d are both named %s; rename one",
				columnNumbers[c.Name], columnNumber, input.Quote(c.Name))
		case columnNumber > table.MaxColumns:
			return input.Errorf(r.file, line, "the table has more columns than the limit of %d", table.MaxColumns)
		}
		last, columnNumbers[c.Name], r.Columns = isLast, columnNumber, append(r.Columns, c)
	}
	return nil
}

// isNumbered reports whether the names count up from 0 or 1, as those of an unnamed array do.
func (r *reader) isNumbered() bool {
	names := slices.DeleteFunc(slices.Clone(r.Columns), func(c table.Column) bool { return c.Unnamed })
	next := 0
	if len(names) > 1 && names[0].Name == "1" {
		next = 1
	}
	for j, c := range names {
		if c.Name != fmt.Sprint(next+j) {
			return false
		}
	}
	return true
}
