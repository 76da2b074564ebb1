// Package sdpa reads semidefinite programs in the sparse SDPA format:
//
//	minimize cᵀx  subject to  F₁x₁ + ... + Fₘxₘ − F₀ positive semidefinite
//
// The variables are named x1, x2, ... An entry of a block is a row such as block2[3,1], and
// one of a diagonal block, which is an ordinary inequality, a row such as block2.3.
package sdpa

import (
	"io"
	"strconv"
	"strings"

	"github.com/admm/admm/format/internal/conic"
	"github.com/admm/admm/format/internal/dialect"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

const (
	comments = `"*`
	// The equals sign starts the remark that often follows a size, as in "3=mDIM".
	punctuation = ",(){}="
)

type parser struct {
	conic.Program
	variables int
	blocks    []conic.Group
}

// Read reads a model from r, which messages call name. Invalid text gives an error
// that names the line and matches admm.ErrInvalid.
func Read(r io.Reader, name string) (model *qp.Model, notes []string, err error) {
	var p parser
	p.Tokenizer = conic.NewTokenizer(input.NewLines(r, name), punctuation)
	p.readHeader()
	for p.Line(`"`) {
		p.readEntry()
	}
	if p.FirstError != nil {
		return nil, nil, p.FirstError
	}
	return p.Finish()
}

// readHeader reads the sizes and the costs. Any text may follow a size on its line.
func (p *parser) readHeader() {
	p.Need(comments, "the number of variables")
	p.variables = p.Integer("the number of variables", 1, conic.MaxSize)
	if p.FirstError == nil {
		_, p.FirstError = p.Variables(conic.Group{Kind: conic.Free, Size: p.variables, Prefix: "x", Base: 1, Line: p.Number})
	}
	p.Need(comments, "the number of blocks")
	blocks := p.Integer("the number of blocks", 1, conic.MaxSize)
	for k := 0; k < blocks && p.continues(k, "the sizes of all blocks"); k++ {
		p.readBlock(k + 1)
	}
	if _, err := strconv.Atoi(p.NextToken()); err == nil {
		p.Fail("there are more sizes than the %d of the blocks", blocks)
	}
	for j := 0; j < p.variables && p.continues(j, "the costs of all variables"); j++ {
		p.Add(conic.Objective, j, p.Real())
	}
	if _, more := input.Number([]byte(p.NextToken()), '.'); more {
		p.Fail("the costs end within this line: there must be one for each of the %d variables", p.variables)
	}
}

// continues moves to item k of a list that starts a line, and may run over several.
func (p *parser) continues(k int, list string) bool {
	return p.FirstError == nil && (k > 0 && p.More() || p.Need(comments, list))
}

func (p *parser) readBlock(number int) {
	size := p.Integer("a block's size", -conic.MaxSize, conic.MaxSize)
	if p.FirstError != nil {
		return
	}
	g := conic.Group{Kind: qp.Semidefinite, Size: size, Prefix: "block" + strconv.Itoa(number), Base: 1, Line: p.Number}
	if size < 0 || size == 1 {
		g.Kind, g.Size, g.Prefix = conic.Nonnegative, max(size, -size), g.Prefix+"."
	}
	g, p.FirstError = p.Rows(g)
	p.blocks = input.Append(p.blocks, g)
}

// readEntry reads "matrix block row column value". Matrix 0 is F₀.
func (p *parser) readEntry() {
	if rest := p.Rest(); rest[0] == '*' {
		// SCIP-SDP keeps its extensions of the format in comments.
		switch strings.ToUpper(p.NextToken()) {
		case "*INTEGER", "*INTEGER*":
			p.Fail("%s", dialect.NoIntegers)
		case "*RANK1":
			p.Fail("constraints on a block's rank are not convex")
		}
		return
	}
	variable := p.Integer("the matrix's number", 0, p.variables) - 1
	g := &p.blocks[max(p.Integer("the block's number", 1, len(p.blocks))-1, 0)]
	i, j, value := p.Integer("the row", 1, g.Size)-1, p.Integer("the column", 1, g.Size)-1, p.Real()
	if rest := p.Rest(); rest != "" && !strings.Contains(comments, rest[:1]) {
		p.End()
	}
	if variable == conic.Constant {
		value = -value
	}
	switch {
	case g.Kind == qp.Semidefinite:
		p.Add(g.At(i, j), variable, value*conic.Packing(i, j))
	case i != j:
		p.Fail("the entry is off the diagonal of a diagonal block")
	default:
		p.Add(g.Entry(i), variable, value)
	}
}
