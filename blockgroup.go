package admm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// Blocks whose total time is below this run sequentially. The timing affects only scheduling, never the
// result.
const minParallelDuration = 100 * time.Microsecond

// blockGroup is the blocks of f, or of g, with their constraint matrix. It runs all their steps concurrently.
type blockGroup struct {
	linear
	blocks []namedBlock
	from   []int // start index of each block's variable
	x, ax  []float64

	// How minimize calls the blocks. If spring is not nil, there is exactly one block.
	spring  *Spring
	uniform []bool    // the block's penalties are all equal
	penalty []float64 // the diagonal of AᵀKA
	k       *penaltyMatrix
	// The blocks' argument, and a buffer with one entry for each constraint.
	argument, rowBuffer []float64

	threads    int
	team       kernel.Team
	slow       bool
	job        func(worker, i int)
	ctx        context.Context // of the running call
	linearOnly bool            // the running call uses Minimize
	errs       []error
}

func newBlockGroup(blocks []namedBlock, a *sparse.Matrix, threads int) *blockGroup {
	s := &blockGroup{
		linear: newLinear(a), blocks: blocks, from: make([]int, len(blocks)+1), threads: threads, slow: true,
		x: make([]float64, a.Cols), ax: make([]float64, a.Rows), argument: make([]float64, a.Cols),
		errs: make([]error, len(blocks)),
	}
	for i, m := range blocks {
		s.from[i+1] = s.from[i] + m.size
	}
	s.job = func(_, i int) { s.errs[i] = s.call(i) }
	return s
}

// attach prepares to minimize under the penalty matrix k, and reports whether the blocks support it.
func (s *blockGroup) attach(k *penaltyMatrix) bool {
	s.k, s.spring = k, nil
	if len(s.blocks) == 0 || k.factor == nil && s.hasSingletonRows() && s.attachDiagonal() {
		return true
	}
	if _, ok := s.blocks[0].block.(MatrixBlock); !ok || len(s.blocks) > 1 {
		return false
	}
	s.spring = &Spring{A: s.a, C: k.c, rows: s.linear, k: k}
	return true
}

// attachDiagonal finds the blocks whose penalties are equal at every ρ. They are
// where each column has the same Σa², and meets rows of one and the same compliance.
func (s *blockGroup) attachDiagonal() bool {
	s.uniform = make([]bool, len(s.blocks))
	s.penalty, s.rowBuffer = make([]float64, len(s.x)), make([]float64, len(s.ax))
	for i, m := range s.blocks {
		s.uniform[i] = true
		first, compliance := 0.0, math.NaN()
		for j := s.from[i]; j < s.from[i+1]; j++ {
			rows, value := s.a.Column(j)
			squares := kernel.Dot(value, value)
			if squares == 0 {
				return false
			}
			if j == s.from[i] {
				first, compliance = squares, s.k.diagonal[rows[0]]
			}
			for _, row := range rows {
				s.uniform[i] = s.uniform[i] && squares == first && s.k.diagonal[row] == compliance
			}
		}
		if _, ok := m.block.(DiagonalBlock); !ok && !s.uniform[i] {
			return false
		}
	}
	return true
}

// setPenalty recomputes the diagonal of AᵀKA after a change of K.
func (s *blockGroup) setPenalty() {
	if s.spring != nil {
		return
	}
	for j := range s.penalty {
		rows, value := s.a.Column(j)
		s.penalty[j] = 0
		for k, i := range rows {
			s.penalty[j] += value[k] * value[k] * s.k.entry[i]
		}
	}
}

// minimize sets x to the minimizer of the blocks' sum plus ½‖Ax − target‖²_K, and ax to Ax.
func (s *blockGroup) minimize(ctx context.Context, target []float64) error {
	switch {
	case len(s.blocks) == 0:
		return nil
	case s.spring != nil:
		s.rowBuffer = target
	case s.sign != 0:
		s.mulTransposed(s.argument, target)
	default:
		s.k.applyPenalty(s.rowBuffer, target)
		s.mulTransposed(s.argument, s.rowBuffer)
		for j, penalty := range s.penalty {
			s.argument[j] /= penalty
		}
	}
	return s.callAll(ctx, false)
}

