package admm_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
)

func newRandom(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 11)) }

func normals(rng *rand.Rand, n int) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = rng.NormFloat64()
	}
	return v
}

func random(rng *rand.Rand, rows, cols int) *mat.Dense {
	return mat.NewDense(rows, cols, normals(rng, rows*cols))
}

// gram returns a random positive semidefinite matrix of the given rank.
func gram(rng *rand.Rand, n, rank int) *mat.Dense {
	var p mat.Dense
	root := random(rng, rank, n)
	p.Mul(root.T(), root)
	p.Scale(1/float64(rank), &p)
	return &p
}

func identity(n int, sign float64) *mat.Dense {
	d := mat.NewDense(n, n, nil)
	for i := range n {
		d.Set(i, i, sign)
	}
	return d
}

func times(a mat.Matrix, x []float64) []float64 {
	var v mat.VecDense
	v.MulVec(a, mat.NewVecDense(len(x), x))
	return v.RawVector().Data
}

func assertNear(t *testing.T, what string, got, expected []float64, tolerance float64) {
	t.Helper()
	if distance := floats.Distance(got, expected, math.Inf(1)); !(distance <= tolerance*(1+floats.Norm(expected, math.Inf(1)))) {
		t.Fatalf("%s is off by %g:\n got %v\nexpected %v", what, distance, got, expected)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// quadraticTerm is ½xᵀPx + qᵀx under the matrix a.
type quadraticTerm struct {
	p, a *mat.Dense
	q    []float64
}

func newQuadraticTerm(rng *rand.Rand, a *mat.Dense) quadraticTerm {
	_, n := a.Dims()
	return quadraticTerm{gram(rng, n, 4*n), a, normals(rng, n)}
}

func (b quadraticTerm) block() *admm.Quadratic { return must(admm.NewQuadratic(b.p, b.q)) }

func (b quadraticTerm) gradient(x []float64) []float64 {
	g := times(b.p, x)
	floats.Add(g, b.q)
	return g
}

// plain hides all of a block but its proximal step.
type plain struct{ admm.Block }

// kinds are the ways to hand the solver one quadratic function.
var kinds = map[string]func(quadraticTerm) admm.Block{
	"quadratic": func(b quadraticTerm) admm.Block { return b.block() },
	"proximal":  func(b quadraticTerm) admm.Block { return plain{b.block()} },
	"smooth": func(b quadraticTerm) admm.Block {
		return &admm.Smooth{Gradient: func(g, x []float64) { copy(g, b.gradient(x)) }}
	},
}

// solveDirect solves [P Mᵀ; M −C] for the variables of all terms, and then y.
func solveDirect(terms []quadraticTerm, offset []float64, c *mat.Dense) (x, y []float64) {
	n, m := 0, len(offset)
	for _, b := range terms {
		n += len(b.q)
	}
	k, rhs := mat.NewDense(n+m, n+m, nil), []float64{}
	for _, b := range terms {
		from, to := len(rhs), len(rhs)+len(b.q)
		k.Slice(from, to, from, to).(*mat.Dense).Copy(b.p)
		k.Slice(n, n+m, from, to).(*mat.Dense).Copy(b.a)
		k.Slice(from, to, n, n+m).(*mat.Dense).Copy(b.a.T())
		rhs = append(rhs, floats.ScaleTo(make([]float64, len(b.q)), -1, b.q)...)
	}
	k.Slice(n, n+m, n, n+m).(*mat.Dense).Scale(-1, c)
	var solution mat.VecDense
	if err := solution.SolveVec(k, mat.NewVecDense(n+m, append(rhs, offset...))); err != nil {
		panic(err)
	}
	return solution.RawVector().Data[:n], solution.RawVector().Data[n:]
}

// compliances gives each kind of C, as the solver takes it and as a dense matrix.
func compliances(rng *rand.Rand, m int) map[string]func() (admm.Compliance, *mat.Dense) {
	matrix := func(c *mat.Dense) func() (admm.Compliance, *mat.Dense) {
		return func() (admm.Compliance, *mat.Dense) { return admm.Compliance{Matrix: c}, c }
	}
	diagonal := make([]float64, m)
	for i := 1; i < m; i++ {
		diagonal[i] = rng.Float64()
	}
	return map[string]func() (admm.Compliance, *mat.Dense){
		"hard":   func() (admm.Compliance, *mat.Dense) { return admm.Compliance{}, identity(m, 0) },
		"scalar": func() (admm.Compliance, *mat.Dense) { return admm.Compliance{Scalar: 0.3}, identity(m, 0.3) },
		"diagonal": func() (admm.Compliance, *mat.Dense) {
			return admm.Compliance{Diagonal: diagonal}, mat.DenseCopyOf(mat.NewDiagDense(m, diagonal))
		},
		"full":     matrix(gram(rng, m, 2*m)),
		"singular": matrix(gram(rng, m, 2)),
	}
}

// eachCompliance runs a subtest for each kind of C on m constraints, and each seed.
func eachCompliance(t *testing.T, m int, test func(*testing.T, *rand.Rand, admm.Compliance, *mat.Dense)) {
	for seed := range seeds {
		for name, both := range compliances(newRandom(seed), m) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				c, full := both()
				test(t, newRandom(seed+100), c, full)
			})
		}
	}
}

const seeds = 3

// box is the indicator of lower ≤ xᵢ ≤ upper.
func box(lower, upper float64) admm.ProxFunc {
	return func(x, v []float64, _ float64) {
		for i := range x {
			x[i] = min(max(v[i], lower), upper)
		}
	}
}

// absolute is λ‖x‖₁.
func absolute(lambda float64) admm.ProxFunc {
	return func(x, v []float64, rho float64) {
		for i := range x {
			x[i] = v[i] - min(max(v[i], -lambda/rho), lambda/rho)
		}
	}
}

// minimizer is a block that has only the step of dual ascent.
type minimizer func(x, linearTerm []float64)

func (minimizer) Prox(context.Context, []float64, []float64, float64) error { panic("not needed") }

func (f minimizer) Minimize(_ context.Context, x, linearTerm []float64) error {
	f(x, linearTerm)
	return nil
}
