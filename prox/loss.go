package prox

import (
	"cmp"
	"context"
	"math"

	"github.com/admm/admm/internal/iterate"
)

// loss is the function Σ wᵢ ℓ(yᵢxᵢ), for labels yᵢ = ±1.
type loss struct {
	name            string
	weights, labels []float64
	// invalid is the error in ℓ's parameter.
	invalid   error
	parameter float64
	// scalar is ℓ, and scalarStep(v, c) minimizes c·ℓ(t) + ½(t − v)².
	scalar     func(t, parameter float64) float64
	scalarStep func(v, c, parameter float64) float64
}

func (f loss) check(n int) error {
	if checkWeights("", f.weights, n) != nil || checkLength("", f.labels, n) != nil {
		// Joining the names allocates, so it waits for an error.
		return cmp.Or(checkWeights(f.name+".Weights", f.weights, n), checkLength(f.name+".Labels", f.labels, n))
	}
	for i, label := range f.labels {
		if math.Abs(label) != 1 {
			return iterate.Invalid("prox.%s.Labels[%d] is %g; it must be 1 or -1", f.name, i, label)
		}
	}
	return f.invalid
}

func (f loss) step(x, v []float64, rho penalty) error {
	if err := cmp.Or(rho.check(f.name, x, v), f.check(len(v))); err != nil {
		return err
	}
	for i, vi := range v {
		y := entry(f.labels, i, 1)
		x[i] = y * f.scalarStep(y*vi, entry(f.weights, i, 1)/rho.at(i), f.parameter)
	}
	return nil
}

func (f loss) value(x []float64) float64 {
	if f.check(len(x)) != nil {
		return math.NaN()
	}
	sum := 0.0
	for i, xi := range x {
		sum += entry(f.weights, i, 1) * f.scalar(entry(f.labels, i, 1)*xi, f.parameter)
	}
	return sum
}

// Huber is the function Σ wᵢ h(xᵢ), where h(e) is e²/2 up to |e| = Delta and
// Delta·(|e| − Delta/2) beyond. Use [Shift] to measure x from a target.
type Huber struct {
	Delta float64
	// Weights is nil for ones.
	Weights []float64
}

// Prox implements [admm.Block].
func (f Huber) Prox(_ context.Context, x, v []float64, rho float64) error {
	return f.loss().step(x, v, penalty{scalar: rho})
}

// ProxDiagonal implements [admm.DiagonalBlock].
func (f Huber) ProxDiagonal(_ context.Context, x, v, rho []float64) error {
	return f.loss().step(x, v, penalty{diagonal: rho})
}

// Value implements [admm.Valuer].
func (f Huber) Value(x []float64) float64 { return f.loss().value(x) }

// Size implements [admm.Sizer].
func (f Huber) Size() int { return len(f.Weights) }

func (f Huber) loss() loss {
	l := loss{name: "Huber", weights: f.Weights, parameter: f.Delta, scalar: huber, scalarStep: huberStep}
	if !(f.Delta > 0) {
		l.invalid = iterate.Invalid("prox.Huber.Delta is %g; it must be positive", f.Delta)
	}
	return l
}

func huber(e, delta float64) float64 {
	slope := min(math.Abs(e), delta)
	return slope * (math.Abs(e) - slope/2)
}

func huberStep(v, c, delta float64) float64 {
	if inner := v / (1 + c); math.Abs(inner) <= delta {
		return inner
	}
	return v - math.Copysign(c*delta, v)
}

// Quantile is the pinball loss Σ wᵢ max(Tau·xᵢ, (Tau − 1)·xᵢ), for 0 < Tau < 1. It
// gives the Tau-quantile when x is the observation less the fit.
type Quantile struct {
	Tau float64
	// Weights is nil for ones.
	Weights []float64
}

// Prox implements [admm.Block].
func (f Quantile) Prox(_ context.Context, x, v []float64, rho float64) error {
	return f.loss().step(x, v, penalty{scalar: rho})
}

// ProxDiagonal implements [admm.DiagonalBlock].
func (f Quantile) ProxDiagonal(_ context.Context, x, v, rho []float64) error {
	return f.loss().step(x, v, penalty{diagonal: rho})
}

// Value implements [admm.Valuer].
func (f Quantile) Value(x []float64) float64 { return f.loss().value(x) }

