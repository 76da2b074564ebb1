package output

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"slices"
	"strconv"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/kernel"
)

// A Table is a result with one row for each row of the input.
type Table struct {
	Rows         int
	IDs, Results []Field
}

// A Field is a column of a [Table]. It has text, or else numbers.
type Field struct {
	Name    string
	Text    func(row int) string
	Numbers []float64
}

// Add appends a result, unless a column already has its name.
func (s *Table) Add(result Field) error {
	s.Results = append(s.Results, result)
	for k, id := range s.IDs {
		if named := func(f Field) bool { return f.Name == id.Name }; named(result) ||
			slices.ContainsFunc(s.IDs[:k], named) {
			return input.Usagef("--id would give the output two columns named %q", id.Name)
		}
	}
	return nil
}

// FormatCSV returns cells that a spreadsheet will show and not run, and passes a count of those that it changed to warn.
func (s *Table) FormatCSV(warn func(...string)) []byte {
	var (
		content bytes.Buffer
		cells   SafeCells
		fields  = slices.Concat(s.IDs, s.Results)
		line    = make([]string, len(fields))
		w       = csv.NewWriter(&content)
	)
	for row := -1; row < s.Rows; row++ {
		for k, f := range fields {
			switch {
			case row < 0:
				line[k] = cells.text(f.Name)
			case f.Text != nil:
				line[k] = cells.text(f.Text(row))
			default:
				line[k] = cells.Number(f.Numbers[row])
			}
		}
		_ = w.Write(line) // a Buffer never fails
	}
	w.Flush()
	if cells.escaped > 0 {
		warn("put an apostrophe before " + FormatCount(cells.escaped, "cell") +
			" that a spreadsheet would take for a formula")
	}
	if cells.overflowed > 0 {
		warn("wrote NA for " + FormatCount(cells.overflowed, "value") + " too large to represent")
	}
	return content.Bytes()
}

// ListByName returns the fields' values for JSON, whose text needs no protection from spreadsheets.
func (s *Table) ListByName(fields []Field) (columns OrderedMap[any]) {
	for _, f := range fields {
		columns.Add(f.Name, s.ListValues(f))
	}
	return columns
}

// ListValues returns the cells of f as [Numbers] or as strings.
func (s *Table) ListValues(f Field) any {
	if f.Text == nil {
		return Numbers(f.Numbers)
	}
	texts := make([]string, s.Rows)
	for row := range texts {
		texts[row] = f.Text(row)
	}
	return texts
}

// SafeCells formats cells, and counts those that it could not write as they were.
type SafeCells struct{ escaped, overflowed int }

var (
	formulaStart = regexp.MustCompile(`^\s*[-+=@]`)
	signedNumber = regexp.MustCompile(`^\s*[-+][\d.,]+(?:[eE][-+]?\d+)?$`)
)

func (s *SafeCells) text(cell string) string {
	if formulaStart.MatchString(cell) && !signedNumber.MatchString(cell) {
		s.escaped++
		return "'" + cell
	}
	return cell
}

// Number formats v exactly, or as NA if it is not finite.
func (s *SafeCells) Number(v float64) string {
	if !kernel.IsFinite(v) {
		s.overflowed++
		return "NA"
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}
