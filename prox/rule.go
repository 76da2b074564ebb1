package prox

import (
	"context"
	"math"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
)

// Function is a block that a rule made of others. Its Value is NaN unless they are
// each an [admm.Valuer], and its Size is 0 where none fixes it. It is also an
// [admm.DiagonalBlock] or an [admm.Minimizer] if they all are, and an
// [admm.InexactBlock] if one is. It serves one solver at a time.
type Function interface {
	admm.Block
	admm.Valuer
	admm.Sizer
}

// A rule has every optional method. [expose] exposes those that its blocks support.
type rule interface {
	admm.Valuer
	admm.Sizer
	step(ctx context.Context, x, v []float64, rho penalty) error
}

// stepper gives a rule both forms of the step.
type stepper struct{ rule }

func (s stepper) Prox(ctx context.Context, x, v []float64, rho float64) error {
	return s.step(ctx, x, v, penalty{scalar: rho})
}

func (s stepper) ProxDiagonal(ctx context.Context, x, v, rho []float64) error {
	return s.step(ctx, x, v, penalty{diagonal: rho})
}

// inexactBlocks passes an accuracy on.
type inexactBlocks []admm.InexactBlock

func (blocks inexactBlocks) SetAccuracy(relative float64) {
	for _, block := range blocks {
		block.SetAccuracy(relative)
	}
}

// expose returns the rule with the optional interfaces of its blocks. The solver
// chooses its steps by them, so one that a block does not support must be absent.
func expose(r rule, blocks ...admm.Block) Function {
	s := stepper{r}
	minimizer, canMinimize := r.(admm.Minimizer)
	hasDiagonal, inexact := true, inexactBlocks(nil)
	for _, block := range blocks {
		_, ok := block.(admm.DiagonalBlock)
		hasDiagonal = hasDiagonal && ok
		_, ok = block.(admm.Minimizer)
		canMinimize = canMinimize && ok
		if block, ok := block.(admm.InexactBlock); ok {
			inexact = append(inexact, block)
		}
	}
	switch {
	case hasDiagonal && canMinimize && inexact != nil:
		return struct {
			stepper
			admm.Minimizer
			inexactBlocks
		}{s, minimizer, inexact}
	case hasDiagonal && canMinimize:
		return struct {
			stepper
			admm.Minimizer
		}{s, minimizer}
	case hasDiagonal && inexact != nil:
		return struct {
			stepper
			inexactBlocks
		}{s, inexact}
	case hasDiagonal:
		return s
	case canMinimize && inexact != nil:
		return struct {
			Function
			admm.Minimizer
			inexactBlocks
		}{s, minimizer, inexact}
	case canMinimize:
		return struct {
			Function
			admm.Minimizer
		}{s, minimizer}
	case inexact != nil:
		return struct {
			Function
			inexactBlocks
		}{s, inexact}
	}
	return struct{ Function }{s}
}

// apply takes the block's step in the form that the penalty has.
func (p penalty) apply(ctx context.Context, f admm.Block, x, v []float64) error {
	if p.diagonal != nil {
		return f.(admm.DiagonalBlock).ProxDiagonal(ctx, x, v, p.diagonal)
	}
	return f.Prox(ctx, x, v, p.scalar)
}

// mapValues returns the penalty with change applied to each ρ, stored in buffer if it is diagonal.
func (p penalty) mapValues(buffer []float64, change func(rho float64) float64) penalty {
	if p.diagonal == nil {
		return penalty{scalar: change(p.scalar)}
	}
	for i, rho := range p.diagonal {
		buffer[i] = change(rho)
	}
	return penalty{diagonal: buffer}
}

func valueOf(f admm.Block, x []float64) float64 {
	if valuer, ok := f.(admm.Valuer); ok {
		return valuer.Value(x)
	}
	return math.NaN()
}

func sizeOf(f admm.Block) int {
	if sizer, ok := f.(admm.Sizer); ok {
		return sizer.Size()
	}
	return 0
}

// checkBlock validates the named rule's block for a variable of length n.
func checkBlock(name string, f admm.Block, n int) error {
	if f == nil {
		return iterate.Invalid("prox.%s: the block is nil", name)
	}
	if size := sizeOf(f); size != 0 && size != n {
		return iterate.Invalid("prox.%s: the block has size %d, but its variable has length %d", name, size, n)
	}
	return nil
}
