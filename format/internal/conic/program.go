// Package conic holds what CBF and SDPA files share: groups of variables and of rows
// Ax + b that lie in cones, coefficients by coordinates, and the limits on their sizes.
package conic

import (
	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

const (
	// MaxSize bounds the variables and rows of a file together. Reading that many takes 2 GiB.
	MaxSize = 1 << 25
	// FreeSize is how many variables and rows any file may declare.
	FreeSize = 1 << 18
	// SizePerEntry is how many more it may declare for each nonzero coefficient that it lists.
	// The sparsest problems of SDPLIB need about 800.
	SizePerEntry = 1 << 10

	// Objective stands for a row in [Program.Add].
	Objective = -1
	// Constant stands for a variable there.
	Constant = -1
)

// Program collects a file's declarations and coefficients. It allocates for what the file
// lists, and for what it declares only in [Program.Finish].
type Program struct {
	Tokenizer
	Maximize bool

	variables, rows []Group
	n, m            int
	largest         Group
	entries         []entry
}

type entry struct {
	row, variable int32
	value         float64
	line          int
}

// Variables declares the next variables, and returns the group with its index.
func (p *Program) Variables(g Group) (Group, error) { return p.declare(g, &p.variables, &p.n) }

// Rows declares the next rows, and returns the group with its index.
func (p *Program) Rows(g Group) (Group, error) { return p.declare(g, &p.rows, &p.m) }

func (p *Program) declare(g Group, groups *[]Group, count *int) (Group, error) {
	_, _, linear := g.getBounds()
	switch {
	case g.Size < 1:
		return g, input.Errorf(p.File, g.Line, "a cone or a block cannot have the size %d", g.Size)
	case g.isMatrix() && g.Size > cone.MaxOrder:
		return g, input.Errorf(p.File, g.Line, "a matrix has the order %d; the limit is %d", g.Size, cone.MaxOrder)
	case g.entries() > MaxSize-p.n-p.m:
		return g, input.Errorf(p.File, g.Line, "the file declares more than the limit of %d variables and rows", MaxSize)
	case g.Size < len(g.Weights):
		return g, input.Errorf(p.File, g.Line, "a power cone with %d weights cannot have %d entries",
			len(g.Weights), g.Size)
	case !linear && g.Weights == nil:
		if err := (qp.Cone{Kind: g.Kind, Size: g.entries()}).Validate(); err != nil {
			return g, input.Errorf(p.File, g.Line, "%v", err)
		}
	}
	if g.entries() > p.largest.entries() {
		p.largest = g
	}
	g.first, *count = *count, *count+g.entries()
	*groups = input.Append(*groups, g)
	return g, nil
}

// Add records the coefficient that the current line gives.
func (p *Program) Add(row, variable int, value float64) {
	if value != 0 {
		p.entries = input.Append(p.entries, entry{int32(row), int32(variable), value, p.Number})
	}
}

// checkSize rejects a file that declares far more than it fills.
func (p *Program) checkSize() error {
	if allowed := FreeSize + SizePerEntry*len(p.entries); p.n+p.m > allowed {
		return input.Errorf(p.File, p.largest.Line,
			"the file declares %d variables and rows, but lists %d nonzero coefficients; the limit for so few is %d",
			p.n+p.m, len(p.entries), allowed)
	}
	return nil
}

// duplicate returns the error for the first coefficient that the file gives twice.
func (p *Program) duplicate() error {
	lines := map[[2]int32]int{}
	for _, e := range p.entries {
		if first, seen := lines[[2]int32{e.row, e.variable}]; seen {
			return input.Errorf(p.File, e.line,
				"duplicate entry: line %d already gave it; of a symmetric matrix, list one triangle", first)
		}
		lines[[2]int32{e.row, e.variable}] = e.line
	}
	return nil
}