// Size implements [admm.Sizer].
func (f Quantile) Size() int { return len(f.Weights) }

func (f Quantile) loss() loss {
	l := loss{name: "Quantile", weights: f.Weights, parameter: f.Tau, scalar: pinball, scalarStep: pinballStep}
	if !(f.Tau > 0 && f.Tau < 1) {
		l.invalid = iterate.Invalid("prox.Quantile.Tau is %g; it must lie strictly between 0 and 1", f.Tau)
	}
	return l
}

func pinball(e, tau float64) float64        { return max(tau*e, (tau-1)*e) }
func pinballStep(v, c, tau float64) float64 { return v - clamp(v, c*(tau-1), c*tau) }

// Hinge is the function Σ wᵢ max(0, 1 − yᵢxᵢ).
type Hinge struct {
	// Labels are the yᵢ, each 1 or −1. Nil is ones, here and for Weights.
	Labels, Weights []float64
}

// Prox implements [admm.Block].
func (f Hinge) Prox(_ context.Context, x, v []float64, rho float64) error {
	return f.loss().step(x, v, penalty{scalar: rho})
}

// ProxDiagonal implements [admm.DiagonalBlock].
func (f Hinge) ProxDiagonal(_ context.Context, x, v, rho []float64) error {
	return f.loss().step(x, v, penalty{diagonal: rho})
}

// Value implements [admm.Valuer].
func (f Hinge) Value(x []float64) float64 { return f.loss().value(x) }

// Size implements [admm.Sizer].
func (f Hinge) Size() int { return max(len(f.Labels), len(f.Weights)) }

func (f Hinge) loss() loss {
	return loss{name: "Hinge", weights: f.Weights, labels: f.Labels, scalar: hinge, scalarStep: hingeStep}
}

func hinge(t, _ float64) float64        { return max(0, 1-t) }
func hingeStep(v, c, _ float64) float64 { return clamp(1, v, v+c) }

// Logistic is the function Σ wᵢ log(1 + exp(−yᵢxᵢ)). Its proximal step is exact to rounding.
type Logistic struct {
	// Labels are the yᵢ, each 1 or −1. Nil is ones, here and for Weights.
	Labels, Weights []float64
}

// Prox implements [admm.Block].
func (f Logistic) Prox(_ context.Context, x, v []float64, rho float64) error {
	return f.loss().step(x, v, penalty{scalar: rho})
}

// ProxDiagonal implements [admm.DiagonalBlock].
func (f Logistic) ProxDiagonal(_ context.Context, x, v, rho []float64) error {
	return f.loss().step(x, v, penalty{diagonal: rho})
}

// Value implements [admm.Valuer].
func (f Logistic) Value(x []float64) float64 { return f.loss().value(x) }

// Size implements [admm.Sizer].
func (f Logistic) Size() int { return max(len(f.Labels), len(f.Weights)) }

func (f Logistic) loss() loss {
	return loss{name: "Logistic", weights: f.Weights, labels: f.Labels, scalar: logistic, scalarStep: logisticStep}
}

func logistic(t, _ float64) float64 { return max(-t, 0) + math.Log1p(math.Exp(-math.Abs(t))) }

// Newton's method leaves an error below half the square of its last step, which is rounding after this one.
const lastNewtonStep = 1e-8

// logisticStep solves t − v = c/(1 + eᵗ). For t ≥ 0 the difference of the sides is
// increasing and concave, so Newton's method climbs to the root from any point below it.
func logisticStep(v, c, _ float64) float64 {
	sign := 1.0
	if v+c/2 < 0 { // the root is negative, and its negative solves the same equation
		sign, v = -1, -v-c
	}
	t := max(v, 0)
	if c > 2*math.E {
		// From 1/(1 + eᵗ) ≥ e⁻ᵗ/2, and Lambert's W(z) ≥ log z − log log z for z ≥ e.
		if logHalf := math.Log(c / 2); logHalf-v > 1 {
			t = max(t, logHalf-math.Log(logHalf-v))
		}
	}
	for step := 1.0; step > lastNewtonStep; t += step {
		e := math.Exp(-t)
		p := e / (1 + e)
		step = (c*p - (t - v)) / (1 + c*p*(1-p))
		if t+step == t {
			break
		}
	}
	return sign * t
}
