package dense

import (
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
	"gonum.org/v1/gonum/floats"
)

const (
	// Finding pairs one by one is faster than dividing while at most one in fewPairs is requested.
	fewPairs = 3
	// These are fractions of the bound on the spectrum. Values closer than clustered are left
	// to the divider, and a pair is accepted once its residual is below accurate.
	clustered, accurate = 1e-10, 16 * epsilon
	// Convergence is cubic, and bisection alone would reach rounding in fewer steps.
	maxRayleighSteps = 60
)

// mrrrSolver finds the largest eigenpairs of a tridiagonal T one by one. Bisection isolates each
// value, and Rayleigh quotient iteration on twisted factorizations finishes it. Every pair
// is checked, and solve returns false if a check fails.
type mrrrSolver struct {
	*reduction
	bound    float64 // on the eigenvalues' magnitudes
	down, up []float64
	values   []float64
	indices  []int
}

func (t *mrrrSolver) reserve(n int) {
	t.down, t.up = grow(t.down, n), grow(t.up, n)
	t.values, t.indices = slices.Grow(t.values[:0], n), slices.Grow(t.indices[:0], n)
}

// solve is [divider.solve] on the reduction's own storage. If ok is false, T is unchanged.
func (t *mrrrSolver) solve(r *reduction, threshold float64) (selected []int, ok bool) {
	n := r.a.Rows
	t.reduction, t.values, t.indices = r, t.values[:0], t.indices[:0]
	t.bound = kernel.MaxAbs(r.diagonal[:n]) + 2*kernel.MaxAbs(r.offDiagonal[:n])
	if !(math.Abs(threshold) < t.bound) {
		return nil, false
	}
	count := r.countAbove(threshold)
	if count*fewPairs > n || r.countAbove(t.bound) > 0 || !t.isolate(threshold, t.bound, count, 0) {
		return nil, false
	}
	copy(r.diagonal, t.values)
	slices.Reverse(t.indices)
	return t.indices, true
}

// isolate finds the pairs between low and high, largest first, given how many values exceed each.
func (t *mrrrSolver) isolate(low, high float64, aboveLow, aboveHigh int) bool {
	switch {
	case aboveLow == aboveHigh:
		return true
	case aboveLow == aboveHigh+1:
		return t.converge(low, high)
	case aboveLow < aboveHigh || high-low < clustered*t.bound:
		return false
	}
	middle := (low + high) / 2
	above := t.countAbove(middle)
	return above <= aboveLow && t.isolate(middle, high, above, aboveHigh) && t.isolate(low, middle, aboveLow, above)
}

// converge finds the next pair, whose value alone lies between low and high.
func (t *mrrrSolver) converge(low, high float64) bool {
	k := len(t.values)
	z, value := t.a.Column(k), (low+high)/2
	for range maxRayleighSteps {
		gamma, above := t.twist(z, value)
		squares := kernel.Dot(z, z)
		if math.Abs(gamma) <= accurate/2*t.bound*math.Sqrt(squares) {
			floats.Scale(1/math.Sqrt(squares), z)
			return t.accept(z, min(max(value+gamma/squares, math.Nextafter(low, high)), high))
		}
		if above > k {
			low = value
		} else {
			high = value
		}
		value += gamma / squares
		if !(value > low && value < high) {
			value = (low + high) / 2
		}
	}
	return false
}

// twist solves (T − shift)z = γeᵣ with zᵣ = 1, for the r that makes |γ| least, by factoring
// from both ends toward r. It also counts the eigenvalues above the shift.
func (t *mrrrSolver) twist(z []float64, shift float64) (gamma float64, above int) {
	n := len(z)
	d, e, down, up := t.diagonal[:n], t.offDiagonal[:n], t.down[:n], t.up[:n]
	fromTop, fromBottom := 0.0, 0.0
	for i := range n - 1 { // down and up get the multipliers, in two chains that overlap in time
		j := n - 1 - i
		pivot := nonzero(d[i] - shift - fromTop)
		above += positive(pivot)
		down[i], up[j] = e[i]/pivot, e[j-1]/nonzero(d[j]-shift-fromBottom)
		fromTop, fromBottom = down[i]*e[i], up[j]*e[j-1]
	}
	r := n - 1
	gamma = d[r] - shift - fromTop
	above += positive(nonzero(gamma))
	fromTop = 0
	for i := range n - 1 {
		if g := d[i] - shift - fromTop - up[i+1]*e[i]; math.Abs(g) < math.Abs(gamma) {
			gamma, r = g, i
		}
		fromTop = down[i] * e[i]
	}
	clear(z)
	z[r] = 1
	for i := r - 1; i >= 0 && math.Abs(z[i+1]) > vanishing; i-- {
		z[i] = -down[i] * z[i+1]
	}
	for i := r + 1; i < n && math.Abs(z[i-1]) > vanishing; i++ {
		z[i] = -up[i] * z[i-1]
	}
	return gamma, above
}

// An eigenvector's tail is cut off below this, before its products become subnormal and slow.
const vanishing = 1e-100

// accept makes z orthogonal to the earlier vectors, and keeps the pair if it is accurate and next in order.
func (t *mrrrSolver) accept(z []float64, value float64) bool {
	k, slack := len(t.values), accurate*t.bound
	if t.countAbove(value-slack) <= k || t.countAbove(value+slack) > k || k > 0 && value > t.values[k-1] {
		return false
	}
	for j := range k {
		earlier := t.a.Column(j)
		kernel.Axpy(-kernel.Dot(earlier, z), earlier, z)
	}
	length := math.Sqrt(kernel.Dot(z, z))
	floats.Scale(1/length, z)
	squares, before := 0.0, 0.0
	for i, entry := range z {
		residual := before + (t.diagonal[i]-value)*entry
		if i+1 < len(z) {
			residual += t.offDiagonal[i] * z[i+1]
		}
		squares, before = squares+residual*residual, t.offDiagonal[i]*entry
	}
	t.values, t.indices = append(t.values, value), append(t.indices, k)
	return 2*length > 1 && squares <= slack*slack // one pass is enough only if most of z survives it
}
