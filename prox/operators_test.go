package prox_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
	"github.com/admm/admm/sparse"
)

// catalogSize is the length of the variable of every operator in the catalog.
const catalogSize = 6

// catalog returns every operator on vectors, and each rule.
func catalog() map[string]admm.Block {
	inf := math.Inf(1)
	weights, labels := []float64{1, 0, 3, 1e-3, 40, 0.5}, []float64{1, -1, -1, 1, 1, -1}
	center := []float64{0.1, -7, 0, 300, 1e-3, 2}
	box := prox.Box{Lower: []float64{0, -inf, -1, 2, -inf, 0}, Upper: []float64{inf, 0, 1, 2, inf, 1e-3}}
	a := mat.NewDense(3, 6, []float64{1, 2, 0, 0, 1, 0, 0, 1, 3, 0, 0, 1, 1, 3, 3, 0, 1, 1})
	return map[string]admm.Block{
		"L1":             prox.L1{Lambda: 0.7},
		"ridge":          prox.L1{Lambda: 0.7, Ridge: 2},
		"elastic net":    prox.L1{Lambda: 0.7, Ridge: 2, Weights: weights},
		"L2":             prox.L2{Lambda: 3},
		"LInf":           prox.LInf{Lambda: 3},
		"GroupLasso":     prox.GroupLasso{Lambda: 2, Groups: [][]int{{4, 0}, {}, {1, 5, 2}}, Weights: []float64{1, 1, 0.2}},
		"Huber":          prox.Huber{Delta: 1.35, Weights: weights},
		"Hinge":          prox.Hinge{Labels: labels, Weights: weights},
		"Quantile":       prox.Quantile{Tau: 0.9},
		"Logistic":       prox.Logistic{Labels: labels, Weights: weights},
		"TotalVariation": prox.TotalVariation{Lambda: 0.7},
		"weighted TV":    prox.TotalVariation{Lambda: 0.7, Weights: weights[:5]},
		"Box":            box,
		"Ball":           prox.Ball{Radius: 2, Center: center},
		"Simplex":        prox.Simplex{},
		"L1Ball":         prox.L1Ball{Radius: 2},
		"HalfSpace":      prox.HalfSpace{Normal: center, Offset: -1},
		"second-order":   prox.SecondOrderCone{},
		"rotated":        prox.RotatedCone{Size: 3},
		"exponential":    prox.ExponentialCone{},
		"dual exp":       prox.ExponentialCone{Dual: true},
		"power":          prox.PowerCone{Alpha: 0.3},
		"dual power":     prox.PowerCone{Alpha: 0.9, Dual: true},
		"dense Affine":   must(prox.NewAffine(a, []float64{1, 2, 3})),
		"sparse Affine":  must(prox.NewAffine(must(sparse.From(a)), nil)),
		"Batch":          ridges(3, 2),
		"Shift":          prox.Shift(prox.Quantile{Tau: 0.2}, center),
		"shifted Box":    prox.Shift(box, center),
		"Scale":          prox.Scale(prox.Logistic{}, 30),
		"Dilate":         prox.Dilate(prox.Shift(prox.Hinge{}, center), -3),
		"dilated set":    prox.Dilate(prox.Shift(prox.Simplex{}, center), 0.3),
		"Sum": prox.Sum(prox.Part{Block: prox.L2{Lambda: 1}, Size: 4},
			prox.Part{Block: prox.Box{Lower: []float64{0, 1}}}),
		"diagonal Sum": prox.Sum(prox.Part{Block: prox.L1{Lambda: 1}, Size: 1},
			prox.Part{Block: prox.Huber{Delta: 1}, Size: 5}),
		"Conjugate": prox.Conjugate(prox.Huber{Delta: 2, Weights: weights}),
		"support":   prox.Conjugate(prox.Simplex{Total: 2}),
	}
}

// ridges is the batch of the functions (k + 1)/2·‖x‖².
func ridges(size, threads int) prox.Batch {
	return prox.Batch{
		Size: size, Threads: threads,
		Op:   func(k int, x, v []float64, rho float64) { floats.ScaleTo(x, rho/(rho+float64(k+1)), v) },
		Func: func(k int, x []float64) float64 { return float64(k+1) / 2 * floats.Dot(x, x) },
	}
}

