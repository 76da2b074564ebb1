// Package mps reads linear and quadratic programs in the MPS and QPS formats,
// fixed or free.
//
// The objective is the N row that OBJNAME names, or else the first. Its right-hand side is
// minus the constant, and other N rows are dropped. QUADOBJ and QSECTION list one triangle of P in
// ½xᵀPx, and QMATRIX lists both. A row gains xᵀQx from QCMATRIX, which lists both
// triangles, or ½xᵀQx from QSECTION. Where solvers disagree on a file's meaning,
// the reader follows the file's writer if a comment identifies it, or else HiGHS, and returns a note.
package mps

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/admm/admm/format/internal/dialect"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

// Read reads a model from r, which messages call name. The notes are warnings about text
// that other programs may read in another way. Invalid text gives an error
// that names the line and matches admm.ErrInvalid.
func Read(r io.Reader, name string) (model *qp.Model, notes []string, err error) {
	p := &parser{Lines: input.NewLines(r, name), freeRows: map[string]*row{}, sets: map[string]string{}}
	p.variables = dialect.Variables{Builder: &p.builder, Lines: p.Lines}
	for p.section != "ENDATA" {
		line, more := p.Next()
		if !more {
			if err := p.Err(); err != nil {
				return nil, nil, err
			}
			return nil, nil, p.Errorf("the file ends without ENDATA; it may be cut short")
		}
		if err := p.readLine(line); err != nil {
			return nil, nil, err
		}
	}
	if err := p.finishObjective(); err != nil {
		return nil, nil, err
	}
	if err := p.setRowBounds(); err != nil {
		return nil, nil, err
	}
	if err := p.setQuadratic(); err != nil {
		return nil, nil, err
	}
	return p.variables.Finish("ENDATA", '*')
}

type parser struct {
	*input.Lines
	builder qp.Builder

	section    string
	data       *layout  // of the section's lines; nil where it has none
	tokens     []string // of the current line
	fields     fields   // of the current line
	lastNumber pair
	spaced     bool // a name held a space, so the file is in fixed format

	rows      []row // those of the model, by index
	freeRows  map[string]*row
	objective *row
	settings
	columns    columns
	sets       map[string]string // the first set's name, by section
	variables  dialect.Variables
	products   []product
	productRow *row // that the section of products names, if it does
}

// sections gives the layout of each section's lines.
var sections = map[string]*layout{
	"NAME": nil, "ENDATA": nil, "OBJSENSE": nil, "OBJNAME": nil,
	"ROWS": &rowLayout, "COLUMNS": &columnLayout, "RHS": &rhsLayout, "RANGES": &rhsLayout, "BOUNDS": &boundLayout,
	"LAZYCONS": &rowLayout, "USERCUTS": &rowLayout,
	"QUADOBJ": &productLayout, "QSECTION": &productLayout, "QMATRIX": &productLayout, "QCMATRIX": &productLayout,
}

// unsupportedSections gives the cause for each section that is known but not supported.
var unsupportedSections = map[string]string{
	"SOS": dialect.NoSOS, "SETS": dialect.NoSOS, "INDICATORS": dialect.NoIndicators,
	"GENCONS": dialect.NoGeneral, "PWLOBJ": dialect.NoGeneral,
	"CSECTION": "write a second-order cone as a quadratic row under QCMATRIX, or use a CBF file",
}

func (p *parser) readLine(line string) error {
	p.tokens = splitTokens(p.tokens[:0], line)
	if len(p.tokens) == 0 {
		return nil
	}
	if line[0] == '*' {
		p.readComment(line[1:])
		return nil
	}
	indented := line[0] <= ' '
	if keyword := p.keyword(indented); keyword != "" {
		return p.startSection(keyword, line)
	}
	switch {
	case p.section == "OBJSENSE" || p.section == "OBJNAME":
		return p.readSetting(strings.TrimSpace(line))
	case !indented && (len(p.tokens) == 1 || p.data == nil):
		return p.Errorf("%s is not a section of an MPS file%s", input.Quote(p.tokens[0]),
			input.Suggest(p.tokens[0], slices.Values(slices.Sorted(maps.Keys(sections)))))
	case p.data == nil:
		return p.Errorf("expected a section such as ROWS, found %s", input.Quote(p.tokens[0]))
	case p.isMarker():
		return p.readMarker()
	}
	if err := p.splitFields(line); err != nil {
		return err
	}
	return p.data.read(p, &p.fields)
}

// keyword returns the section that the line starts, if any. Data may be
// unindented and named like a section, but then has more tokens than a heading.
func (p *parser) keyword(indented bool) string {
	if indented && len(p.tokens) > 1 && p.data != nil {
		return ""
	}
	token := strings.ToUpper(p.tokens[0])
	if _, known := sections[token]; !known && unsupportedSections[token] == "" {
		return ""
	}
	if len(p.tokens) > 2 && p.data != nil && token != "CSECTION" && (token != "QCMATRIX" || !p.spaced) {
		return ""
	}
	return token
}

func (p *parser) startSection(keyword, line string) error {
	if cause := unsupportedSections[keyword]; cause != "" {
		return p.Errorf("%s: %s", keyword, cause)
	}
	p.section, p.data, p.productRow = keyword, sections[keyword], nil
	_, argument, _ := strings.Cut(line, p.tokens[0])
	argument = strings.TrimSpace(argument)
	if argument == "" {
		if keyword == "QCMATRIX" {
			return p.Errorf("QCMATRIX needs the name of its row on the same line")
		}
		return nil
	}
	switch keyword {
	case "NAME":
		p.builder.Name = strings.Clone(argument)
	case "OBJSENSE", "OBJNAME":
		return p.readSetting(argument)
	case "QSECTION", "QCMATRIX":
		r, err := p.findRow(argument)
		p.productRow = r
		if err == nil && r == p.objective && keyword == "QCMATRIX" {
			return p.Errorf("QCMATRIX names the objective, whose terms belong under QMATRIX or QUADOBJ")
		}
		return err
	}
	return nil
}
