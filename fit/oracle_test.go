package fit_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/sparse"
)

var losses = []fit.Loss{
	{Family: fit.Squared}, {Family: fit.Logistic}, {Family: fit.Multinomial}, {Family: fit.Poisson},
	{Family: fit.Quantile, Parameter: 0.7}, {Family: fit.Huber, Parameter: 0.5}, {Family: fit.Hinge},
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 5)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// generate returns correlated columns of unequal scale, with the given fraction of
// nonzeros, and a target for the loss that depends on the first three.
func generate(rng *rand.Rand, loss fit.Loss, n, p int, density float64) (*mat.Dense, []float64) {
	x, y := mat.NewDense(n, p, nil), make([]float64, n)
	for i := range y {
		common, signal := rng.NormFloat64(), rng.NormFloat64()
		for j := range p {
			if v := common/2 + rng.NormFloat64(); rng.Float64() < density {
				x.Set(i, j, (v+0.5)*float64(1+j%3))
				signal += v * float64(max(0, 3-j)) / 2
			}
		}
		switch y[i] = signal; loss.Family {
		case fit.Logistic, fit.Hinge:
			y[i] = min(max(math.Ceil(signal), 0), 1)
		case fit.Multinomial:
			y[i] = min(max(math.Round(signal/1.5)+1, 0), 2)
		case fit.Poisson:
			y[i] = math.Floor(math.Exp(signal / 3))
		}
	}
	return x, y
}

// pointLoss is the loss of one row, written from its definition.
func pointLoss(loss fit.Loss, y float64, f []float64) float64 {
	switch e := y - f[0]; loss.Family {
	case fit.Logistic:
		return floats.LogSumExp([]float64{0, f[0]}) - y*f[0]
	case fit.Multinomial:
		return floats.LogSumExp(f) - f[int(y)]
	case fit.Poisson:
		return math.Exp(f[0]) - y*f[0]
	case fit.Quantile:
		return max(loss.Parameter*e, (loss.Parameter-1)*e)
	case fit.Hinge:
		return max(0, 1-(2*y-1)*f[0])
	case fit.Huber:
		if math.Abs(e) > loss.Parameter {
			return loss.Parameter * (math.Abs(e) - loss.Parameter/2)
		}
		fallthrough
	default:
		return e * e / 2
	}
}

func meanLoss(loss fit.Loss, data fit.Data, r *fit.Result) float64 {
	var f mat.Dense
	f.Mul(data.X, mat.DenseCopyOf(r.Coefficients))
	values := make([]float64, len(data.Y))
	for i, y := range data.Y {
		floats.Add(f.RawRowView(i), r.Intercepts)
		values[i] = pointLoss(loss, y, f.RawRowView(i))
	}
	return stat.Mean(values, data.Weights)
}

// scales returns what multiplies each coefficient in the penalty.
func scales(data fit.Data, o fit.Options) []float64 {
	_, p := data.X.Dims()
	s := make([]float64, p)
	for j := range s {
		s[j] = 1
		if !o.Raw {
			s[j] = stat.PopStdDev(mat.Col(nil, j, data.X), data.Weights)
		}
	}
	return s
}

func factor(o fit.Options, j int) float64 {
	if o.Factors == nil {
		return 1
	}
	return o.Factors[j]
}

// objective is that of a result, written from its definition.
func objective(data fit.Data, o fit.Options, r *fit.Result) float64 {
	sum, s := 0.0, scales(data, o)
	for class := range r.Intercepts {
		groups := map[int][]float64{}
		for j := range s {
			group := -1 - j
			if o.Groups != nil && o.Groups[j] >= 0 {
				group = o.Groups[j]
			}
			b := s[j] * r.Coefficients.At(j, class)
			groups[group], sum = append(groups[group], factor(o, j)*b), sum+factor(o, j)*o.Ridge*b*b/2
		}
		for _, b := range groups {
			sum += (1 - o.Ridge) * math.Sqrt(float64(len(b))) * floats.Norm(b, 2)
		}
	}
	return meanLoss(o.Loss, data, r) + r.Lambda*sum
}

func near(t *testing.T, what string, got, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-expected) <= tolerance*max(math.Abs(expected), 1e-3)) {
		t.Fatalf("%s is %.12g; expected %.12g", what, got, expected)
	}
}

// variation draws a penalty, weights, limits and a storage for the data.
func variation(rng *rand.Rand, x *mat.Dense, y []float64, loss fit.Loss, groups bool) (fit.Data, fit.Options) {
	n, p := x.Dims()
	draw := func(count int, choices ...float64) []float64 {
		v := make([]float64, count)
		for k := range v {
			v[k] = choices[rng.IntN(len(choices))]
		}
		return v
	}
	data, o := fit.Data{X: x, Y: y}, fit.Options{Loss: loss, Ridge: draw(1, 0, 0, 0.3, 1)[0], Raw: rng.IntN(3) == 0}
	if rng.IntN(2) == 0 {
		data.X = must(sparse.From(x))
	}
	if rng.IntN(2) == 0 {
		data.Weights = draw(n, 1, 1, 0.3, 2, 0)
	}
	if rng.IntN(2) == 0 {
		o.Factors = draw(p, 1, 2, 0.5)
		o.Factors[p-1] = 0
	}
	if rng.IntN(3) == 0 {
		o.Lower, o.Upper = draw(p, 0, -0.1, math.Inf(-1), math.Inf(-1)), draw(p, 0.3, math.Inf(1))
		o.Lower[1] = 0.05
	}
	if rng.IntN(3) == 0 {
		o.A = mat.NewDense(2, p, append(draw(p, 1), append([]float64{1, -1}, make([]float64, p-2)...)...))
		o.RowLower, o.RowUpper = []float64{0.2, math.Inf(-1)}, []float64{0.2, 0.1}
	}
	if groups {
		for j := range p {
			o.Groups = append(o.Groups, []int{j % 2, 2 + j/4}[min(j/4, 1)])
		}
		o.Factors, o.Groups[p-1] = nil, -1
	}
	return data, o
}
