package loss

import "math"

// Target is the domain of a family's target y.
type Target int

// The domains of y.
const (
	Real       Target = iota // any finite number
	Count                    // y ≥ 0
	Binary                   // the classes 0 and 1
	Multiclass               // the classes 0 to K − 1, with one prediction for each
)

// Traits holds the properties of a family that do not depend on the rows.
type Traits struct {
	Target Target
	// Parameter describes the family's parameter, and is nil if it has none.
	Parameter *Parameter
	// Quadratic means that the Hessian is constant, so the second moments of the rows determine the fit.
	Quadratic bool
	// ShiftInvariant means that adding a constant to y changes only the intercept.
	ShiftInvariant bool
	// LogLink means that the predicted mean is exp(f).
	LogLink bool
	// Softmax means that the class probabilities are the softmax of f. Such a loss has no minimum on separable classes.
	Softmax bool
	// SubgradientRange returns the width of the range of ∂ℓ/∂f. It is nil for a family that needs no smoothing.
	SubgradientRange func(parameter float64) float64
	// New returns the loss of the targets y with the weights w.
	New func(y, w []float64, parameter float64, classes int) Loss
}

// Parameter describes a family's parameter, which must lie in the open interval (0, Max).
type Parameter struct {
	Default, Max float64
	// Name and Requirement are the parts of the error message for a value outside the interval.
	Name, Requirement string
}

// Families holds the traits of each family, by name.
var Families = map[string]*Traits{
	"squared": {
		Quadratic: true, ShiftInvariant: true,
		New: func(y, w []float64, _ float64, _ int) Loss { return NewHuber(y, w, math.Inf(1)) },
	},
	"logistic": {
		Target: Binary, Softmax: true,
		New: func(y, w []float64, _ float64, _ int) Loss { return Logistic{Y: y, W: w} },
	},
	"multinomial": {
		Target: Multiclass, Softmax: true,
		New: func(y, w []float64, _ float64, classes int) Loss { return Multinomial{Y: y, W: w, K: classes} },
	},
	"poisson": {
		Target: Count, LogLink: true,
		New: func(y, w []float64, _ float64, _ int) Loss { return Poisson{Y: y, W: w} },
	},
	"quantile": {
		ShiftInvariant:   true,
		Parameter:        &Parameter{Default: 0.5, Max: 1, Name: "the quantile", Requirement: "lie between 0 and 1"},
		SubgradientRange: func(float64) float64 { return 1 },
		New:              func(y, w []float64, tau float64, _ int) Loss { return NewQuantile(y, w, tau) },
	},
	"huber": {
		ShiftInvariant: true,
		Parameter: &Parameter{
			Default: 1.35, Max: math.Inf(1), Name: "Huber's threshold", Requirement: "be positive and finite",
		},
		SubgradientRange: func(delta float64) float64 { return 2 * delta },
		New:              func(y, w []float64, delta float64, _ int) Loss { return NewHuber(y, w, delta) },
	},
	"hinge": {
		Target:           Binary,
		SubgradientRange: func(float64) float64 { return 1 },
		New: func(y, w []float64, _ float64, _ int) Loss {
			signs := make([]float64, len(y))
			for i, class := range y {
				signs[i] = 2*class - 1
			}
			return NewHinge(signs, w)
		},
	},
}
