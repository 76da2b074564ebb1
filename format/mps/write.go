package mps

import (
	"cmp"
	"io"
	"math"
	"strings"

	"github.com/admm/admm/format/internal/export"
	"github.com/admm/admm/qp"
)

// A line that starts with * is a comment, and so is the rest of one from $. The tokens are
// those that HiGHS takes for a heading even where more follows.
var spelling = export.Spelling{Misread: func(name string) bool {
	switch strings.ToUpper(name) {
	case "NAME", "OBJSENSE", "QCMATRIX", "QSECTION", "CSECTION", "'MARKER'":
		return true
	}
	return name[0] == '*' || name[0] == '$'
}}

// Write writes the model in free MPS format. The notes tell what it had to rename or restate.
// A model that the format cannot express gives an error that matches admm.ErrInvalid, and no text.
func Write(w io.Writer, model *qp.Model) (notes []string, err error) {
	p, err := export.New(model)
	if err != nil {
		return nil, err
	}
	if err := p.ConesToProducts("MPS"); err != nil {
		return nil, err
	}
	p.SplitRows(func(s export.Interval) bool {
		_, exact := rowFor(s)
		return exact
	})
	variables, rows := p.Respell(spelling)
	f := writer{Text: export.NewText(w), Program: p, objective: rows.Unused("OBJ")}
	f.writeRows()
	f.writeColumns()
	f.writeRHS(rows.Unused("RHS"), rows.Unused("RNG"))
	f.writeBounds(variables.Unused("BND"))
	f.writeProducts()
	f.Printf("ENDATA\n")
	return p.Notes, f.Flush()
}

type writer struct {
	export.Text
	*export.Program
	objective string
	rows      []row
	section   string // the last heading
}

// rowFor returns the type, right-hand side and range that state the interval, and whether
// a reader recovers its bounds exactly from them.
func rowFor(s export.Interval) (r row, exact bool) {
	switch lower, upper := s.HasBounds(); {
	case s.Lower == s.Upper:
		return row{kind: 'E', rhs: setting{value: s.Lower}}, true
	case !upper:
		return row{kind: 'G', rhs: setting{value: max(s.Lower, -export.Far)}}, true
	case !lower:
		return row{kind: 'L', rhs: setting{value: s.Upper}}, true
	}
	for _, r = range []row{{kind: 'G', rhs: setting{value: s.Lower}}, {kind: 'L', rhs: setting{value: s.Upper}}} {
		r.span.line = 1 // present
		r.span.value, exact = export.Preimage(s.Upper-s.Lower, func(width float64) bool {
			r.span.value = width
			lower, upper := r.computeBounds()
			return lower == s.Lower && upper == s.Upper
		})
		if exact {
			break
		}
	}
	return r, exact
}

// begin writes a heading, unless its section is the current one.
func (f *writer) begin(section string) {
	if f.section != section {
		f.section = section
		f.Printf("%s\n", section)
	}
}

// line keeps to the columns of fixed format as far as the names allow.
func (f *writer) line(section, kind, leadingName, name string, value float64) {
	f.begin(section)
	f.Printf(" %-2s %-8s  %-8s  %s\n", kind, leadingName, name, export.Number(value))
}

func (f *writer) writeRows() {
	f.Printf("NAME          %s\n", cmp.Or(f.Name, "MODEL"))
	if f.Maximize {
		f.Printf("OBJSENSE\n    MAX\n")
	}
	f.Printf("ROWS\n N  %s\n", f.objective)
	f.rows = make([]row, len(f.Rows))
	for i, r := range f.Rows {
		f.rows[i], _ = rowFor(r.Interval)
		f.Printf(" %c  %s\n", f.rows[i].kind, r.Name)
	}
}

func (f *writer) writeColumns() {
	columns := make([][]export.Term, len(f.Variables))
	for i, r := range f.Rows {
		for _, t := range r.Terms {
			columns[t.J] = append(columns[t.J], export.Term{J: i, C: t.C})
		}
	}
	f.begin("COLUMNS")
	for j, x := range f.Variables {
		if x.Cost != 0 || len(columns[j]) == 0 { // only an entry declares a column
			f.line("COLUMNS", "", x.Name, f.objective, x.Cost)
		}
		for _, t := range columns[j] {
			f.line("COLUMNS", "", x.Name, f.Rows[t.J].Name, t.C)
		}
	}
}

func (f *writer) writeRHS(rhsSet, ranges string) {
	f.begin("RHS")
	if f.Constant != 0 {
		f.line("RHS", "", rhsSet, f.objective, -f.Constant)
	}
	for i, r := range f.rows {
		if r.rhs.value != 0 {
			f.line("RHS", "", rhsSet, f.Rows[i].Name, r.rhs.value)
		}
	}
	for i, r := range f.rows {
		if r.span.line != 0 {
			f.line("RANGES", "", ranges, f.Rows[i].Name, r.span.value)
		}
	}
}

// writeBounds puts LO after UP, since some solvers drop the lower bound of 0 at a negative UP.
func (f *writer) writeBounds(set string) {
	for _, x := range f.Variables {
		lower, upper := x.HasBounds()
		if x.Lower == x.Upper {
			f.line("BOUNDS", "FX", set, x.Name, x.Lower)
			continue
		}
		if !lower {
			kind := "FR"
			if upper {
				kind = "MI"
			}
			f.begin("BOUNDS")
			f.Printf(" %s %-8s  %s\n", kind, set, x.Name)
		}
		if upper {
			f.line("BOUNDS", "UP", set, x.Name, x.Upper)
		}
		if lower && (x.Lower != 0 || math.Signbit(x.Upper)) {
			f.line("BOUNDS", "LO", set, x.Name, x.Lower)
		}
	}
}

func (f *writer) writeProducts() {
	entry := func(section string, i, j int, v float64) {
		f.line(section, "", f.Variables[i].Name, f.Variables[j].Name, v)
	}
	f.P.DoNonZero(func(i, j int, v float64) {
		if i >= j {
			entry("QUADOBJ", j, i, v)
		}
	})
	for _, r := range f.Rows {
		for _, p := range r.Products {
			if section := "QCMATRIX      " + r.Name; p.I == p.J {
				entry(section, p.I, p.J, p.C)
			} else {
				entry(section, p.I, p.J, p.C/2)
				entry(section, p.J, p.I, p.C/2)
			}
		}
	}
}
