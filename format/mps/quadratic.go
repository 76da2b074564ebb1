package mps

import (
	"cmp"
	"math"
	"slices"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

// A product is an entry of P, or of a row's matrix, by the indices of two variables with x ≤ y.
type product struct {
	row      int32 // 1 + the row's index, or 0 for the objective
	x, y     int32
	value    float64
	line     int
	triangle triangle
	unhalved bool // the term is xᵀQx, with no ½
}

// triangle says which of the entries (x, y) and (y, x) a line gives.
type triangle byte

const (
	upperTriangle triangle = 1 << iota
	lowerTriangle
	bothTriangles = upperTriangle | lowerTriangle
)

// Mirror entries that differ by at most this fraction are averaged: a computed matrix is symmetric only up to roundoff.
const mirrorTolerance = 1e-4

var productLayout = layout{
	expected: "a column, then one or two columns, each with a number",
	assign:   assignNameAndPairs,
	complete: func(f fields) bool { return f.leadingName != "" && hasPairs(f) },
	read:     (*parser).readProducts,
}

// readProducts reads a line of QUADOBJ, QSECTION, QMATRIX or QCMATRIX.
func (p *parser) readProducts(f *fields) error {
	row, unhalved := int32(0), p.section == "QCMATRIX"
	if r := p.productRow; r != nil && r != p.objective {
		if r.kind == 'N' {
			return nil // dropped with its row
		}
		row = int32(r.Index()) + 1
	}
	x := p.variables.Mention(f.leadingName, p.Number, "COLUMNS")
	for _, pair := range f.given() {
		y := p.variables.Mention(pair.name, p.Number, "COLUMNS")
		if math.IsInf(pair.value, 0) {
			return p.Errorf("the entry of columns %s and %s is infinite",
				input.Quote(f.leadingName), input.Quote(pair.name))
		}
		entry := product{row, int32(x.Index()), int32(y.Index()), pair.value, p.Number, upperTriangle, unhalved}
		if entry.x > entry.y {
			entry.x, entry.y, entry.triangle = entry.y, entry.x, lowerTriangle
		}
		if x == y || p.section != "QMATRIX" && !unhalved {
			entry.triangle = bothTriangles
		}
		p.products = input.Append(p.products, entry)
	}
	return nil
}

// setQuadratic sorts the entries, so that repeats and mirror images meet.
func (p *parser) setQuadratic() error {
	slices.SortFunc(p.products, func(a, b product) int {
		return cmp.Or(int(a.row-b.row), int(a.x-b.x), int(a.y-b.y), a.line-b.line)
	})
	variables := slices.AppendSeq(make([]qp.Variable, 0, p.columns.count), p.builder.Variables)
	for rest := p.products; len(rest) > 0; {
		entry := rest[0]
		rest = rest[1:]
		if len(rest) > 0 && entry.isHalfOfDiagonal(rest[0]) {
			p.Notef(rest[0].line, "QCMATRIX lists %s twice, and the two halves are added, as SCIP means them",
				entry.names(variables))
			entry.value *= 2
			rest = rest[1:]
		}
		for ; len(rest) > 0 && entry.hasSamePosition(rest[0]); rest = rest[1:] {
			if entry.triangle&rest[0].triangle != 0 {
				return input.Errorf(p.File, rest[0].line,
					"duplicate entry: line %d already gave %s; only QMATRIX and QCMATRIX list both triangles",
					entry.line, entry.names(variables))
			}
			if math.Abs(entry.value-rest[0].value) > mirrorTolerance*math.Abs(entry.value) {
				return input.Errorf(p.File, rest[0].line, "%s is not symmetric: %s have %v here and %v on line %d",
					entry.section(), entry.names(variables), rest[0].value, entry.value, entry.line)
			}
			entry.value += (rest[0].value - entry.value) / 2
			entry.triangle = bothTriangles
		}
		if entry.triangle != bothTriangles && entry.value != 0 {
			return input.Errorf(p.File, entry.line,
				"%s is not symmetric: it lists %s in one order only; QUADOBJ and QSECTION take one triangle",
				entry.section(), entry.names(variables))
		}
		if x, y := variables[entry.x], variables[entry.y]; entry.row == 0 {
			p.builder.Quadratic(entry.coefficient(), x, y)
		} else {
			p.variables.AddQuadratic(p.rows[entry.row-1].Row, entry.coefficient(), x, y, entry.line)
		}
	}
	return nil
}

func (e product) hasSamePosition(other product) bool {
	return e.row == other.row && e.x == other.x && e.y == other.y
}

// isHalfOfDiagonal reports whether e and next give one diagonal entry of QCMATRIX as two halves.
// SCIP writes c·x·y as c/2 for (x, y) and c/2 for (y, x), also where y is x.
func (e product) isHalfOfDiagonal(next product) bool {
	return e.unhalved && next.unhalved && e.x == e.y && e.hasSamePosition(next) && e.value == next.value
}

// coefficient returns that of x·y, for the entry and its mirror image together.
func (e product) coefficient() float64 {
	switch diagonal := e.x == e.y; {
	case diagonal && !e.unhalved:
		return e.value / 2
	case !diagonal && e.unhalved:
		return 2 * e.value
	}
	return e.value
}

// section names the section of an entry that gives one triangle.
func (e product) section() string {
	if e.unhalved {
		return "QCMATRIX"
	}
	return "QMATRIX"
}

func (e product) names(variables []qp.Variable) string {
	return "columns " + input.Quote(variables[e.x].Name()) + " and " + input.Quote(variables[e.y].Name())
}
