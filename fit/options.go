package fit

import (
	"cmp"
	"math"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/internal/validate"
)

// Options describe the model and configure the fit. The zero value is the lasso, on standardized columns.
type Options struct {
	Loss Loss
	// Ridge is 1 − α: 0 for the lasso, 1 for ridge regression, and between for the elastic net.
	Ridge float64
	// Factors multiply each column's penalty, and 0 leaves it unpenalized. Nil means 1.
	Factors []float64
	// Groups numbers each column's group, or is negative for none. A group of k
	// columns has √k·‖β‖₂ in place of ‖β‖₁, and they share one factor.
	Groups []int
	// Raw penalizes the coefficients as they are, not those of columns with unit variance.
	Raw bool

	// Lower ≤ β ≤ Upper and RowLower ≤ Aβ ≤ RowUpper, on the data's own scale. Nil is
	// no limit. With the multinomial loss they hold for each class.
	Lower, Upper       []float64
	A                  mat.Matrix
	RowLower, RowUpper []float64

	// Lambdas is the path, which is fastest from large to small. Without it, the path has
	// Count values, or 100. They fall geometrically from the smallest λ at which every
	// penalized coefficient is zero, to MinRatio times that. Zero means 1e-4 where the
	// rows outnumber the columns, and otherwise 0.01.
	Lambdas  []float64
	Count    int
	MinRatio float64

	// Tolerance bounds the relative duality gap. Zero means 1e-6.
	Tolerance float64
	// TimeLimit bounds the whole call, and MaxIterations the Newton steps of each path. Zero means none.
	TimeLimit     time.Duration
	MaxIterations int
	// Threads bounds the goroutines. Zero means GOMAXPROCS. It never changes the result.
	Threads int
	// Progress, where set, is called after each Newton step, with λ as the Penalty, and never twice at once.
	Progress func(admm.Progress)
}

const (
	defaultTolerance = 1e-6
	defaultCount     = 100
	// MaxLambdas bounds the length of a path.
	MaxLambdas = 100_000
)

// withDefaults validates the options for p columns, and fills in their zero fields.
func (o Options) withDefaults(p int) (_ Options, err error) {
	o.Loss, err = o.Loss.withDefaults()
	if err != nil {
		return o, err
	}
	o.Tolerance, o.Count = cmp.Or(o.Tolerance, defaultTolerance), cmp.Or(o.Count, defaultCount)
	switch {
	case !(o.Ridge >= 0 && o.Ridge <= 1):
		return o, iterate.Invalid("Ridge is %g; it must lie between 0 and 1", o.Ridge)
	case o.Count < 0 || max(o.Count, len(o.Lambdas)) > MaxLambdas:
		return o, iterate.Invalid("a path has from 1 to %d values of λ", MaxLambdas)
	case !(o.MinRatio >= 0 && o.MinRatio < 1):
		return o, iterate.Invalid("MinRatio is %g; it must lie between 0 and 1", o.MinRatio)
	case o.Groups != nil && len(o.Groups) != p:
		return o, iterate.Invalid("Groups has length %d, but needs %d", len(o.Groups), p)
	}
	err = cmp.Or(
		validate.VectorInRange("Lambdas", o.Lambdas, len(o.Lambdas), 0, largestValue),
		validate.VectorInRange("Factors", o.Factors, p, 0, largestValue),
		validate.VectorInRange("Lower", o.Lower, p, math.Inf(-1), math.MaxFloat64),
		validate.VectorInRange("Upper", o.Upper, p, -math.MaxFloat64, math.Inf(1)),
		iterate.CheckOptions(o.Tolerance, o.TimeLimit, o.MaxIterations, o.Threads),
	)
	o.Threads = kernel.Threads(o.Threads)
	return o, err
}

// entry returns v[i], or missing where v is nil.
func entry(v []float64, i int, missing float64) float64 {
	if v == nil {
		return missing
	}
	return v[i]
}
