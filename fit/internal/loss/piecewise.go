package loss

import (
	"math"

	"github.com/admm/admm/internal/kernel"
)

// Piecewise is a piecewise linear-quadratic loss, whose derivative is a clipped residual e = y − f:
//
//	ℓ = max over low ≤ a ≤ high of a·e − compliance·a²/2
//
// With compliance 1 that is the squared loss or Huber's. With compliance 0 it is the quantile
// loss or the hinge, whose kink the method of multipliers smooths: Smoothed adds
// −(a − multiplier)²/(2ρ) inside the maximum, and [Piecewise.Update] moves the multipliers.
// A Huber loss that is nearly a kink is smoothed in the same way.
type Piecewise struct {
	y, w, root []float64
	low, high  float64
	compliance float64
	signed     bool // the range is [0, 1] or [−1, 0], by the sign of y

	multiplier    []float64 // nil without a kink
	rho, firstRho float64   // ρ is infinite without a kink
}

// NewHuber returns e²/2 up to |e| = δ, and linear beyond. An infinite δ gives the squared loss.
func NewHuber(y, w []float64, delta float64) *Piecewise {
	l := &Piecewise{y: y, w: w, root: make([]float64, len(w)), low: -delta, high: delta, compliance: 1, rho: math.Inf(1)}
	for i, weight := range w {
		l.root[i] = math.Sqrt(weight)
	}
	return l
}

// NewQuantile returns max(τe, (τ − 1)e).
func NewQuantile(y, w []float64, tau float64) *Piecewise {
	l := NewHuber(y, w, 0)
	l.low, l.high, l.compliance, l.rho, l.multiplier = tau-1, tau, 0, 1, make([]float64, len(y))
	return l
}

// NewHinge returns max(0, 1 − yf), for y = ±1.
func NewHinge(y, w []float64) *Piecewise {
	l := NewQuantile(y, w, 1)
	l.signed = true
	return l
}

// Quadratic reports whether the Hessian is constant.
func (l *Piecewise) Quadratic() bool { return math.IsInf(l.high, 1) }

// IsNonsmooth reports whether the loss needs [Piecewise.Update].
func (l *Piecewise) IsNonsmooth() bool { return l.multiplier != nil }

// Smoother implements [Loss].
func (l *Piecewise) Smoother() Smoother { return l }

// Separates implements [Loss].
func (*Piecewise) Separates([]float64) bool { return false }

// Classes implements [Loss].
func (*Piecewise) Classes() int { return 1 }

func (l *Piecewise) limits(i int) (low, high float64) {
	if l.signed && l.y[i] < 0 {
		return -1, 0
	}
	return l.low, l.high
}

func clip(a, low, high float64) float64 {
	if a < low {
		return low
	}
	if a > high {
		return high
	}
	return a
}

// Value implements [Loss].
func (l *Piecewise) Value(f []float64) float64 {
	sum := 0.0
	for i, y := range l.y {
		low, high := l.limits(i)
		if e := y - f[i]; l.compliance == 0 {
			sum += l.w[i] * max(low*e, high*e)
		} else {
			a := clip(e, low, high)
			sum += l.w[i] * a * (e - a/2)
		}
	}
	return sum
}

// Smoothed implements [Loss].
func (l *Piecewise) Smoothed(at *Derivatives, f []float64) float64 {
	sum, center, curvature, softness := 0.0, 0.0, l.Curvature(), 1/l.rho
	root := math.Sqrt(curvature)
	for i, y := range l.y {
		if l.IsNonsmooth() {
			center = l.multiplier[i]
		}
		low, high := l.limits(i)
		e := y - f[i]
		free := l.unclipped(i, e, curvature)
		a := clip(free, low, high)
		sum += l.w[i] * (a*e - (l.compliance*a*a+softness*(a-center)*(a-center))/2)
		at.U[i], at.Root[i] = l.w[i]*a, 0
		if a == free {
			at.Root[i] = l.root[i] * root
		}
	}
	return sum
}

