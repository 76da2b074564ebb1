package qp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// A step's error must stay well below that of the iteration around it, which would
// otherwise take a warm start that did not move for convergence.
const blockTolerance = 1e-9

// Block is a model as an [admm.Block]. It is the function of the shared variables
//
//	f(x) = the minimum objective, soft terms included, over the other variables
//
// which is +Inf where they cannot meet the constraints. A maximized objective is
// negated, since blocks are minimized. Each step is a warm solve, with the penalty on
// P's diagonal and no new analysis. A Block serves one solver at a time.
type Block struct {
	solver *Solver
	name   string
	shared []int
	// accepted is the error up to which a solve that stalled still counts.
	accepted float64

	// The model's own terms, negated for a maximization. P stores the shared diagonal.
	p        *sparse.Matrix
	q        []float64
	diagonal []int // where in P's values

	last     Result
	solved   bool      // last is optimal, for the present q
	solution []float64 // its shared variables
	product  []float64
}

// NewBlock copies the model. shared lists the variables that the block's x stands
// for, in its order, and nil is all of them.
//
// The options apply to each step. A zero Tolerance here aims at 1e-9, and accepts 1e-6
// where rounding allows no better. A step that ends otherwise than optimal fails with
// the error of [Solve], such as [admm.ErrInfeasible].
func NewBlock(ctx context.Context, model *Model, shared []int, options Options) (*Block, error) {
	b := &Block{accepted: cmp.Or(options.Tolerance, defaultTolerance)}
	options.Tolerance = cmp.Or(options.Tolerance, blockTolerance)
	s, err := load(model, options)
	if err != nil {
		return nil, err
	}
	b.shared, err = s.names.checkShared(shared)
	if err != nil {
		return nil, err
	}
	p := s.problem
	if err := s.checkConvex(ctx, p.P); err != nil {
		return nil, err
	}
	var pattern sparse.Builder
	for _, j := range b.shared {
		pattern.Add(j, j, 0)
	}
	b.p, err = pattern.Matrix(p.N, p.N)
	if err != nil {
		return nil, iterate.Invalid("P: %w", err)
	}
	b.p.Assign(p.P)
	for _, j := range b.shared {
		rows, _ := b.p.Column(j)
		k, _ := slices.BinarySearch(rows, int32(j))
		b.diagonal = append(b.diagonal, int(b.p.Start[j])+k)
	}
	p.P, p.A = b.p.Clone(), p.A.Clone()
	b.solver, b.name, b.q = s, model.Name, slices.Clone(p.Q)
	b.solution, b.product = make([]float64, len(b.shared)), make([]float64, p.N)
	return b, nil
}

// checkShared returns a copy of the list of shared variables, in which nil is all.
func (d names) checkShared(shared []int) ([]int, error) {
	if shared == nil {
		for j := range d.n {
			shared = append(shared, j)
		}
	}
	seen := make([]bool, d.n)
	for k, j := range shared {
		if j < 0 || j >= d.n {
			return nil, iterate.Invalid("shared[%d] is %d, but the model has %d variables", k, j, d.n)
		}
		if seen[j] {
			return nil, iterate.Invalid("%s is shared twice", d.variable(j))
		}
		seen[j] = true
	}
	if len(shared) == 0 {
		return nil, iterate.Invalid("the block shares no variable")
	}
	return slices.Clone(shared), nil
}

// Size implements [admm.Sizer].
func (b *Block) Size() int { return len(b.shared) }

// String returns the model's name, by which errors name the block.
func (b *Block) String() string { return b.name }

// SetLinear changes the model's Q, which has an entry for every variable, shared or
// not. Nil is zero. It needs no new analysis.
func (b *Block) SetLinear(q []float64) error {
	if err := b.solver.checkVectors(Update{Q: q}); err != nil {
		return err
	}
	clear(b.q)
	for j, cost := range q {
		b.q[j] = b.solver.sense * cost
	}
	b.solved = false
	return nil
}

// Solution returns the result of the last step, over all the model's variables, or nil
// before the first. Its Objective is the model's own, without the penalty, and in the
// model's sense. After an infeasible step it holds the certificate. The next step overwrites it.
func (b *Block) Solution() *Result {
	if b.last.Status == "" {
		return nil
	}
	return &b.last
}

// Prox implements [admm.Block].
func (b *Block) Prox(ctx context.Context, x, v []float64, rho float64) error {
	if !(rho > 0) {
		return iterate.Invalid("ρ is %g; it must be positive", rho)
	}
	return b.step(ctx, x, len(v), func(k int) (float64, float64) { return rho, -rho * v[k] })
}

// ProxDiagonal implements [admm.DiagonalBlock].
func (b *Block) ProxDiagonal(ctx context.Context, x, v, rho []float64) error {
	if len(rho) != len(v) || slices.ContainsFunc(rho, func(rho float64) bool { return !(rho > 0) }) {
		return iterate.Invalid("ρ must have a positive entry for each of v's %d", len(v))
	}
	return b.step(ctx, x, len(v), func(k int) (float64, float64) { return rho[k], -rho[k] * v[k] })
}

// Minimize implements [admm.Minimizer]. It fails with [admm.ErrUnbounded] where the price leaves no minimizer.
func (b *Block) Minimize(ctx context.Context, x, price []float64) error {
	return b.step(ctx, x, len(price), func(k int) (float64, float64) { return 0, price[k] })
}

// step minimizes f(x) + Σ ½·curvature·xₖ² + slope·xₖ, for the given number of terms.
func (b *Block) step(ctx context.Context, x []float64, terms int, term func(k int) (curvature, slope float64)) error {
	if len(x) != b.Size() || terms != b.Size() {
		return iterate.Invalid("the block shares %d variables, but its arguments have lengths %d and %d",
			b.Size(), len(x), terms)
	}
	s, p := b.solver, b.solver.problem
	copy(p.Q, b.q)
	for k, j := range b.shared {
		curvature, slope := term(k)
		if !(max(curvature, math.Abs(slope)) <= largestCoefficient) {
			return iterate.Invalid("the step gives %s the penalty %g and the cost %g; the limit is %g",
				s.names.variable(j), curvature, slope, largestCoefficient)
		}
		p.Q[j] += slope
		if at := b.diagonal[k]; p.P.Value[at] != b.p.Value[at]+curvature {
			p.P.Value[at], s.newValues = b.p.Value[at]+curvature, true
		}
	}
	err := b.solve(ctx)
	b.solved = err == nil
	if err != nil {
		return fmt.Errorf("solving its model: %w", err)
	}
	for k, j := range b.shared {
		b.solution[k] = b.last.X[j]
	}
	copy(x, b.solution)
	return nil
}

// solve fills in last.
func (b *Block) solve(ctx context.Context) error {
	r := &b.last
	err := b.solver.SolveTo(ctx, r)
	if r.Status == "" || !kernel.IsFinite(r.Objective) {
		return err
	}
	r.Objective = b.solver.sense*b.objective(r) + 0
	if r.Status == admm.NumericalError && max(r.Primal, r.Dual, r.Gap) <= b.accepted {
		r.Status = admm.Optimal
		return nil
	}
	return err
}
