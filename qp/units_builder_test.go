package qp_test

import (
	"math"
	"math/rand/v2"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/qp"
)

// indexedBuilder is a qp.Builder that generates names. Its methods state constraints in CVXPY's canonical form.
type indexedBuilder struct {
	qp.Builder
	nameCount int
}

func (b *indexedBuilder) generateName() string {
	b.nameCount++
	return "n" + strconv.Itoa(b.nameCount)
}

func (b *indexedBuilder) addVariable() qp.Variable { return b.Variable(b.generateName()) }

func (b *indexedBuilder) addRow() qp.Row { return b.Row(b.generateName()) }

func (b *indexedBuilder) addVariables(count int) []qp.Variable {
	x := make([]qp.Variable, count)
	for j := range x {
		x[j] = b.addVariable()
	}
	return x
}

func (b *indexedBuilder) addCone(kind qp.ConeKind, size int) qp.Conic {
	return b.Cone(b.generateName(), kind, size)
}

func (b *indexedBuilder) addSemidefinite(order int) qp.Conic {
	return b.Semidefinite(b.generateName(), order)
}

// addTerms adds coefficientsᵀx to row, and skips zero coefficients.
func addTerms(row qp.Row, coefficients []float64, x []qp.Variable) qp.Row {
	for j, c := range coefficients {
		if c != 0 {
			row.Add(c, x[j])
		}
	}
	return row
}

// addSquare states x² ≤ t as (t + 1, t − 1, 2x) in the second-order cone.
func (b *indexedBuilder) addSquare(t, x qp.Variable) {
	b.addSumOfSquares(t, mat.NewDense(1, 1, v{1}), []qp.Variable{x}, nil)
}

// addSumOfSquares states ‖Fx − g‖² ≤ t as (t + 1, t − 1, 2(Fx − g)) in the second-order cone. A nil g is zero.
func (b *indexedBuilder) addSumOfSquares(t qp.Variable, f mat.Matrix, x []qp.Variable, g []float64) {
	rowCount, _ := f.Dims()
	cone := b.addCone(qp.SecondOrder, rowCount+2)
	cone.Entry(0).Add(1, t).Plus(1)
	cone.Entry(1).Add(1, t).Plus(-1)
	var doubled mat.Dense
	doubled.Scale(2, f)
	for i := range rowCount {
		addTerms(cone.Entry(i+2), doubled.RawRowView(i), x)
	}
	for i := range g {
		cone.Entry(i + 2).Plus(-2 * g[i])
	}
}

// addAbsoluteValue returns a new variable u with |x| ≤ u.
func (b *indexedBuilder) addAbsoluteValue(x qp.Variable) qp.Variable {
	u := b.addVariable()
	b.addRow().Add(1, u).Add(-1, x).AtLeast(0)
	b.addRow().Add(1, u).Add(1, x).AtLeast(0)
	return u
}

// addNegativeLog adds −weight·log(s) to the objective, and returns the empty row s.
func (b *indexedBuilder) addNegativeLog(weight float64) qp.Row {
	cone := b.addCone(qp.Exponential, 3)
	cone.Entry(1).Plus(1)
	cone.Entry(2).Add(1, b.addVariable().Cost(-weight))
	return cone.Entry(0)
}

// addSymmetricMatrix returns a symmetric matrix of new variables, in which x[i][j] and x[j][i] are the same.
func (b *indexedBuilder) addSymmetricMatrix(order int) [][]qp.Variable {
	x := make([][]qp.Variable, order)
	for i := range x {
		x[i] = make([]qp.Variable, order)
		for j := range i + 1 {
			x[i][j] = b.addVariable()
			x[j][i] = x[i][j]
		}
	}
	return x
}

// addDiagonalBlock adds coefficient·x to the diagonal block of cone that starts at index offset.
func addDiagonalBlock(cone qp.Conic, offset int, coefficient float64, x [][]qp.Variable) {
	for i := range x {
		for j := range i + 1 {
			cone.At(offset+i, offset+j).Add(coefficient, x[i][j])
		}
	}
}

// addSemidefiniteMatrix returns a matrix of new variables that is constrained to be positive semidefinite.
func (b *indexedBuilder) addSemidefiniteMatrix(order int) [][]qp.Variable {
	x := b.addSymmetricMatrix(order)
	addDiagonalBlock(b.addSemidefinite(order), 0, 1, x)
	return x
}

// addNegativeLogDet adds −weight·log det X to the objective, as −weight·Σ log Zᵢᵢ for an upper triangular Z with
// [diag(Z), Z; Zᵀ, X] positive semidefinite.
func (b *indexedBuilder) addNegativeLogDet(weight float64, x [][]qp.Variable) {
	n := len(x)
	cone := b.addSemidefinite(2 * n)
	addDiagonalBlock(cone, n, 1, x)
	for i := range n {
		z := b.addVariables(n - i)
		cone.At(i, i).Add(1, z[0])
		for k := range z {
			cone.At(n+i+k, i).Add(1, z[k])
		}
		b.addNegativeLog(weight).Add(1, z[0])
	}
}

// forEachTraceTerm visits the terms of tr(CX) for symmetric C and X, once for each variable.
func forEachTraceTerm(c mat.Matrix, x [][]qp.Variable, visit func(coefficient float64, x qp.Variable)) {
	for i := range x {
		visit(c.At(i, i), x[i][i])
		for j := range i {
			visit(2*c.At(i, j), x[i][j])
		}
	}
}

func setCost(cost float64, x qp.Variable) { x.Cost(cost) }

func sampleSize(rng *rand.Rand, minSize, maxSize int) int {
	return minSize + rng.IntN(maxSize-minSize+1)
}

func sampleUniform(rng *rand.Rand, lower, upper float64) float64 {
	return lower + (upper-lower)*rng.Float64()
}

func sampleUniformVector(rng *rand.Rand, count int, lower, upper float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = sampleUniform(rng, lower, upper)
	}
	return values
}

// sampleOrthonormal returns a random matrix with orthonormal columns.
func sampleOrthonormal(rng *rand.Rand, rowCount, columnCount int) *mat.Dense {
	var qr mat.QR
	qr.Factorize(mat.NewDense(rowCount, columnCount, normals(rng, rowCount*columnCount, 1)))
	var q mat.Dense
	qr.QTo(&q)
	return mat.DenseCopyOf(q.Slice(0, rowCount, 0, columnCount))
}

// sampleSymmetric returns a random symmetric matrix with the given eigenvalues.
func sampleSymmetric(rng *rand.Rand, eigenvalues []float64) *mat.SymDense {
	n := len(eigenvalues)
	basis := sampleOrthonormal(rng, n, n)
	s := mat.NewSymDense(n, nil)
	for k, eigenvalue := range eigenvalues {
		s.SymRankOne(s, eigenvalue, basis.ColView(k))
	}
	return s
}

func sumLogarithms(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += math.Log(value)
	}
	return sum
}

// findRoot returns the root of an increasing function in [lower, upper], by bisection.
func findRoot(f func(float64) float64, lower, upper float64) float64 {
	for range 200 {
		midpoint := (lower + upper) / 2
		if f(midpoint) < 0 {
			lower = midpoint
		} else {
			upper = midpoint
		}
	}
	return upper
}
