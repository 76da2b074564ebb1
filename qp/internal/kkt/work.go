package kkt

import (
	"math"

	"github.com/admm/admm/qp/internal/form"
)

// The cost models in this file need no analysis of K. Their unit is that of [System.Work].

const (
	// The steps that a solve by conjugate gradients typically takes, and the nanoseconds for each entry in one.
	typicalPasses, entryWork = 8, 2.5
	// A problem with fewer nodes cannot have a factor that matters.
	minIndirectSize = 5000
	// Below this many nodes, one with under two edges for each is ordered about as quickly as it is searched.
	quickOrdering = 50_000
	// The nanoseconds of a dense factorization, over the cube of its order.
	denseWork = 1.0 / 150
	// Conjugate gradients get a trial where one factorization would cost minTrialPasses of their steps.
	// It may cost as much as trialFactors factorizations, and at most maxTrialPasses steps.
	minTrialPasses, maxTrialPasses, trialFactors = 500, 30_000, 5
)

// EstimateIndirectBudget returns the work that ADMM may spend without a factorization before K is
// analysed, which is zero where the factor is not expected to be large.
func EstimateIndirectBudget(p *form.Problem) float64 {
	size, pass := float64(p.N+p.M), estimatePassWork(p)
	if size < minIndirectSize || denseWork*size*size*size < minTrialPasses*pass {
		return 0
	}
	if edges := p.A.Entries() + p.P.Entries()/2; size < quickOrdering && edges < 2*(p.N+p.M) {
		return 0
	}
	narrow := int(math.Cbrt(minTrialPasses * pass / denseWork))
	factor := denseWork * math.Pow(float64(estimateWidth(p, narrow)), 3)
	if factor < minTrialPasses*pass {
		return 0
	}
	return min(trialFactors*factor, maxTrialPasses*pass)
}

// EstimateSolveWork estimates the nanoseconds of one direct solve, as if the factor had no fill.
func EstimateSolveWork(p *form.Problem) float64 {
	return 2 * float64(p.N+p.M+p.A.Entries()+p.P.Entries())
}

// estimatePassWork estimates the nanoseconds of one step of conjugate gradients.
func estimatePassWork(p *form.Problem) float64 {
	return entryWork * float64(2*p.A.Entries()+p.P.Entries()+2*(p.N+p.M))
}
