package scale

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
)

// The equations of A, of P and of the rows' bounds that the origin violates have the weight 1.
const (
	// A cost may be a tie-breaker or a penalty, far from the others.
	costWeight = 0.03
	// A row's bound that the origin satisfies may be far from the solution.
	inactiveRowWeight = 0.1
	// The simple bounds share this, so that however many they are, they decide only what nothing else does.
	simpleBoundsWeight = 0.01
)

// assemble sets up the normal equations, with their residual at e.logSize in e.residual. It leaves out the terms
// of A, q and P that are roundoff or fall short of their sum's size by more than maxShortfall bits, and returns
// the number of the latter.
func (e *Estimator) assemble(p *form.Problem, maxShortfall float64) (outlierCount int) {
	clear(e.residual)
	clear(e.inverseDiagonal)
	outlierCount = e.assembleMatrix(p, maxShortfall) + e.assembleObjective(p, maxShortfall)
	outlierCount += e.assembleAnchors()
	e.assembleCones(p)
	for i, d := range e.inverseDiagonal {
		if d > 0 {
			e.inverseDiagonal[i] = 1 / d
		}
	}
	return outlierCount
}

// isRoundoff reports whether v is negligible both in the given units and beside the largest term of its sum.
func isRoundoff(v, largest float64) bool {
	return v == 0 || v < form.Roundoff && v < form.Roundoff*largest
}

// getRowMax returns the largest magnitude in row i of A. Few problems need any, so it computes them on first use.
func (e *Estimator) getRowMax(p *form.Problem, i int32) float64 {
	if len(e.rowMax) == 0 {
		for row := range p.M {
			_, value := p.At.Column(row)
			e.rowMax = append(e.rowMax, kernel.MaxAbs(value))
		}
	}
	return e.rowMax[i]
}

func (e *Estimator) assembleMatrix(p *form.Problem, maxShortfall float64) (outlierCount int) {
	residual, diagonal, logSize := e.residual, e.inverseDiagonal, e.logSize
	e.start = append(slices.Grow(e.start[:0], p.N+1), 0)
	e.neighbors = slices.Grow(e.neighbors[:0], p.A.Entries())
	rowNode, isFirst := e.node[p.N:], math.IsInf(maxShortfall, 1)
	for j := range p.N {
		index, value := p.A.Column(j)
		sum := 0.0
		for k, i := range index {
			row := rowNode[i]
			if v := math.Abs(value[k]); v == 0 || isFirst && v < form.Roundoff && isRoundoff(v, e.getRowMax(p, i)) {
				continue
			}
			excess := approximateLog2(value[k]) + logSize[j] - logSize[row]
			if excess < -maxShortfall {
				outlierCount++
				continue
			}
			sum += excess
			residual[row] += excess
			diagonal[row]++
			e.neighbors = append(e.neighbors, row)
		}
		e.start = append(e.start, int32(len(e.neighbors)))
		residual[j], diagonal[j] = -sum, float64(e.start[j+1]-e.start[j])
	}
	return outlierCount
}

func (e *Estimator) assembleObjective(p *form.Problem, maxShortfall float64) (outlierCount int) {
	objective, largest := len(e.residual)-1, kernel.MaxAbs(p.Q)
	// add takes the equation coefficient·Xⱼ = S^power, given the coefficient's logarithm. It returns the weight.
	add := func(j int, logarithm, power, weight float64) float64 {
		excess := logarithm + e.logSize[j] - power*e.logSize[objective]
		if excess < -maxShortfall {
			outlierCount++
			return 0
		}
		e.residual[j] -= weight * excess
		e.residual[objective] += weight * power * excess
		e.inverseDiagonal[j] += weight
		e.inverseDiagonal[objective] += weight * power * power
		return weight
	}
	for j, q := range p.Q {
		e.linearWeight[j], e.quadraticWeight[j] = 0, 0
		if !isRoundoff(math.Abs(q), largest) {
			e.linearWeight[j] = add(j, approximateLog2(q), 1, costWeight)
		}
		if curvature := e.curvature[j]; curvature > 0 {
			e.quadraticWeight[j] = add(j, approximateLog2(curvature)/2, 0.5, 1)
		}
	}
	return outlierCount
}

// assembleAnchors adds the equations of the bounds. It returns the number of simple ones that exceed their size.
func (e *Estimator) assembleAnchors() (exceededCount int) {
	simpleCount := 0.0
	for _, a := range e.anchors {
		if a.isSimple {
			simpleCount++
		}
	}
	clear(e.anchorWeight)
	for _, a := range e.anchors {
		weight, node := 1.0, e.node[a.constraint]
		excess := approximateLog2(a.magnitude) - e.logSize[node]
		switch {
		case a.isSimple && a.isViolated && excess > outlierShortfall: // even a nominal bound is a lower limit
			exceededCount++
		case a.isSimple:
			weight = simpleBoundsWeight / simpleCount
		case !a.isViolated:
			weight = inactiveRowWeight
		}
		e.anchorWeight[node] = weight
		e.inverseDiagonal[node] += weight
		e.residual[node] += weight * excess
	}
	return exceededCount
}

// assembleCones moves the equations of the entries that are not principal to the principal ones.
func (e *Estimator) assembleCones(p *form.Problem) {
	diagonal := e.inverseDiagonal
	e.dependencies = e.dependencies[:0]
	for _, c := range p.Cones {
		node := e.node[c.First:]
		for d := range c.Dependencies() {
			if node[d.Entry] >= 0 {
				d.Entry, d.First, d.Second = int(node[d.Entry]), int(node[d.First]), int(node[d.Second])
				e.dependencies = append(e.dependencies, d)
			}
		}
	}
	e.accumulateDependencies(diagonal)
	e.accumulateDependencies(e.residual)
}

func (e *Estimator) accumulateDependencies(v []float64) {
	for _, d := range e.dependencies {
		v[d.First] += d.Weight * v[d.Entry]
		v[d.Second] += (1 - d.Weight) * v[d.Entry]
		v[d.Entry] = 0
	}
}

// multiply stores in e.product the normal matrix times e.direction, whose dependent entries it overwrites.
func (e *Estimator) multiply() {
	v, product := e.direction, e.product
	for _, d := range e.dependencies {
		v[d.Entry] = d.Weight*v[d.First] + (1-d.Weight)*v[d.Second]
	}
	floats.MulTo(product, e.anchorWeight, v)
	objective, objectiveSum := v[len(v)-1], 0.0
	for j, x := range v[:len(e.linearWeight)] {
		linear, quadratic := e.linearWeight[j]*(x-objective), e.quadraticWeight[j]*(x-objective/2)
		objectiveSum -= linear + quadratic/2
		sum := linear + quadratic
		for _, i := range e.neighbors[e.start[j]:e.start[j+1]] {
			difference := x - v[i]
			sum += difference
			product[i] -= difference
		}
		product[j] += sum
	}
	product[len(v)-1] = objectiveSum
	e.accumulateDependencies(product)
}
