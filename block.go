package admm

import (
	"context"
	"fmt"
)

// Block is a convex function f, known by its proximal step. That is all that
// ADMM needs. The interfaces below it are optional, and the solver uses those
// that a block has.
//
// A solver calls each of its blocks from one goroutine at a time, though it may
// call different blocks at once. A block must not keep or change v.
type Block interface {
	// Prox stores in x the minimizer of f(x) + (ρ/2)‖x − v‖², for ρ > 0. On entry x
	// holds the block's last result, or the start. x and v do not overlap.
	Prox(ctx context.Context, x, v []float64, rho float64) error
}

// ProxFunc makes a [Block] of a proximal step that cannot fail.
type ProxFunc func(x, v []float64, rho float64)

// Prox implements [Block].
func (f ProxFunc) Prox(_ context.Context, x, v []float64, rho float64) error {
	f(x, v, rho)
	return nil
}

// Valuer is a block that knows its value, so that the objective can be reported.
type Valuer interface {
	// Value returns f(x), which is +Inf outside the domain.
	Value(x []float64) float64
}

// Sizer is a block that knows the length of its variable.
type Sizer interface {
	// Size returns that length, or 0 if any will do.
	Size() int
}

// DiagonalBlock is a block that takes a penalty for each entry. It saves a
// factorization where the compliance is diagonal.
type DiagonalBlock interface {
	// ProxDiagonal stores in x the minimizer of f(x) + ½Σρᵢ(xᵢ − vᵢ)², for ρᵢ > 0.
	ProxDiagonal(ctx context.Context, x, v, rho []float64) error
}

// MatrixBlock is a block that can minimize under any matrix and compliance. The
// solver copies the variable of a block that cannot, which takes more iterations.
type MatrixBlock interface {
	// ProxMatrix stores in x the minimizer of f(x) + ½(Ax − v)ᵀK(Ax − v), with A and K from spring.
	ProxMatrix(ctx context.Context, x, v []float64, spring *Spring) error
}

// Minimizer is a block that can do without a penalty, as dual ascent needs.
type Minimizer interface {
	// Minimize stores in x a minimizer of f(x) + linearTermᵀx, or fails if there is none.
	Minimize(ctx context.Context, x, linearTerm []float64) error
}

// InexactBlock is a block whose steps are themselves iterations.
type InexactBlock interface {
	// SetAccuracy gives the relative error that the next steps may have. The solver
	// tightens it as its own errors fall, and converges only once it is below the tolerance.
	SetAccuracy(relative float64)
}

// BlockError says which block failed.
type BlockError struct {
	// Name is "F", "G" or "Blocks[i]", after the problem's field, followed by the
	// block's own name if it is a [fmt.Stringer].
	Name string
	Err  error
}

// Error implements error.
func (e *BlockError) Error() string { return fmt.Sprintf("block %s: %v", e.Name, e.Err) }

// Unwrap returns the block's own error.
func (e *BlockError) Unwrap() error { return e.Err }
