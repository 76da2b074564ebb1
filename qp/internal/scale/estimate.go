package scale

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
)

const (
	// A term can be any amount smaller than the others in its sum, and would drag the sizes with it. One that
	// falls short by more than this many bits is left out of the next round.
	outlierShortfall = 5
	// The rounds, the steps of conjugate gradients in the first, and their tolerance in bits for each node.
	// Ruiz's iteration repairs what these leave.
	linearRounds, linearSteps, linearTolerance = 2, 20, 0.3
	// Nothing repairs the sizes within a cone, which can depend on a single equation. So the tolerance is for
	// all nodes together, and there are more steps, as long as they visit no more than conicWork entries.
	conicRounds, conicSteps, conicTolerance, conicWork = 3, 200, 0.02, 500_000
	// Sizes stay within 2^±maxExponent, so that products of three of them are finite.
	maxExponent = 300
	// Sizes are estimated again after an update has changed the bounds or the objective by this factor.
	maxDrift = 100
	// Up to this many constraints get their sizes after the context has ended, so that the start has errors.
	maxUninterruptedSize = 1 << 20
)

// Estimator finds the sizes of a problem from its data, whatever their units. With X for the variables, R for
// the rows and S for the objective, it solves in logarithms the least-squares problem (Curtis and Reid)
//
//	|Aᵢⱼ|Xⱼ ≈ Rᵢ,   |qⱼ|Xⱼ ≈ S,   √Pⱼⱼ·Xⱼ ≈ √S,   X or R ≈ |its bounds|
//
// A cone's sizes are those of an automorphism. The zero value is ready, and serves one problem.
type Estimator struct {
	// The nodes are the variables, the rows that may have an equation, and last the objective.
	// node gives each constraint's, or −1. Most rows of a sparse semidefinite cone have none.
	node []int32
	// The entries of A that count: the rows of variable j are the nodes neighbors[start[j]:start[j+1]].
	start, neighbors []int32
	dependencies     []cone.Dependency // by node
	// By node.
	logSize, anchorWeight, inverseDiagonal []float64
	residual, direction, product           []float64
	// By variable, the weights of its equations with q and with P.
	linearWeight, quadraticWeight []float64
	// curvature is the diagonal of P, and rowMax is empty or the largest magnitude in each row of A.
	curvature, rowMax []float64
	anchors           []anchor
}

// approximateLog2 is exact at powers of two and linear between them.
func approximateLog2(v float64) float64 {
	return float64(int64(math.Float64bits(math.Abs(v))))*0x1p-52 - 1023
}

// approximateExp2 is the inverse of approximateLog2, within ±maxExponent.
func approximateExp2(v float64) float64 {
	return math.Float64frombits(uint64(int64((min(max(v, -maxExponent), maxExponent) + 1023) * 0x1p52)))
}

// Update sets the sizes and the units of p, and reports whether it changed them. Unless hasNewMatrices is set,
// as it must be at first, it keeps sizes that still suit the vectors.
func (e *Estimator) Update(ctx context.Context, p *form.Problem, hasNewMatrices bool) bool {
	isCancelled := func() bool { return len(p.Size) > maxUninterruptedSize && ctx.Err() != nil }
	if isCancelled() {
		return false
	}
	e.listAnchors(p)
	if !hasNewMatrices && isNearOne(e.computeSolutionFactor(p)) && isNearOne(e.computeObjectiveSize(p)/p.ObjectiveSize) {
		return false
	}
	if nodeCount := e.numberNodes(p); nodeCount != len(e.logSize) {
		form.Allocate(nodeCount, &e.logSize, &e.anchorWeight, &e.inverseDiagonal, &e.residual, &e.direction, &e.product)
		form.Allocate(p.N, &e.linearWeight, &e.quadraticWeight, &e.curvature)
	}
	for j := 0; j < p.N && p.P.Entries() > 0; j++ {
		e.curvature[j] = max(p.P.At(j, j), 0)
	}
	e.rowMax = e.rowMax[:0]
	e.fit(ctx, p)
	if isCancelled() {
		return false
	}
	for i, node := range e.node {
		if node >= 0 {
			p.Size[i] = approximateExp2(e.logSize[node])
		}
	}
	for _, c := range p.Cones {
		c.CompleteSizes(c.Of(p.Size))
	}
	floats.Scale(e.computeSolutionFactor(p), p.Size)
	p.ObjectiveSize = e.computeObjectiveSize(p)
	p.SetUnits()
	return true
}

func isNearOne(ratio float64) bool { return ratio < maxDrift && ratio*maxDrift > 1 }

// numberNodes sets e.node, and returns the number of nodes.
func (e *Estimator) numberNodes(p *form.Problem) int {
	e.node = slices.Grow(e.node[:0], p.N+p.M)[:p.N+p.M]
	clear(e.node)
	for _, c := range p.Cones {
		for d := range c.Dependencies() {
			if i := c.First + d.Entry; p.Lower[i] == 0 && p.At.Start[i-p.N] == p.At.Start[i-p.N+1] {
				e.node[i] = -1
			}
		}
	}
	count := int32(0)
	for i, node := range e.node {
		if node == 0 {
			e.node[i] = count
			count++
		}
	}
	return int(count) + 1
}

// fit sets e.logSize, starting from the given units.
func (e *Estimator) fit(ctx context.Context, p *form.Problem) {
	maxRounds, maxSteps := linearRounds, linearSteps
	tolerance := linearTolerance * math.Sqrt(float64(len(e.logSize)))
	if p.Cones != nil {
		maxRounds, tolerance = conicRounds, conicTolerance
		maxSteps = min(max(conicWork/(len(e.logSize)+p.A.Entries()), linearSteps), conicSteps)
	}
	clear(e.logSize)
	e.assemble(p, math.Inf(1))
	previousCount := 0
	for round := 1; ; round++ {
		e.solve(ctx, maxSteps/round, tolerance)
		if round == maxRounds || ctx.Err() != nil {
			return
		}
		outlierCount := e.assemble(p, outlierShortfall)
		if outlierCount == previousCount {
			return
		}
		previousCount = outlierCount
	}
}

// solve runs conjugate gradients from e.logSize, preconditioned by the diagonal.
func (e *Estimator) solve(ctx context.Context, maxSteps int, tolerance float64) {
	clear(e.direction)
	previous := 1.0
	for range maxSteps {
		preconditioned := floats.MulTo(e.product, e.inverseDiagonal, e.residual)
		norm := kernel.Dot(preconditioned, e.residual)
		if norm <= tolerance*tolerance || ctx.Err() != nil {
			return
		}
		floats.AddScaledTo(e.direction, preconditioned, norm/previous, e.direction)
		previous = norm
		e.multiply()
		length := norm / kernel.Dot(e.direction, e.product)
		if !kernel.IsFinite(length) {
			return
		}
		kernel.Axpy(length, e.direction, e.logSize)
		kernel.Axpy(-length, e.product, e.residual)
	}
}