func stepOf(t testing.TB, f admm.Block, v []float64, rho float64) []float64 {
	t.Helper()
	x := make([]float64, len(v))
	if err := f.Prox(t.Context(), x, v, rho); err != nil {
		t.Fatal(err)
	}
	return x
}

// magnitude is uniform in its logarithm, over so many decades either side of 1.
func magnitude(random *rand.Rand, decades float64) float64 {
	return math.Pow(10, decades*(2*random.Float64()-1))
}

// scattered returns entries of one magnitude or of many, with some ties and zeros.
func scattered(random *rand.Rand, n int) []float64 {
	v, scale, decades := gaussian(random, n), magnitude(random, 12), float64(4*random.IntN(3))
	for i := range v {
		v[i] *= scale * magnitude(random, decades)
		if random.IntN(8) == 0 {
			v[i] = v[random.IntN(i+1)] * float64(random.IntN(3)-1)
		}
	}
	return v
}

func TestEveryOperatorIsTheProximalStepOfItsValue(t *testing.T) {
	for name, f := range catalog() {
		if err := errors.Join(admm.CheckProx(t.Context(), f, catalogSize), admm.ProxCheck{Tolerance: 1e-9, Spread: 30}.Run(t.Context(), f, catalogSize)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheMatrixOperatorsAreTheProximalStepsOfTheirValues(t *testing.T) {
	covariance := mat.NewSymDense(3, []float64{2, 1, 0, 1, 2, -1, 0, -1, 3})
	for _, f := range []admm.Block{&prox.Nuclear{Lambda: 2, Rows: 3, Cols: 5}, &prox.LogDet{S: covariance, Weight: 3}} {
		if err := admm.CheckProx(t.Context(), f, 0); err != nil {
			t.Errorf("%T: %v", f, err)
		}
	}
}

func TestEveryResultHasAFiniteValue(t *testing.T) {
	for name, f := range catalog() {
		random := rand.New(rand.NewPCG(5, 6))
		for range 2000 {
			v, rho := scattered(random, catalogSize), magnitude(random, 12)
			if value := f.(admm.Valuer).Value(stepOf(t, f, v, rho)); math.IsNaN(value) || math.IsInf(value, 0) {
				t.Fatalf("%s at v = %v, ρ = %g has the value %g", name, v, rho, value)
			}
		}
	}
}

func TestNoStepAllocates(t *testing.T) {
	x, v, rho := make([]float64, catalogSize), []float64{3, -1, 4, 1, -5, 9}, []float64{1, 2, 3, 4, 5, 6}
	ctx := t.Context()
	for name, f := range catalog() {
		step := func() { _ = f.Prox(ctx, x, v, 2) }
		if diagonal, ok := f.(admm.DiagonalBlock); ok {
			step = func() { _, _ = f.Prox(ctx, x, v, 2), diagonal.ProxDiagonal(ctx, x, v, rho) }
		}
		// The race detector makes a pool drop entries at random, so take the best run.
		minAllocations := math.Inf(1)
		for try := 0; try < 100 && minAllocations > 0; try++ {
			minAllocations = min(minAllocations, testing.AllocsPerRun(1, func() { step(); f.(admm.Valuer).Value(x) }))
		}
		if minAllocations > 0 {
			t.Errorf("%s allocates %g times", name, minAllocations)
		}
	}
}

func TestANaNPropagatesToTheResultButNotToLaterCalls(t *testing.T) {
	for name, f := range catalog() {
		good := []float64{3, -1, 4, 1, -5, 9}
		expected := stepOf(t, f, good, 1)
		for i := range good {
			v := slices.Clone(good)
			v[i] = math.Inf(1)
			stepOf(t, f, v, 1)
			v[i] = math.NaN()
			if !floats.HasNaN(stepOf(t, f, v, 1)) {
				t.Errorf("%s hid a NaN in entry %d", name, i)
			}
		}
		if got := stepOf(t, f, good, 1); !slices.Equal(got, expected) {
			t.Errorf("%s gave %v, then %v", name, expected, got)
		}
	}
}

func TestBadArgumentsAreRejected(t *testing.T) {
	x, v := make([]float64, catalogSize), make([]float64, catalogSize)
	for name, f := range catalog() {
		rejections := []error{f.Prox(t.Context(), x[1:], v, 1), f.Prox(t.Context(), x, v, 0),
			f.Prox(t.Context(), x, v, math.NaN())}
		if diagonal, ok := f.(admm.DiagonalBlock); ok {
			for _, rho := range [][]float64{nil, {1}, v} {
				rejections = append(rejections, diagonal.ProxDiagonal(t.Context(), x, v, rho))
			}
		}
		for k, err := range rejections {
			if !errors.Is(err, admm.ErrInvalid) {
				t.Errorf("%s, case %d: %v", name, k, err)
			}
		}
		if err := f.Prox(t.Context(), nil, nil, 1); err != nil && !errors.Is(err, admm.ErrInvalid) ||
			f.(admm.Valuer).Value(nil) < 0 {
			t.Errorf("%s on no entries: %v", name, err)
		}
	}
}

func TestBadParametersAreNamed(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for expected, f := range map[string]admm.Block{
		"L1.Lambda is -1":              prox.L1{Lambda: -1},
		"L1.Ridge is NaN":              prox.L1{Ridge: nan},
		"L1.Weights has length 1":      prox.L1{Weights: []float64{1}},
		"L2.Lambda is +Inf":            prox.L2{Lambda: inf},
		"LInf.Lambda":                  prox.LInf{Lambda: -1},
		"may not overlap":              prox.GroupLasso{Groups: [][]int{{0, 1}, {1}}},
		"has the index 2":              prox.GroupLasso{Groups: [][]int{{2}}},
		"Huber.Delta is 0":             prox.Huber{},
		"Quantile.Tau is 1":            prox.Quantile{Tau: 1},
		"Hinge.Weights[1] is -2":       prox.Hinge{Weights: []float64{1, -2}},
		"Logistic.Labels[0] is 0":      prox.Logistic{Labels: []float64{0, 1}},
		"TotalVariation.Weights has":   prox.TotalVariation{Weights: []float64{1, 1}},
		"Lower[1] = 2 and Upper[1]":    prox.Box{Lower: []float64{0, 2}, Upper: []float64{1, 1}},
		"Lower[0] = +Inf":              prox.Box{Lower: []float64{inf, 0}},
		"Box.Upper has length 3":       prox.Box{Upper: []float64{1, 1, 1}},
		"Ball.Center[0] is NaN":        prox.Ball{Center: []float64{nan, 0}},
		"Simplex.Total":                prox.Simplex{Total: -1},
		"L1Ball.Radius":                prox.L1Ball{Radius: -1},
		"cannot have -1 entries":       prox.SecondOrderCone{Size: -1},
		"cannot have 1 entries":        prox.RotatedCone{Size: 1},
		"complete cones of 3":          prox.ExponentialCone{},
		"power cone's α is 0":          prox.PowerCone{},
		"do not fill a square":         prox.SemidefiniteCone{},
		"Normal is zero":               prox.HalfSpace{},
		"NewAffine was given 0":        new(prox.Affine),
		"Batch.Op is nil":              prox.Batch{Size: 1},
		"Batch.Size is 3":              ridges(3, 0),
		"center has length 1":          prox.Shift(prox.L1{}, []float64{1}),
		"Scale: the weight is 0":       prox.Scale(prox.L1{}, 0),
		"Dilate: the factor is 0":      prox.Dilate(prox.L1{}, 0),
		"Conjugate: the block is nil":  prox.Conjugate(nil),
		"part 0 has Size 0":            prox.Sum(prox.Part{Block: prox.L1{}}),
		"part 0 of prox.Sum":           prox.Sum(prox.Part{Block: prox.L1{Lambda: -1}, Size: 2}),
		"the parts have 3 entries":     prox.Sum(prox.Part{Block: prox.L1{}, Size: 3}),
		"part 0: the block has size 1": prox.Sum(prox.Part{Block: prox.Box{Lower: []float64{0}}, Size: 2}),
	} {
		x := make([]float64, 2)
		err := f.Prox(t.Context(), x, []float64{1, 2}, 1)
		if value := f.(admm.Valuer).Value(x); !errors.Is(err, admm.ErrInvalid) ||
			!strings.Contains(err.Error(), expected) || !math.IsNaN(value) {
			t.Errorf("got %v and the value %g, expected %q", err, value, expected)
		}
	}
}
