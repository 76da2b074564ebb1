package qp

import (
	"cmp"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
)

// Method selects the iteration.
type Method string

// The methods. The zero value is Auto.
const (
	// Auto chooses by counted work: ADMM runs while its estimated remaining work is the smaller.
	Auto Method = "auto"
	// ADMM factors rarely and takes many cheap steps. It polishes, and never hands over.
	ADMM Method = "admm"
	// Multipliers is the proximal method of multipliers, with one factorization a step.
	Multipliers Method = "multipliers"
)

// Options steer a solve. The zero value is a good default.
type Options struct {
	Method Method
	// Tolerance bounds the three errors of [Result]. Zero means 1e-6.
	Tolerance float64
	// TimeLimit bounds each solve. Zero means none.
	TimeLimit time.Duration
	// MaxIterations bounds each solve. Zero means one million.
	MaxIterations int
	// Threads bounds the goroutines that factor. Zero means GOMAXPROCS. It never changes the result.
	Threads int
	// Start, where set, is the first iterate.
	Start Start
	// Progress, where set, is called on the solving goroutine after each step that measured its errors.
	Progress func(admm.Progress)
}

// Start is a first iterate, with the meanings of [Result]. A nil part is zero.
type Start struct{ X, Y, Z []float64 }

const (
	defaultTolerance     = 1e-6
	defaultMaxIterations = 1_000_000
)

// withDefaults validates the options and fills in their zero fields.
func (o Options) withDefaults() (Options, error) {
	o.Method = cmp.Or(o.Method, Auto)
	o.Tolerance = cmp.Or(o.Tolerance, defaultTolerance)
	o.MaxIterations = cmp.Or(o.MaxIterations, defaultMaxIterations)
	if o.Method != Auto && o.Method != ADMM && o.Method != Multipliers {
		return o, iterate.Invalid("Method is %q; it must be %q, %q or %q", o.Method, Auto, ADMM, Multipliers)
	}
	return o, iterate.CheckOptions(o.Tolerance, o.TimeLimit, o.MaxIterations, o.Threads)
}