// unclipped returns the a that maximizes row i's smoothed term, were it free.
func (l *Piecewise) unclipped(i int, e, curvature float64) float64 {
	if !l.IsNonsmooth() {
		return curvature * e
	}
	m := l.multiplier[i]
	return m + curvature*(e-l.compliance*m)
}

// Curvature returns the second derivative where it is not zero.
func (l *Piecewise) Curvature() float64 { return 1 / (l.compliance + 1/l.rho) }

// Dual implements [Loss].
func (l *Piecewise) Dual(u []float64, s float64) float64 {
	sum := 0.0
	for i, w := range l.w {
		if w == 0 {
			continue
		}
		a := s * u[i] / w
		if low, high := l.limits(i); a < low-slop*(high-low) || a > high+slop*(high-low) {
			return math.Inf(-1)
		}
		sum += w * a * (l.y[i] - l.compliance*a/2)
	}
	return sum
}

// Intercepts implements [Loss]. It bisects on the slope.
func (l *Piecewise) Intercepts() (constants []float64, exact bool) {
	left, right := math.Inf(1), math.Inf(-1)
	for i, y := range l.y {
		if l.w[i] > 0 {
			left, right = min(left, y), max(right, y)
		}
	}
	if left == right {
		return []float64{left}, true
	}
	if l.Quadratic() {
		return []float64{kernel.Dot(l.w, l.y)}, false
	}
	for range 60 { // the digits of a float64, and a few more
		if middle := left/2 + right/2; l.negativeGradient(middle) > 0 {
			left = middle
		} else {
			right = middle
		}
	}
	return []float64{right}, false
}

// negativeGradient returns minus the derivative at the constant prediction f.
func (l *Piecewise) negativeGradient(f float64) float64 {
	sum := 0.0
	for i, y := range l.y {
		e := y - f
		if l.compliance == 0 && e != 0 {
			e = math.Copysign(1, e)
		}
		low, high := l.limits(i)
		sum += l.w[i] * clip(e, low, high)
	}
	return sum
}

const (
	// Each update raises ρ by this factor, up to rhoRange times its first value.
	rhoGrowth, rhoRange = 4, 1e7
	roundedResidual     = 1e-14
	// A new λ starts from this multiple of the first ρ, where many rows still have curvature.
	restartRho = 16
	// Huber's loss is nearly a kink where the mean residual is this many times δ.
	sharpHuber = 100
)

// Restart prepares for a new λ. The size is the loss of the intercept alone.
func (l *Piecewise) Restart(size float64) {
	if l.firstRho == 0 {
		l.firstRho = 1 / size
		if l.compliance > 0 {
			if !(size > sharpHuber*l.high*l.high) {
				l.firstRho = math.Inf(1)
				return
			}
			l.firstRho, l.multiplier = 4*l.high*l.high/size, make([]float64, len(l.y))
		}
		l.rho = l.firstRho
	}
	l.rho = min(l.rho, restartRho*l.firstRho)
}

// Smooth fixes ρ, and leaves the multipliers at zero, so that Smoothed depends on nothing else.
func (l *Piecewise) Smooth(rho float64) { l.rho = rho }

// Pending returns Σw(a − multiplier)²/(2ρ): how much the next update would move, in units of the objective.
func (l *Piecewise) Pending(at *Derivatives) float64 {
	sum := 0.0
	for i, w := range l.w {
		if w > 0 {
			change := at.U[i]/w - l.multiplier[i]
			sum += w * change * change
		}
	}
	return sum / (2 * l.rho)
}

// Update takes the multiplier step at the predictions f, and raises ρ. Once only
// rounding in f moves the multipliers it lowers ρ, which magnifies that.
func (l *Piecewise) Update(at *Derivatives, f []float64) {
	growth := float64(rhoGrowth)
	if math.Sqrt(2*l.Pending(at)/l.rho) <= roundedResidual*kernel.MaxAbs(f) {
		growth = 1 / growth
	}
	for i, w := range l.w {
		if w > 0 {
			l.multiplier[i] = at.U[i] / w
		}
	}
	l.rho = min(max(growth*l.rho, l.firstRho/rhoRange), rhoRange*l.firstRho)
}
