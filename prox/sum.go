package prox

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/sparse"
)

// Part is one term of a [Sum].
type Part struct {
	Block admm.Block
	// Size is the length of the term's piece. Zero means that of the block, an [admm.Sizer].
	Size int
}

// Sum returns the separable sum f₁(x₁) + f₂(x₂) + …, where x is x₁ followed by x₂
// and so on. The terms share no entries: for f(x) + g(x), make them the two blocks of
// a problem. They run in turn. For many small terms, see [Batch].
func Sum(parts ...Part) Function {
	s := &sum{parts: slices.Clone(parts)}
	blocks := make([]admm.Block, len(parts))
	for k, part := range parts {
		size := cmp.Or(part.Size, sizeOf(part.Block))
		if size <= 0 || size > sparse.MaxSize-s.size {
			s.invalid = iterate.Invalid("prox.Sum: part %d has Size %d; sizes must be positive, and add up to at most %d",
				k, size, sparse.MaxSize)
		} else {
			s.invalid = checkBlock(fmt.Sprintf("Sum: part %d", k), part.Block, size)
		}
		if s.invalid != nil {
			s.size = 0
			break
		}
		blocks[k], s.parts[k].Size, s.size = part.Block, size, s.size+size
	}
	return expose(s, blocks...)
}

type sum struct {
	parts   []Part
	size    int
	invalid error
}

// forEachPart calls visit with every part's block and range, for a variable of length n.
func (s *sum) forEachPart(n int, visit func(f admm.Block, from, to int) error) error {
	if s.invalid != nil {
		return s.invalid
	}
	if n != s.size {
		return iterate.Invalid("prox.Sum: the parts have %d entries in all, but the variable has %d", s.size, n)
	}
	from := 0
	for k, part := range s.parts {
		if err := visit(part.Block, from, from+part.Size); err != nil {
			return fmt.Errorf("part %d of prox.Sum: %w", k, err)
		}
		from += part.Size
	}
	return nil
}

func (s *sum) step(ctx context.Context, x, v []float64, rho penalty) error {
	if err := rho.check("Sum", x, v); err != nil {
		return err
	}
	return s.forEachPart(len(v), func(f admm.Block, from, to int) error {
		piece := rho
		if rho.diagonal != nil {
			piece.diagonal = rho.diagonal[from:to:to]
		}
		return piece.apply(ctx, f, x[from:to:to], v[from:to:to])
	})
}

func (s *sum) Minimize(ctx context.Context, x, linearTerm []float64) error {
	if err := (penalty{scalar: 1}).check("Sum", x, linearTerm); err != nil {
		return err
	}
	return s.forEachPart(len(x), func(f admm.Block, from, to int) error {
		return f.(admm.Minimizer).Minimize(ctx, x[from:to:to], linearTerm[from:to:to])
	})
}

func (s *sum) Value(x []float64) float64 {
	total := 0.0
	err := s.forEachPart(len(x), func(f admm.Block, from, to int) error {
		total += valueOf(f, x[from:to:to])
		return nil
	})
	if err != nil {
		return math.NaN()
	}
	return total
}

func (s *sum) Size() int { return s.size }
