package prox_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
	"github.com/admm/admm/sparse"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gaussian(random *rand.Rand, n int) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = random.NormFloat64()
	}
	return v
}

func times(a mat.Matrix, x []float64) []float64 {
	var product mat.VecDense
	product.MulVec(a, mat.NewVecDense(len(x), x))
	return product.RawVector().Data
}

// projectBySVD is v − A⁺(Av − b).
func projectBySVD(a *mat.Dense, b, v []float64) []float64 {
	var svd mat.SVD
	svd.Factorize(a, mat.SVDThin)
	residual, step := times(a, v), new(mat.VecDense)
	floats.Sub(residual, b)
	svd.SolveVecTo(step, mat.NewVecDense(len(residual), residual), svd.Rank(1e-12))
	return floats.SubTo(make([]float64, len(v)), v, step.RawVector().Data)
}

func TestAffineMatchesThePseudoinverse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		m, n := 1+random.IntN(25), 1+random.IntN(30)
		rank := 1 + random.IntN(min(m, n))
		if trial%2 == 0 {
			rank = min(m, n)
		}
		var a, scaled mat.Dense
		a.Mul(mat.NewDense(m, rank, gaussian(random, m*rank)), mat.NewDense(rank, n, gaussian(random, rank*n)))
		point, v := gaussian(random, n), gaussian(random, n)
		floats.Scale(float64(trial%3), point)
		floats.Scale(math.Pow(10, 6*random.NormFloat64()), v)
		expected := projectBySVD(&a, times(&a, point), v)
		scaled.Apply(func(i, _ int, v float64) float64 { return v * math.Pow(100, float64(i%9-4)) }, &a)
		for _, form := range []mat.Matrix{&scaled, must(sparse.From(&scaled))} {
			set, err := prox.NewAffine(form, times(&scaled, point))
			if err != nil {
				t.Fatalf("trial %d, %T: %v", trial, form, err)
			}
			x := make([]float64, n)
			if err := set.Prox(t.Context(), x, v, 1); err != nil {
				t.Fatal(err)
			}
			if residual := floats.Distance(x, expected, 2); !(residual <= 1e-8*(floats.Norm(v, 2)+floats.Norm(point, 2))) || set.Value(x) != 0 {
				t.Errorf("trial %d, %T, %d × %d of rank %d: off by %g, value %g", trial, form, m, n, rank, residual,
					set.Value(x))
			}
		}
	}
}

// The differences of a long cycle are dependent and ill-conditioned, and vanish on the constants.
func TestAffineOnALongCycleTakesTheMean(t *testing.T) {
	const n = 50_000
	var differences sparse.Builder
	for i := range n {
		differences.Add(i, i, 1)
		differences.Add(i, (i+1)%n, -1)
	}
	set := must(prox.NewAffine(must(differences.Matrix(n, n)), nil))
	x, v := make([]float64, n), gaussian(rand.New(rand.NewPCG(3, 4)), n)
	if err := set.Prox(t.Context(), x, v, 1); err != nil {
		t.Fatal(err)
	}
	if mean := floats.Sum(v) / n; floats.Max(x)-mean > 1e-10 || mean-floats.Min(x) > 1e-10 {
		t.Errorf("x spans %g to %g, expected %g", floats.Min(x), floats.Max(x), mean)
	}
}

func TestAffineRejectsRowsThatContradict(t *testing.T) {
	a := mat.NewDense(4, 5, []float64{1, 2, 0, 0, 1, 0, 1, 3, 0, 0, 1, 3, 3, 0, 1, 0, 0, 0, 0, 0})
	for _, form := range []mat.Matrix{a, must(sparse.From(a))} {
		set := must(prox.NewAffine(form, []float64{1, 1, 2, 0}))
		for _, b := range [][]float64{{1, 1, 3, 0}, {1, 1, 2 + 1e-7, 0}, {1, 1, 2, 1}, {0, 0, 1e-20, 0}} {
			_, err := prox.NewAffine(form, b)
			if !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), "no solution") ||
				set.SetOffset(b) == nil {
				t.Errorf("%T, b = %v: %v", form, b, err)
			}
		}
		if set.Value([]float64{-1, 1, 0, 0, 0}) != 0 {
			t.Error("a rejected offset changed the set")
		}
		if err := set.SetOffset([]float64{1, 0, 1, 0}); err != nil || set.Value([]float64{1, 0, 0, 0, 0}) != 0 {
			t.Errorf("the new offset was not taken: %v", err)
		}
	}
}

// The rows (1, 0, 0) and (1, ε, 0) have a condition number of 2/ε, and fix two entries.
func TestAffineIsAccurateOrRejectsNearlyDependentRows(t *testing.T) {
	for digits := 1; digits <= 9; digits++ {
		epsilon := math.Pow10(-digits)
		a := mat.NewDense(2, 3, []float64{1, 0, 0, 1, epsilon, 0})
		for _, form := range []mat.Matrix{a, must(sparse.From(a))} {
			set, err := prox.NewAffine(form, []float64{1, 1 + 2*epsilon})
			if err != nil {
				if digits <= 6 || !strings.Contains(err.Error(), "nearly dependent") {
					t.Errorf("%T, ε = %g: %v", form, epsilon, err)
				}
			} else if x := stepOf(t, set, []float64{5, -4, 3}, 1); !floats.EqualApprox(x, []float64{1, 2,
				3}, min(1e-11/epsilon, 1e-4)) {
				t.Errorf("%T, ε = %g: x = %v", form, epsilon, x)
			}
		}
	}
}
