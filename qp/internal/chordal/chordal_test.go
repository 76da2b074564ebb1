package chordal_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/qp/internal/chordal"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/presolve"
	"github.com/admm/admm/qp/internal/problemtest"
)

const matrixOrder = 30

// packMatrix returns the entries of a symmetric matrix in the layout of a semidefinite cone.
func packMatrix(matrix mat.Matrix) (packed []float64) {
	for i := range matrixOrder {
		for j := range i {
			packed = append(packed, math.Sqrt2*matrix.At(i, j))
		}
		packed = append(packed, matrix.At(i, i))
	}
	return packed
}

func unpackMatrix(packed []float64) *mat.SymDense {
	matrix := mat.NewSymDense(matrixOrder, nil)
	for i := range matrixOrder {
		for j := range i {
			matrix.SetSym(i, j, packed[i*(i+1)/2+j]/math.Sqrt2)
		}
		matrix.SetSym(i, i, packed[i*(i+1)/2+i])
	}
	return matrix
}

// decomposeSlack returns the problem slack + diag(x) ⪰ 0 and its decomposition.
func decomposeSlack(t *testing.T, slack mat.Matrix) (*form.Problem, *chordal.Decomposition) {
	t.Helper()
	const n = matrixOrder
	c := cone.Cone{Kind: cone.Semidefinite, First: n, Size: n * (n + 1) / 2}
	rows := mat.NewDense(c.Size, n, nil)
	for j := range n {
		rows.Set(j*(j+3)/2, j, 1)
	}
	p := problemtest.New(mat.NewDense(n, n, nil), rows)
	p.Cones = []cone.Cone{c}
	floats.ScaleTo(c.Of(p.Lower), -1, packMatrix(slack))
	copy(c.Of(p.Upper), c.Of(p.Lower))
	computeCost := func(order, _, _ float64) float64 { return 1e6 * order * order * order }
	decomposition := chordal.Decompose(t.Context(), presolve.None(p), computeCost, 1)
	if decomposition == nil || len(decomposition.Problem.Cones) < 2 {
		t.Fatal("a sparse cone was not decomposed")
	}
	return p, decomposition
}

// buildDualPoint returns the point with x = 0 and the multiplier −factor·factorᵀ.
func buildDualPoint(p *form.Problem, factor mat.Matrix) form.Point {
	var dual mat.SymDense
	dual.SymOuterK(-1, factor)
	pt := p.NewPoint()
	copy(pt.Y[p.N:], packMatrix(&dual))
	return pt
}

// solveLinkVariables sets the variables that the decomposition adds so that sᵀy = 0 on each clique.
func solveLinkVariables(t *testing.T, p *form.Problem, pt form.Point) {
	t.Helper()
	coefficients := mat.NewDense(len(p.Cones), p.N-matrixOrder, nil)
	rhs := mat.NewVecDense(len(p.Cones), nil)
	for k, c := range p.Cones {
		rhs.SetVec(k, floats.Dot(c.Of(p.Lower), c.Of(pt.Y)))
		for j := matrixOrder; j < p.N; j++ {
			column := mat.Col(nil, j, p.A)[c.First-p.N:][:c.Size]
			coefficients.Set(k, j-matrixOrder, floats.Dot(column, c.Of(pt.Y)))
		}
	}
	if err := mat.NewVecDense(p.N-matrixOrder, pt.X[matrixOrder:]).SolveVec(coefficients, rhs); err != nil {
		t.Fatal(err)
	}
}

func TestDecomposedOptimumExpandsToOriginalOptimum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 10 {
		// The slack is a sum of rank-one matrices on the edges of a tree, each orthogonal to nullVector.
		nullVector, slack := problemtest.SampleVector(rng, matrixOrder), mat.NewSymDense(matrixOrder, nil)
		for i := 1; i < matrixOrder; i++ {
			parent, edge := rng.IntN(i), mat.NewVecDense(matrixOrder, nil)
			edge.SetVec(i, nullVector[parent])
			edge.SetVec(parent, -nullVector[i])
			slack.SymRankOne(slack, 1, edge)
		}
		p, decomposition := decomposeSlack(t, slack)
		optimum := buildDualPoint(p, mat.NewVecDense(matrixOrder, nullVector))
		problemtest.PlantCosts(p, optimum)
		copy(decomposition.Problem.Q, p.Q)
		reduced, expanded := decomposition.Problem.NewPoint(), p.NewPoint()
		decomposition.Restrict(reduced, optimum)
		solveLinkVariables(t, decomposition.Problem, reduced)
		problemtest.CheckOptimal(t, decomposition.Problem, reduced, 1e-10)
		decomposition.Expand(expanded, reduced)
		problemtest.CheckOptimal(t, p, expanded, 1e-10)
	}
}

func TestCompletionIsPositiveSemidefinite(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	for _, rank := range []int{1, 2, 3, 5, 2 * matrixOrder} {
		// A cycle with random chords, which needs fill to be chordal.
		pattern := mat.NewSymDense(matrixOrder, nil)
		for i := range matrixOrder {
			pattern.SetSym(i, i, 1)
			pattern.SetSym(i, (i+1)%matrixOrder, 1)
		}
		for range 5 {
			pattern.SetSym(rng.IntN(matrixOrder), rng.IntN(matrixOrder), 1)
		}
		p, decomposition := decomposeSlack(t, pattern)
		pt := buildDualPoint(p, mat.NewDense(matrixOrder, rank, problemtest.SampleVector(rng, matrixOrder*rank)))
		reduced, expanded := decomposition.Problem.NewPoint(), p.NewPoint()
		decomposition.Restrict(reduced, pt)
		decomposition.Expand(expanded, reduced)
		var eigen mat.EigenSym
		if !eigen.Factorize(unpackMatrix(expanded.Y[p.N:]), false) {
			t.Fatalf("rank %d: the eigendecomposition failed", rank)
		}
		if values := eigen.Values(nil); !(slices.Max(values) <= -1e-12*slices.Min(values)) {
			t.Errorf("rank %d: −y has the eigenvalue %g", rank, -slices.Max(values))
		}
		floats.Mul(expanded.Y[p.N:], p.Lower[p.N:])
		floats.Mul(pt.Y[p.N:], p.Lower[p.N:])
		problemtest.CheckClose(t, "multipliers on the pattern", expanded.Y, pt.Y, 1e-14)
	}
}
