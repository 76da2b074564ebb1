package form

import (
	"math"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// An error below this fraction of the magnitudes of a sum's terms is ignored, since rounding alone can cause it.
// The termination criteria allow 1e-13; the difference is a margin for a checker that adds in another order.
const rounding = 9e-14

// An error below this is charged in full, which spares adding up its terms.
const negligibleError = 1e-14

const (
	// The gap is relative to |objective| plus this fraction of the magnitudes of the objective's terms, which
	// matters only where they cancel.
	objectiveFloor = 1e-6
	// The terms count up to this multiple of their expected size. An iterate that drifts along an unbounded set
	// of solutions would otherwise loosen its own test.
	maxTermGrowth = 100
	// An objective within this multiple of the gap may be zero, with all its terms. Only then does
	// ObjectiveSize count as a term, since the data can overestimate an objective by any factor.
	zeroObjectiveRatio = 10
)

// Errors are the three relative errors that "optimal" bounds, with the objective.
type Errors struct{ Primal, Dual, Gap, Objective float64 }

// Worst returns the largest of the three, which is NaN if any is.
func (e Errors) Worst() float64 { return max(e.Primal, e.Dual, e.Gap) }

// Residual holds the products at a point.
type Residual struct {
	Activity     []float64 // [I; A]x − Cy
	Stationarity []float64 // Px + Q + [I; A]ᵀy
	Px           []float64
	Errors

	// AbsoluteGap is the numerator of Gap, and GapScale is its denominator.
	AbsoluteGap, GapScale float64
	// IsCompensated makes [Problem.Measure] accumulate its sums in twice the working precision.
	IsCompensated bool

	objectiveTerms float64
	// coneSize is a workspace, and inside holds the points of the cones that the last errors refer to.
	coneSize, inside []float64
	dualConeError    float64
}

// NewResidual allocates a residual for p.
func (p *Problem) NewResidual() *Residual {
	r := &Residual{Activity: make([]float64, p.N+p.M)}
	Allocate(p.N, &r.Stationarity, &r.Px)
	return r
}

// Measure fills r for the point. The multiplier of an infinite bound must be zero. Its errors
// leave out the cones, which [Problem.MeasureCones] adds.
func (p *Problem) Measure(r *Residual, pt Point) {
	copy(r.Activity, pt.X)
	if r.IsCompensated {
		p.multiplyCompensated(r, pt)
	} else {
		p.multiply(r, pt)
	}
	slackness, softTerm := p.measureConstraints(r, pt)
	p.measureGradient(r, pt)
	r.Objective += softTerm
	r.objectiveTerms = p.limitTerms(r.objectiveTerms + softTerm)
	r.AbsoluteGap = slackness + math.Abs(kernel.Dot(pt.X, r.Stationarity))
	p.setRelativeGap(r)
}

func (p *Problem) limitTerms(terms float64) float64 {
	return min(terms, maxTermGrowth*float64(p.N)*p.ObjectiveSize)
}

func (r *Residual) isObjectiveZero() bool {
	return math.Abs(r.Objective) <= zeroObjectiveRatio*r.AbsoluteGap
}

// setRelativeGap derives Gap and GapScale from AbsoluteGap.
func (p *Problem) setRelativeGap(r *Residual) {
	terms := r.objectiveTerms
	if r.isObjectiveZero() {
		terms += p.ObjectiveSize
	}
	r.GapScale = math.Abs(r.Objective) + min(p.ObjectiveUnit, objectiveFloor*terms)
	if !kernel.IsFinite(r.Objective) {
		r.GapScale = math.NaN()
	}
	r.Gap = r.AbsoluteGap / r.GapScale
}

// ComputeProgressError is r.Worst() with the gap relative to at least minGapScale, and to that alone while the
// objective may be zero. It ranks iterates, which Gap cannot while the objective falls as fast as the gap.
func (r *Residual) ComputeProgressError(minGapScale float64) float64 {
	if r.isObjectiveZero() {
		return max(r.Primal, r.Dual, r.AbsoluteGap/minGapScale)
	}
	return max(r.Primal, r.Dual, r.AbsoluteGap/max(r.GapScale, minGapScale))
}

// ComputeMinGapScale returns the denominator of the gap where all terms of the objective vanish.
func (p *Problem) ComputeMinGapScale() float64 {
	return min(p.ObjectiveUnit, objectiveFloor*p.ObjectiveSize)
}

// multiply sets the rows' activities, the stationarity residual and the objective without its soft term.
func (p *Problem) multiply(r *Residual, pt Point) {
	p.At.MulTransposed(r.Activity[p.N:], pt.X)
	p.A.MulTransposed(r.Stationarity, pt.Y[p.N:])
	if p.P.Entries() > 0 {
		p.P.MulTransposed(r.Px, pt.X)
	}
	r.Objective = kernel.Dot(pt.X, r.Px)/2 + kernel.Dot(pt.X, p.Q) + p.Constant
	n := len(r.Stationarity)
	px, q, z := r.Px[:n], p.Q[:n], pt.Y[:n]
	for j, aty := range r.Stationarity {
		r.Stationarity[j] = px[j] + q[j] + aty + z[j]
	}
}

// measureConstraints sets the primal error, and returns Σ|y|·|distance to its bound| and ½yᵀCy.
func (p *Problem) measureConstraints(r *Residual, pt Point) (slackness, softTerm float64) {
	r.Primal = 0
	for from, to := range p.Linear {
		more, soft := p.measureBounds(r, pt, from, to)
		slackness, softTerm = slackness+more, softTerm+soft
	}
	return slackness, softTerm
}

func (p *Problem) measureBounds(r *Residual, pt Point, from, n int) (slackness, softTerm float64) {
	activity, worst := r.Activity[:n], r.Primal
	y, lower, upper, compliance, unit := pt.Y[:n], p.Lower[:n], p.Upper[:n], p.Compliance[:n], p.Unit[:n]
	for i := from; i < n; i++ {
		w := activity[i]
		if c := compliance[i]; c != 0 {
			w -= c * y[i]
			softTerm += c * y[i] * y[i] / 2
			r.Activity[i] = w
		}
		if y[i] > 0 {
			slackness += y[i] * math.Abs(upper[i]-w)
		} else if y[i] < 0 {
			slackness -= y[i] * math.Abs(lower[i]-w)
		}
		bound := lower[i]
		if w >= bound {
			bound = upper[i]
			if w <= bound {
				continue
			}
		}
		violation, size := math.Abs(w-bound), unit[i]+math.Abs(bound)
		if violation > worst*size {
			terms := math.Abs(w)
			if i >= p.N && violation > negligibleError*size {
				terms = SumMagnitudes(p.At, i-p.N, pt.X)
			}
			worst = max(worst, (violation-rounding*terms)/size)
		}
	}
	r.Primal = worst
	return slackness, softTerm
}

func (p *Problem) measureGradient(r *Residual, pt Point) {
	n, worst := len(r.Stationarity), 0.0
	px, q, x, unit := r.Px[:n], p.Q[:n], pt.X[:n], p.CostUnit[:n]
	objectiveTerms := 0.0
	for j, g := range r.Stationarity {
		objectiveTerms += math.Abs(x[j]) * (math.Abs(q[j]) + math.Abs(px[j]))
		if math.Abs(g) <= worst*(unit[j]+math.Abs(q[j])) {
			continue
		}
		if size := unit[j] + max(math.Abs(q[j]), math.Abs(px[j])); math.Abs(g) > worst*size {
			terms := 0.0
			if math.Abs(g) > negligibleError*size {
				terms = p.SumGradientTerms(j, pt)
			}
			worst = max(worst, (math.Abs(g)-rounding*terms)/size)
		}
	}
	r.Dual, r.objectiveTerms = worst, objectiveTerms
}

// SumGradientTerms returns entry j of |P||x| + |A|ᵀ|y| + |z|.
func (p *Problem) SumGradientTerms(j int, pt Point) float64 {
	return SumMagnitudes(p.P, j, pt.X) + SumMagnitudes(p.A, j, pt.Y[p.N:]) + math.Abs(pt.Y[j])
}

// SumActivityTerms returns entry i of |[I; A]||x|.
func (p *Problem) SumActivityTerms(i int, x []float64) float64 {
	if i < p.N {
		return math.Abs(x[i])
	}
	return SumMagnitudes(p.At, i-p.N, x)
}

// SumMagnitudes returns Σ|mᵢⱼ·xᵢ| over column j.
func SumMagnitudes(m *sparse.Matrix, j int, x []float64) float64 {
	index, value := m.Column(j)
	sum := 0.0
	for k, i := range index {
		sum += math.Abs(value[k] * x[i])
	}
	return sum
}

// Dot returns Σmᵢⱼ·xᵢ over column j.
func Dot(m *sparse.Matrix, j int, x []float64) float64 {
	var sum [1]float64
	kernel.GatherColumns(sum[:], m.Start[j:j+2], m.Index, m.Value, x)
	return sum[0]
}

// A start whose residuals exceed the origin's by this factor takes longer to undo than to do without.
const misleading = 1e3

// Misleads reports whether pt is a far worse start than the origin, in a scaled problem. It overwrites r.
func (p *Problem) Misleads(pt Point, r *Residual) bool {
	p.Measure(r, pt)
	residualNorm, atOrigin := kernel.MaxAbs(r.Stationarity), max(p.BoundNorm(), kernel.MaxAbs(p.Q))
	for i, w := range r.Activity {
		residualNorm = max(residualNorm, math.Abs(w-p.Nearest(i, w)))
	}
	return !(residualNorm <= misleading*atOrigin)
}
