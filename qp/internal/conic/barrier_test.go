package conic

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/dense"
)

var blocks = []cone.Cone{
	{Kind: cone.SecondOrder, Size: 1}, {Kind: cone.SecondOrder, Size: 7}, {Kind: cone.Rotated, Size: 2},
	{Kind: cone.Rotated, Size: 4},
	{Kind: cone.Exponential, Size: 3}, {Kind: cone.DualExponential, Size: 3},
	{Kind: cone.Power, Size: 3, Alpha: 0.3}, {Kind: cone.DualPower, Size: 3, Alpha: 0.9},
}

func newBlock(c cone.Cone) block {
	if c.Kind == cone.SecondOrder || c.Kind == cone.Rotated {
		return newSecondOrder(c)
	}
	return newNonsymmetric(c)
}

// sampleNearCenter returns a point inside the cone and its dual, and a short step.
func sampleNearCenter(rng *rand.Rand, b block, size int) (point, step []float64) {
	point, step = make([]float64, size), make([]float64, size)
	b.setCenter(point)
	for i := range point {
		point[i] += 0.2 * (rng.Float64() - 0.5)
		step[i] = 1e-4 * rng.NormFloat64()
	}
	return point, step
}

func TestEachScalingTakesZToS(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, c := range blocks {
		b := newBlock(c)
		s, _ := sampleNearCenter(rng, b, c.Size)
		z, _ := sampleNearCenter(rng, b, c.Size)
		floats.Scale(1e3, s)
		got := make([]float64, c.Size)
		if !b.scale(t.Context(), s, z, 1e3) {
			t.Fatalf("%+v: not inside", c)
		}
		b.multiply(got, z)
		if !floats.EqualApprox(got, s, 1e-9) {
			t.Errorf("%+v: Hz = %v; expected %v", c, got, s)
		}
	}
}

// On the central path at μ = 1, s is −F′(z), which is the target's centring term.
func TestEachCenterIsOnThePath(t *testing.T) {
	for _, c := range blocks {
		b, s, target, none := newBlock(c), make([]float64, c.Size), make([]float64, c.Size), make([]float64, c.Size)
		degree := b.setCenter(s)
		b.scale(t.Context(), s, s, 1)
		b.correct(t.Context(), target, none, none, 1, 1)
		if !floats.EqualApprox(target, s, 1e-8) || math.Abs(floats.Dot(s, s)-degree) > 1e-8 {
			t.Errorf("%+v: %v, with the shadow %v", c, s, target)
		}
	}
}

func TestNonsymmetricDerivativesMatchDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, c := range blocks[4:] {
		k := newNonsymmetric(c)
		z, step := sampleNearCenter(rng, k, 3)
		at := func(length float64) (triple, square) {
			k.scale(t.Context(), z, floats.AddScaledTo(make([]float64, 3), z, length, step), 1)
			full := k.hessian.m
			full.addOuter(1, k.hessian.g)
			return k.shadow, full
		}
		_, ahead := at(1)
		_, behind := at(-1)
		shadow, hessian := at(0)
		if back := k.conjugate(shadow, k.depth(shadow)); !floats.EqualApprox(back[:], k.u[:], 1e-10) {
			t.Errorf("%+v: the conjugate gives %v; expected %v", c, back, k.u)
		}
		b := triple{1, -2, 0.5}
		expected, got := k.t.applyTransposed(ahead.apply(b).plus(-1, behind.apply(b)).times(0.25)), make([]float64, 3)
		deltaS := k.t.applyTransposed(hessian.apply(b))
		k.correct(t.Context(), got, deltaS[:], step, 0, 1)
		if floats.Distance(got, expected[:], 2) > 1e-5*floats.Norm(got, 2) {
			t.Errorf("%+v: the third derivative is %v; expected %v", c, got, expected)
		}
	}
}

func TestTheInverseRootAndTheSteepestFallMatchGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, n := range []int{1, 2, 7, 25, 70} {
		x, d := mat.NewDense(n, n+3, nil), mat.NewSymDense(n, nil)
		x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
		for i := range n {
			for j := range i + 1 {
				d.SetSym(i, j, rng.NormFloat64()-1)
			}
		}
		var a, product mat.Dense
		a.Mul(x, x.T())
		workspace, g := matrixWorkspace{first: make([]float64, n*n)}, slices.Clone(a.RawMatrix().Data)
		if !workspace.invertRoot(t.Context(), dense.ByRows(n, n, g)) {
			t.Fatalf("order %d is not definite", n)
		}
		root := mat.NewDense(n, n, g)
		product.Product(root, &a, root.T())
		if !mat.EqualApprox(&product, mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)), 1e-9) {
			t.Errorf("order %d: GAGᵀ is not the identity", n)
		}
		var eigen mat.EigenSym
		product.Product(root, d, root.T())
		eigen.Factorize(mat.NewSymDense(n, product.RawMatrix().Data), false)
		got, expected := workspace.computeInverseStep(n, g, mat.DenseCopyOf(d).RawMatrix().Data, 1e-9),
			max(-eigen.Values(nil)[0], 1e-9)
		if math.Abs(got-expected) > 1e-3*expected {
			t.Errorf("order %d: the fall is %g; expected %g", n, got, expected)
		}
	}
}
