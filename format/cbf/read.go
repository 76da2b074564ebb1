// Package cbf reads continuous problems in the Conic Benchmark Format, versions 1 to 3.
//
// The model's variables are the file's scalar ones, x0, x1, ..., and then the lower triangle
// of each matrix variable, row by row: X0[0,0], X0[1,0], ... Its rows are the scalar
// constraints c0, c1, ..., the entries G0[0,0], ... of the matrix constraints, and a row such
// as cone.x3 for each variable in a nonlinear cone.
package cbf

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/admm/admm/format/internal/conic"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

const comments = "#"

type parser struct {
	conic.Program
	keyword string
	seen    map[string]int // each keyword's line

	weights map[qp.ConeKind][][]float64
	// The groups of VAR, PSDVAR, CON and PSDCON, which get their offsets with the first coefficient.
	scalars, matrices, rows, matrixRows []conic.Group
	declared                            bool
	scalarCount, rowCount               int
}

// structure gives the reader of each keyword that comes before the coefficients.
var structure = map[string]func(*parser){
	"VER":       (*parser).readVersion,
	"OBJSENSE":  (*parser).readSense,
	"INT":       (*parser).readIntegers,
	"POWCONES":  func(p *parser) { p.readWeights(qp.Power) },
	"POW*CONES": func(p *parser) { p.readWeights(qp.DualPower) },
	"VAR":       func(p *parser) { p.scalars, p.scalarCount = p.readCones("x") },
	"CON":       func(p *parser) { p.rows, p.rowCount = p.readCones("c") },
	"PSDVAR":    func(p *parser) { p.matrices = p.readOrders("X") },
	"PSDCON":    func(p *parser) { p.matrixRows = p.readOrders("G") },
}

// Read reads a model from r, which messages call name. Of a sequence of problems it reads
// the first, with a warning. Invalid text gives an error that names the line and
// matches admm.ErrInvalid.
func Read(r io.Reader, name string) (model *qp.Model, notes []string, err error) {
	p := parser{seen: map[string]int{}, weights: map[qp.ConeKind][][]float64{},
		Tokenizer: conic.NewTokenizer(input.NewLines(r, name), "")}
	for p.Line(comments) {
		p.readSection()
	}
	if p.seen["OBJSENSE"] == 0 {
		p.Fail("the file has no OBJSENSE; it may be cut short")
	}
	p.declareGroups()
	if p.FirstError != nil {
		return nil, nil, p.FirstError
	}
	return p.Finish()
}

func (p *parser) readSection() {
	token := p.NextToken()
	keyword := strings.ToUpper(token)
	switch {
	case len(p.seen) == 0 && keyword != "VER":
		p.Fail("a CBF file starts with VER, not %s", input.Quote(token))
	case keyword == "CHANGE":
		p.Notef(p.Number, "CHANGE starts another problem; only the first is read")
		for p.Line(comments) { // a gzipped file's checksum comes last
		}
		return
	case structure[keyword] == nil && coordinates[keyword] == nil:
		p.unknownKeyword(token)
	case p.seen[keyword] != 0:
		p.Fail("%s stands on line %d already", keyword, p.seen[keyword])
	case structure[keyword] != nil && p.declared:
		p.Fail("%s must come before the coefficients", keyword)
	}
	p.End()
	p.keyword, p.seen[keyword] = keyword, p.Number
	switch {
	case !p.next():
	case structure[keyword] != nil:
		structure[keyword](p)
	default:
		p.readCoordinates()
	}
	p.End()
}

func (p *parser) unknownKeyword(token string) {
	if _, isNumber := input.Number([]byte(token), '.'); isNumber {
		p.Fail("expected a keyword, found %s: %s has more lines than its header counts", input.Quote(token), p.keyword)
		return
	}
	known := slices.Concat(slices.Sorted(maps.Keys(structure)), slices.Sorted(maps.Keys(coordinates)))
	p.Fail("%s is not a keyword of a CBF file%s", input.Quote(token), input.Suggest(token, slices.Values(known)))
}

// next moves from the end of a line to the section's next one.
func (p *parser) next() bool {
	p.End()
	if !p.Line(comments) {
		p.Fail("the file ends within %s; it may be cut short", p.keyword)
	}
	return p.FirstError == nil
}

// declareGroups declares the groups, in the model's order.
func (p *parser) declareGroups() {
	if p.declared {
		return
	}
	p.declared = true
	for k, groups := range [][]conic.Group{p.scalars, p.matrices, p.rows, p.matrixRows} {
		declare := p.Variables
		if k >= 2 {
			declare = p.Rows
		}
		for i := 0; i < len(groups) && p.FirstError == nil; i++ {
			groups[i], p.FirstError = declare(groups[i])
		}
	}
}
