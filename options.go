package admm

import (
	"cmp"
	"math"
	"time"

	"github.com/admm/admm/internal/iterate"
)

// Method selects the iteration.
type Method string

// The methods. The zero value is ADMM.
const (
	// ADMM takes the blocks' proximal steps in turn, and suits every problem.
	ADMM Method = "admm"
	// Multipliers is the classical method of multipliers, for a [Problem] without G. It takes few steps, each a
	// minimization under the full constraint.
	Multipliers Method = "multipliers"
	// DualAscent needs strictly convex blocks that are each a [Minimizer]. A G
	// under minus the identity is the exception, and needs only its proximal step.
	DualAscent Method = "dual ascent"
	// Subgradient is dual ascent for blocks that are not strictly convex. It reports
	// averaged iterates, and is slow.
	Subgradient Method = "dual subgradient ascent"
)

// Options configure a solve. The zero value is a good default.
type Options struct {
	Method Method
	// Tolerance bounds the relative errors of [Result]. Zero means 1e-6, or 1e-3 for Subgradient.
	Tolerance float64
	// TimeLimit bounds each solve. Zero means none.
	TimeLimit time.Duration
	// MaxIterations bounds each solve. Zero means 100,000.
	MaxIterations int
	// Threads bounds the blocks that run at once. Zero means GOMAXPROCS. It never changes the result.
	Threads int
	// Start is the first iterate.
	Start Start
	// Progress, where set, is called on the solving goroutine after each iteration.
	Progress func(Progress)

	// Penalty is the first ρ, or dual ascent's first step size. Zero means 1, except
	// that ρ makes up for an A whose columns are more than ten times from unit size.
	Penalty float64
	// FixedPenalty keeps it, and Unaccelerated turns off over-relaxation, Anderson
	// acceleration and momentum. Together they give the textbook iteration.
	FixedPenalty, Unaccelerated bool
}

// Start is a first iterate, with the meanings of [Result]. A nil part is zero.
type Start struct{ X, Z, Y []float64 }

// Result is the outcome of a solve. For every status, it holds the last complete iterate.
type Result struct {
	Status Status
	// X and Z are the outputs of the blocks' own steps, so each has its block's exact structure, such as zeros.
	// With several Blocks, X concatenates their variables and Parts[i] is that of block i.
	X, Z  []float64
	Parts [][]float64
	// Y is the multiplier: −AᵀY is a subgradient of f, and −BᵀY one of g.
	Y []float64
	// Objective is NaN unless every block is a [Valuer].
	Objective float64
	// Primal is the relative primal residual: the norm of Ax + Bz − Offset − Cy over that of its largest term.
	// Dual is the relative dual residual: the error in the subgradients over their norm.
	Primal, Dual float64
	Penalty      float64
	Iterations   int
}

const (
	defaultTolerance, subgradientTolerance = 1e-6, 1e-3
	defaultMaxIterations                   = 100_000
)

// withDefaults validates the options and fills in their zero fields.
func (o Options) withDefaults() (Options, error) {
	if o.Method == Subgradient {
		o.Tolerance = cmp.Or(o.Tolerance, subgradientTolerance)
	}
	o.Method, o.Tolerance = cmp.Or(o.Method, ADMM), cmp.Or(o.Tolerance, defaultTolerance)
	o.MaxIterations = cmp.Or(o.MaxIterations, defaultMaxIterations)
	if !(o.Penalty >= 0 && o.Penalty <= math.MaxFloat64) {
		return o, iterate.Invalid("Penalty is %g; it must be positive and finite", o.Penalty)
	}
	return o, iterate.CheckOptions(o.Tolerance, o.TimeLimit, o.MaxIterations, o.Threads)
}
