package cbf

import (
	"github.com/admm/admm/format/internal/conic"
	"github.com/admm/admm/sparse"
)

// coordinates gives the reader of one line of each keyword that lists coefficients.
var coordinates = map[string]func(*parser){
	"OBJFCOORD": func(p *parser) { p.readProduct(conic.Objective) },
	"OBJACOORD": func(p *parser) { p.Add(conic.Objective, p.readVariable(), p.Real()) },
	"OBJBCOORD": func(p *parser) { p.Add(conic.Objective, conic.Constant, p.Real()) },
	"FCOORD":    func(p *parser) { p.readProduct(p.readRow()) },
	"ACOORD":    func(p *parser) { p.Add(p.readRow(), p.readVariable(), p.Real()) },
	"BCOORD":    func(p *parser) { p.Add(p.readRow(), conic.Constant, p.Real()) },
	"HCOORD":    func(p *parser) { p.readMatrixTerm(p.readMatrixRow(), p.readVariable()) },
	"DCOORD":    func(p *parser) { p.readMatrixTerm(p.readMatrixRow(), conic.Constant) },
}

func (p *parser) readCoordinates() {
	p.declareGroups()
	read := coordinates[p.keyword]
	if p.keyword == "OBJBCOORD" {
		read(p)
		return
	}
	count := p.Integer("the number of lines", 0, sparse.MaxSize)
	for k := 0; k < count && p.next(); k++ {
		if first := p.Rest()[0]; first >= 'A' && first <= 'Z' {
			p.Fail("%s has %d lines, but its header counts %d", p.keyword, k, count)
		}
		read(p)
	}
}

func (p *parser) readVariable() int { return p.Integer("the variable's index", 0, p.scalarCount-1) }
func (p *parser) readRow() int      { return p.Integer("the constraint's index", 0, p.rowCount-1) }

func (p *parser) readMatrixRow() *conic.Group {
	return p.readMatrix("the matrix constraint's index", p.matrixRows)
}

func (p *parser) readMatrix(what string, groups []conic.Group) *conic.Group {
	if k := p.Integer(what, 0, len(groups)-1); p.FirstError == nil {
		return &groups[k]
	}
	return new(conic.Group)
}

func (p *parser) readEntry(g *conic.Group) (i, j int, value float64) {
	return p.Integer("the row", 0, g.Size-1), p.Integer("the column", 0, g.Size-1), p.Real()
}

// readProduct reads an entry of F in the row's term ⟨F, X⟩. One off the diagonal stands for two.
func (p *parser) readProduct(row int) {
	g := p.readMatrix("the matrix variable's index", p.matrices)
	i, j, value := p.readEntry(g)
	if i != j {
		value *= 2
	}
	p.Add(row, g.At(i, j), value)
}

// readMatrixTerm reads an entry of the matrix that the variable multiplies in the constraint g.
func (p *parser) readMatrixTerm(g *conic.Group, variable int) {
	i, j, value := p.readEntry(g)
	p.Add(g.At(i, j), variable, value*conic.Packing(i, j))
}