// minimizeLinear sets x to the minimizer of the blocks' sum plus yᵀAx, and ax to Ax.
func (s *blockGroup) minimizeLinear(ctx context.Context, y []float64) error {
	s.mulTransposed(s.argument, y)
	return s.callAll(ctx, true)
}

func (s *blockGroup) callAll(ctx context.Context, linearOnly bool) error {
	s.ctx, s.linearOnly = ctx, linearOnly
	if len(s.blocks) == 1 {
		s.job(0, 0)
	} else {
		threads, startTime := 1, time.Now()
		if s.slow {
			threads = s.threads
		}
		s.team.Run(threads, len(s.blocks), s.job)
		s.slow = time.Since(startTime)*time.Duration(threads) > minParallelDuration*time.Duration(min(threads, 2))
	}
	s.ctx = nil
	for i, err := range s.errs {
		if err != nil {
			return s.wrapError(i, err)
		}
	}
	s.mul(s.ax, s.x)
	return nil
}

func (s *blockGroup) wrapError(i int, err error) error {
	if s.blocks[i].name == "" {
		return err // the solver's own block
	}
	return &BlockError{Name: s.blocks[i].name, Err: err}
}

func (s *blockGroup) call(i int) (err error) {
	from, to, block := s.from[i], s.from[i+1], s.blocks[i].block
	x, argument := s.x[from:to:to], s.argument[from:to:to]
	switch {
	case from == to:
	case s.linearOnly:
		err = block.(Minimizer).Minimize(s.ctx, x, argument)
	case s.spring != nil:
		err = block.(MatrixBlock).ProxMatrix(s.ctx, x, s.rowBuffer, s.spring)
	case s.uniform[i]:
		err = block.Prox(s.ctx, x, argument, s.penalty[from])
	default:
		err = block.(DiagonalBlock).ProxDiagonal(s.ctx, x, argument, s.penalty[from:to:to])
	}
	if err != nil || kernel.IsFinite(kernel.MaxAbs(x)) {
		return err
	}
	j := slices.IndexFunc(x, func(v float64) bool { return !kernel.IsFinite(v) })
	return fmt.Errorf("%w: entry %d of its result is %g", ErrNotFinite, j, x[j])
}

// estimateRoundoff returns the residual norm attributable to rounding. pastMagnitude, the size of earlier
// terms, sets it where the constraint's terms are negligible relative to it, since a zero solution has no
// scale of its own. Otherwise the current terms set it.
func (s *blockGroup) estimateRoundoff(n norms, pastMagnitude float64) float64 {
	if n.size <= roundingTolerance*pastMagnitude {
		return roundingTolerance * pastMagnitude
	}
	return roundingTolerance * max(n.size, min(s.scale*norm(s.x), pastMagnitude))
}

// ErrNotFinite is the error within the [BlockError] of a block that returned NaN or an infinity.
var ErrNotFinite = errors.New("not a finite number")

// setAccuracy passes an accuracy to the inexact blocks, and reports whether there are any.
func (s *blockGroup) setAccuracy(relative float64) (inexact bool) {
	for _, m := range s.blocks {
		if block, ok := m.block.(InexactBlock); ok {
			block.SetAccuracy(relative)
			inexact = true
		}
	}
	return inexact
}

// sumValues returns the sum of the blocks' values at x, which is NaN unless each is a Valuer.
func sumValues(blocks []namedBlock, x []float64) float64 {
	sum := 0.0
	for _, m := range blocks {
		block, ok := m.block.(Valuer)
		if !ok {
			return math.NaN()
		}
		sum, x = sum+block.Value(x[:m.size:m.size]), x[m.size:]
	}
	return sum
}
