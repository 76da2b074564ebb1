package fit

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/admm/admm/fit/internal/loss"
	"github.com/admm/admm/internal/iterate"
)

// Family names a loss of the prediction f, with the residual e = y − f.
type Family string

// The families. The zero value is Squared.
const (
	Squared     Family = "squared"     // e²/2
	Logistic    Family = "logistic"    // log(1 + exp(f)) − yf, for the classes 0 and 1
	Multinomial Family = "multinomial" // the cross-entropy of a softmax, with one f for each class
	Poisson     Family = "poisson"     // exp(f) − yf, for y ≥ 0
	Quantile    Family = "quantile"    // max(τe, (τ − 1)e)
	Huber       Family = "huber"       // e²/2 up to |e| = δ, and linear beyond
	Hinge       Family = "hinge"       // max(0, 1 − f) for class 1, and max(0, 1 + f) for class 0
)

// Loss is a family with its parameter. As text it is "logistic" or "quantile:0.9".
type Loss struct {
	Family Family
	// Parameter is τ for Quantile, where zero means 0.5, and δ for Huber, where zero means 1.35.
	Parameter float64
}

// MaxClasses bounds the classes of a multinomial fit.
const MaxClasses = 1000

// Classifies reports whether the target is a class.
func (l Loss) Classifies() bool {
	target := l.getTraits().Target
	return target == loss.Binary || target == loss.Multiclass
}

// getTraits returns the traits of l.Family, or those of Squared if it is empty or unknown.
func (l Loss) getTraits() *loss.Traits {
	return cmp.Or(loss.Families[string(l.Family)], loss.Families[string(Squared)])
}

func (l Loss) withDefaults() (Loss, error) {
	l.Family = cmp.Or(l.Family, Squared)
	traits, ok := loss.Families[string(l.Family)]
	if !ok {
		return l, iterate.Invalid(
			"the loss %q is not one of squared, logistic, multinomial, poisson, quantile, huber and hinge", l.Family)
	}
	if p := traits.Parameter; p != nil {
		l.Parameter = cmp.Or(l.Parameter, p.Default)
		if !(l.Parameter > 0 && l.Parameter < min(p.Max, largestValue)) {
			return l, iterate.Invalid("%s is %g; it must %s", p.Name, l.Parameter, p.Requirement)
		}
	} else if l.Parameter != 0 {
		return l, iterate.Invalid("the %s loss takes no parameter", l.Family)
	}
	return l, nil
}

// String returns the loss as text.
func (l Loss) String() string {
	if l.Parameter == 0 {
		return string(cmp.Or(l.Family, Squared))
	}
	return string(l.Family) + ":" + strconv.FormatFloat(l.Parameter, 'g', -1, 64)
}

// MarshalText implements [encoding.TextMarshaler].
func (l Loss) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *Loss) UnmarshalText(text []byte) (err error) {
	name, number, given := strings.Cut(strings.ToLower(string(text)), ":")
	parsed := Loss{Family: Family(name)}
	if given {
		parsed.Parameter, err = strconv.ParseFloat(number, 64)
		if err != nil || parsed.Parameter == 0 {
			return iterate.Invalid("%q after the colon is not a positive number", number)
		}
	}
	*l, err = parsed.withDefaults()
	return err
}

// checkTarget validates y, and returns the number of predictions for each row.
func (l Loss) checkTarget(y []float64) (classes int, err error) {
	target := l.getTraits().Target
	for i, v := range y {
		switch {
		case target == loss.Count && v < 0:
			return 0, iterate.Invalid("the target of row %d is %g, but a count may not be negative", i, v)
		case target == loss.Multiclass && (v < 0 || v >= MaxClasses || v != math.Floor(v)):
			return 0, iterate.Invalid("the target of row %d is %g, but classes are numbered from 0 to at most %d", i,
				v, MaxClasses-1)
		case target == loss.Binary && v != 0 && v != 1:
			return 0, iterate.Invalid("the target of row %d is %g, but the %s loss needs the classes 0 and 1", i, v,
				l.Family)
		}
	}
	if target == loss.Multiclass {
		return max(2, int(slices.Max(y))+1), nil
	}
	return 1, nil
}

// newLoss returns the loss of the targets y, whose weights w sum to 1.
func (l Loss) newLoss(y, w []float64, classes int) loss.Loss {
	return l.getTraits().New(y, w, l.Parameter, classes)
}
