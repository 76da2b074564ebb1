package mps

import (
	"math"
	"strings"

	"github.com/admm/admm/format/internal/dialect"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

var columnLayout = layout{
	expected: "a column, then one or two rows, each with a number",
	assign:   assignNameAndPairs,
	complete: hasPairs,
	read:     (*parser).readColumn,
}

// columns is the state of the COLUMNS section.
type columns struct {
	current qp.Variable
	name    string // as the file spells it
	count   int    // of runs of lines with one name
	integer bool   // between the markers INTORG and INTEND

	// What finds a duplicate entry in a column that is resumed after others.
	entries []int32           // the id of each entry's row
	unfiled [][2]int          // by variable, its entries that are not in filed
	filed   map[[2]int32]bool // pairs of a column's first variable and a row's id
	origin  int               // the first variable of the current column's name
}

// readColumn reads a line of COLUMNS. A blank name continues the last column.
func (p *parser) readColumn(f *fields) error {
	c := &p.columns
	if f.leadingName != "" && f.leadingName != c.name {
		p.startColumn(f.leadingName)
	}
	if c.count == 0 {
		return p.Errorf("the first line of COLUMNS names no column")
	}
	if c.integer {
		return p.Errorf("column %s is marked INTORG: %s", input.Quote(c.name), dialect.NoIntegers)
	}
	for _, pair := range f.given() {
		r, err := p.findRow(pair.name)
		switch {
		case err != nil:
			return err
		case !c.enter(r):
			return p.Errorf("duplicate entry: column %s is in row %s twice", input.Quote(c.name), input.Quote(pair.name))
		case math.IsInf(pair.value, 0):
			return p.Errorf("the entry of column %s in row %s is infinite", input.Quote(c.name), input.Quote(pair.name))
		case r == p.objective:
			c.current.Cost(pair.value)
		case r.kind != 'N':
			r.Add(pair.value, c.current)
		}
	}
	return nil
}

func (p *parser) startColumn(name string) {
	c := &p.columns
	first, resumed := p.builder.FindVariable(name)
	if resumed {
		c.current = p.variables.Declare(dialect.Rename(name, c.count+1, p.builder.FindVariable))
		p.Notef(p.Number, "column %s is resumed after other columns, and that part becomes the separate variable %s; "+
			"some solvers join the parts, so keep a column's lines together", input.Quote(name), input.Quote(c.current.Name()))
		c.file(first.Index())
	} else {
		c.current = p.variables.Declare(name)
		first = c.current
	}
	c.name, c.origin = first.Name(), first.Index()
	c.count++
	for len(c.unfiled) <= c.current.Index() {
		c.unfiled = input.Append(c.unfiled, [2]int{len(c.entries), len(c.entries)})
	}
}

// file moves the entries of a column that is being resumed into the set.
func (c *columns) file(variable int) {
	if c.filed == nil {
		c.filed = map[[2]int32]bool{}
	}
	if variable < len(c.unfiled) {
		for _, id := range c.entries[c.unfiled[variable][0]:c.unfiled[variable][1]] {
			c.filed[[2]int32{int32(variable), id}] = true
		}
		c.unfiled[variable] = [2]int{}
	}
}

// enter records an entry of the current column in r, and reports whether it is the first.
func (c *columns) enter(r *row) bool {
	if c.origin != c.current.Index() {
		key := [2]int32{int32(c.origin), r.id}
		isNew := !c.filed[key]
		c.filed[key] = true
		return isNew
	}
	isNew := r.lastColumn != c.count
	r.lastColumn = c.count
	c.entries = input.Append(c.entries, r.id)
	c.unfiled[c.origin][1] = len(c.entries)
	return isNew
}

// isMarker reports whether the line is a marker in COLUMNS, which has no number.
func (p *parser) isMarker() bool {
	n := len(p.tokens)
	return p.data == &columnLayout && n >= 2 && strings.EqualFold(strings.Trim(p.tokens[n-2], "'"), "MARKER") &&
		strings.ContainsAny(p.tokens[n-1][:1], "'IiSs")
}

func (p *parser) readMarker() error {
	switch kind := strings.ToUpper(strings.Trim(p.tokens[len(p.tokens)-1], "'")); kind {
	case "INTORG", "INTEND":
		p.columns.integer = kind == "INTORG"
		return nil
	case "SOSORG", "SOSEND":
		return p.Errorf("%s", dialect.NoSOS)
	default:
		return p.Errorf("the marker %s is not known", input.Quote(kind))
	}
}
