// Package loss holds the weighted mean losses Σwᵢℓ(yᵢ, fᵢ), with their conjugates.
// A vector over rows and classes lists all the rows of each class in turn.
package loss

// Loss is a convex function of the predictions f.
type Loss interface {
	// Classes returns the number of predictions for each row.
	Classes() int
	// Value returns the loss.
	Value(f []float64) float64
	// Smoothed returns the differentiable function that Newton steps minimize, which
	// is Value unless the loss has a kink. It stores that function's derivatives in at.
	Smoothed(at *Derivatives, f []float64) float64
	// Dual returns −ℓ*(−s·u), which is the minimum of Value(f) + s·uᵀf over all f.
	Dual(u []float64, s float64) float64
	// Intercepts returns the constant predictions with the smallest loss, and whether they fit every row.
	Intercepts() (constants []float64, exact bool)
	// Separates reports whether the loss decreases along v without attaining a minimum, because v
	// increases the margin of some row and decreases none. It is false without [Traits.Softmax].
	Separates(v []float64) bool
	// Smoother returns the smoothing state of a piecewise linear-quadratic loss, and nil for any other.
	Smoother() Smoother
}

// Derivatives holds the first two derivatives: the gradient is −U, and the Hessian is
// diag(Root²), less Σᵢ aᵢaᵢᵀ where aᵢ is row i's entries of Coupling, if that is not nil.
type Derivatives struct{ U, Root, Coupling []float64 }

// NewDerivatives allocates the derivatives for n rows.
func NewDerivatives(n, classes int) *Derivatives {
	s := &Derivatives{U: make([]float64, n*classes), Root: make([]float64, n*classes)}
	if classes > 1 {
		s.Coupling = make([]float64, n*classes)
	}
	return s
}

// Smoother controls the smoothing of a piecewise linear-quadratic loss. [Piecewise] documents its methods.
type Smoother interface {
	Quadratic() bool
	IsNonsmooth() bool
	Curvature() float64
	Restart(size float64)
	Smooth(rho float64)
	Pending(at *Derivatives) float64
	Update(at *Derivatives, f []float64)
	ResetRay(r *Ray, f, d []float64)
}

const (
	// A dual point outside its domain by less than this fraction is rounding.
	slop = 1e-10
	// The log-odds that stand for certainty: the other outcome is then below rounding.
	certain = 37
	// A row that a direction hurts by less than this fraction of the largest gain lies on the boundary.
	onBoundary = 1e-9
)
