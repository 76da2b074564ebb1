package iterate

import (
	"math"

	"github.com/admm/admm/internal/kernel"
)

const (
	// A difference of residuals whose squared sine to the newer ones is below this is
	// left out: the normal equations cannot resolve it.
	dependence = 1e-12
	// An extrapolation longer than this many residuals comes from a map that is
	// nearly a translation, as when no solution exists, and is not taken.
	longestLeap = 1e6
)

// Anderson is safeguarded type-II Anderson acceleration. With g the residual and f
// the image of the state under the relaxed map, it goes to f − ΔF γ, where γ
// minimizes ‖g − ΔG γ‖. If the residual there is longer than g, it returns to f.
type Anderson struct {
	Memory, Columns, Newest int
	// Moves and Images hold the columns of ΔG and ΔF in a ring. Gram is ΔGᵀΔG
	// and Projection is ΔGᵀg.
	Moves, Images, Gram, Projection []float64
	LastMove, LastImage             []float64
	LastLength                      float64
	Primed                          bool // the Last fields are set
	OnTrial                         bool // the state is an extrapolation

	cholesky, weights []float64
}

func (a *Anderson) resize(n, memory int) {
	a.Memory = min(memory, n)
	if a.Memory == 0 {
		return
	}
	a.Moves, a.Images = resized(a.Moves, n*a.Memory), resized(a.Images, n*a.Memory)
	a.Gram, a.Projection = resized(a.Gram, a.Memory*a.Memory), resized(a.Projection, a.Memory)
	a.LastMove, a.LastImage = resized(a.LastMove, n), resized(a.LastImage, n)
}

func (a *Anderson) forget() { a.Columns, a.Newest, a.Primed, a.OnTrial = 0, -1, false, false }

// rejects applies the safeguard to a state whose residual has the given length.
func (a *Anderson) rejects(state []float64, length float64) bool {
	if !a.OnTrial || length <= a.LastLength {
		return false
	}
	copy(state, a.LastImage)
	a.forget()
	return true
}

// extrapolate replaces image, the relaxed step's result, with the accelerated state.
func (a *Anderson) extrapolate(image, residual []float64, length float64) {
	if a.Memory == 0 {
		return
	}
	if a.Primed {
		a.record(image, residual)
	} else {
		for j := range a.Columns {
			a.Projection[j] = kernel.Dot(a.Moves[j*len(residual):][:len(residual)], residual)
		}
	}
	copy(a.LastMove, residual)
	copy(a.LastImage, image)
	a.LastLength, a.Primed, a.OnTrial = length, true, false
	if a.Columns == 0 {
		return
	}
	n := len(image)
	for age, weight := range a.solve() {
		if weight != 0 {
			kernel.Axpy(-weight, a.Images[a.slot(age)*n:][:n], image)
		}
	}
	leap := 0.0
	for i, plain := range a.LastImage {
		leap += (image[i] - plain) * (image[i] - plain)
	}
	a.OnTrial = math.Sqrt(leap) <= longestLeap*length
	if !a.OnTrial {
		copy(image, a.LastImage)
	}
}

// slot returns where the ring keeps the column of the given age.
func (a *Anderson) slot(age int) int { return (a.Newest - age + a.Memory) % a.Memory }

// record adds a column to ΔG and ΔF in place of the oldest.
func (a *Anderson) record(image, residual []float64) {
	n := len(residual)
	a.Newest, a.Columns = (a.Newest+1)%a.Memory, min(a.Columns+1, a.Memory)
	deltaResidual, deltaImage := a.Moves[a.Newest*n:][:n], a.Images[a.Newest*n:][:n]
	lastResidual, lastImage, image := a.LastMove[:n], a.LastImage[:n], image[:n]
	for i := range residual {
		deltaResidual[i], deltaImage[i] = residual[i]-lastResidual[i], image[i]-lastImage[i]
	}
	for j := range a.Columns {
		product := kernel.Dot(a.Moves[j*n:][:n], deltaResidual)
		a.Gram[j*a.Memory+a.Newest], a.Gram[a.Newest*a.Memory+j] = product, product
		a.Projection[j] += product
	}
	a.Projection[a.Newest] = kernel.Dot(deltaResidual, residual)
}

// solve returns γ by age, from a Cholesky factorization of the Gram matrix that
// takes the newest column first and gives weight zero to dependent ones.
func (a *Anderson) solve() []float64 {
	k := a.Columns
	a.cholesky, a.weights = resized(a.cholesky, a.Memory*a.Memory), resized(a.weights, a.Memory)
	lower, weights := a.cholesky, a.weights[:k]
	for i := range k {
		gram, row := a.Gram[a.slot(i)*a.Memory:], lower[i*k:][:i+1]
		pivot, rest := gram[a.slot(i)], a.Projection[a.slot(i)]
		for j := range i {
			entry := gram[a.slot(j)]
			for p, above := range lower[j*k:][:j] {
				entry -= row[p] * above
			}
			row[j] = entry * lower[j*k+j]
			pivot -= row[j] * row[j]
			rest -= row[j] * weights[j]
		}
		// The diagonal holds reciprocals, so that zero drops the column.
		row[i] = 0
		if pivot > dependence*gram[a.slot(i)] {
			row[i] = 1 / math.Sqrt(pivot)
		}
		weights[i] = rest * row[i]
	}
	for i := k - 1; i >= 0; i-- {
		weights[i] *= lower[i*k+i]
		for j := range i {
			weights[j] -= lower[i*k+j] * weights[i]
		}
	}
	return weights
}
