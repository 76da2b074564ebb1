package qp_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

// The magnitude of the generators in this file is the depth: the number of rounds of facial reduction that give
// the cones an interior.

// addZeroDiagonalChain adds a semidefinite matrix whose first depth rows must vanish. Its entry (0, 0) is empty, and
// for 0 < i < depth its entry (i, i) is the last entry of row i − 1. The trailing block has unit trace and a cost
// matrix, whose minimum eigenvalue is the minimum. The variable last is the last entry of row depth − 1.
func addZeroDiagonalChain(b *indexedBuilder, rng *rand.Rand, depth int) (cone qp.Conic, last qp.Variable, _ float64) {
	n := sampleSize(rng, 2, 4)
	order := depth + n
	cone = b.addSemidefinite(order)
	for i := range depth {
		if i > 0 {
			cone.At(i, i).Add(1, last)
		}
		for j := i + 1; j < order; j++ {
			last = b.addVariable().Cost(rng.NormFloat64())
			cone.At(j, i).Add(1, last)
		}
	}
	block, eigenvalues := b.addSymmetricMatrix(n), sampleUniformVector(rng, n, 1, 3)
	addDiagonalBlock(cone, depth, 1, block)
	forEachTraceTerm(sampleSymmetric(rng, eigenvalues), block, setCost)
	trace := b.addRow().Equal(1)
	for i := range block {
		trace.Add(1, block[i][i])
	}
	return cone, last, floats.Min(eigenvalues)
}

func generateZeroDiagonal(b *indexedBuilder, rng *rand.Rand, depth float64) float64 {
	_, _, objective := addZeroDiagonalChain(b, rng, int(depth))
	return objective
}

// generateFixedZeroDiagonal has a variable on the first diagonal entry, which an equality fixes at zero.
func generateFixedZeroDiagonal(b *indexedBuilder, rng *rand.Rand, depth float64) float64 {
	cone, _, objective := addZeroDiagonalChain(b, rng, int(depth))
	x := b.addVariable()
	cone.At(0, 0).Add(1, x)
	b.addRow().Add(1, x).Equal(0)
	return objective
}

// generateZeroRotatedCones minimizes Σ tᵢ − cᵢxᵢ with (xᵢ₋₁, tᵢ, xᵢ) in rotated cones, x₋₁ = 0 and tᵢ ≥ lowerᵢ.
// The solution is x = 0 and t = lower.
func generateZeroRotatedCones(b *indexedBuilder, rng *rand.Rand, depth float64) float64 {
	var x qp.Variable
	objective := 0.0
	for level := range int(depth) {
		cone, lower := b.addCone(qp.Rotated, 3), sampleUniform(rng, 1, 3)
		if level > 0 {
			cone.Entry(0).Add(1, x)
		}
		x = b.addVariable().Cost(-sampleUniform(rng, 1, 3))
		cone.Entry(1).Add(1, b.addVariable().AtLeast(lower).Cost(1))
		cone.Entry(2).Add(1, x)
		objective += lower
	}
	return objective
}

// generateInfeasibleZeroDiagonal requires an entry that must vanish to be at least 1.
func generateInfeasibleZeroDiagonal(b *indexedBuilder, rng *rand.Rand, depth float64) float64 {
	_, last, _ := addZeroDiagonalChain(b, rng, int(depth))
	b.addRow().Add(1, last).AtLeast(1)
	return math.NaN()
}

// generateDeepConflict hides that requirement from presolve, which leaves facial reduction to find it.
func generateDeepConflict(b *indexedBuilder, rng *rand.Rand, depth float64) float64 {
	_, last, _ := addZeroDiagonalChain(b, rng, int(depth))
	b.addRow().Add(1, last).Add(1, b.addVariable().Between(-1, 0)).AtLeast(0.1)
	return math.NaN()
}

func TestFacialReductionReturnsFarkasVectorOfOriginalProblem(t *testing.T) {
	kind := modelKind{generate: generateDeepConflict, magnitudes: v{4}, status: admm.Infeasible}
	kind.solveFamily(t, solveWithNewSolver, qp.Options{MaxIterations: recoveryMaxIterations}, 8)
}

var zeroDiagonalKinds = []modelKind{
	{name: "semidefinite", generate: generateZeroDiagonal, magnitudes: v{1, 2, 4}},
	{name: "fixed-by-equality", generate: generateFixedZeroDiagonal, magnitudes: v{1, 2, 3}},
	{name: "rotated", generate: generateZeroRotatedCones, magnitudes: v{1, 2, 4}},
}

func TestFacialReductionSolvesConesWithoutInterior(t *testing.T) {
	for _, kind := range zeroDiagonalKinds {
		t.Run(kind.name, func(t *testing.T) {
			kind.checkRecovery(t, qp.Solve, "facial-reduction", 6)
			kind.checkRecovery(t, solveWithNewSolver, "facial-reduction", 6)
		})
	}
}

// The multipliers are squared at each level, so beyond depth 2 their rounding error can exceed the costs.
func TestFacialReductionReturnsMultipliersOfOriginalProblem(t *testing.T) {
	for _, kind := range zeroDiagonalKinds {
		for seed := range 3 {
			model, _, _ := kind.buildInstance(t, 2, seed)
			for _, solve := range []solveFunction{qp.Solve, solveWithNewSolver} {
				result, _ := solve(t.Context(), model, qp.Options{MaxIterations: recoveryMaxIterations})
				verifyCones(t, model, result, admm.Optimal, 1e-6)
			}
		}
	}
}

func TestInfeasibleConeWithoutInteriorIsDetected(t *testing.T) {
	kind := modelKind{generate: generateInfeasibleZeroDiagonal, magnitudes: v{1, 2, 3}, status: admm.Infeasible}
	for _, solve := range []solveFunction{qp.Solve, solveWithNewSolver} {
		kind.solveFamily(t, solve, qp.Options{MaxIterations: recoveryMaxIterations}, 4)
	}
}
