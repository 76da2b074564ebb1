// Package problemtest generates problems with planted solutions and certificates, and checks optimality without
// the solver's residuals. Only tests may import it.
package problemtest

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/sparse"
)

// Options describes a problem for [Generate].
type Options struct {
	// RowCount excludes the rows of Cones, which follow the others. Generate sets each cone's First.
	VariableCount, RowCount int
	Cones                   []cone.Cone
	// ZeroFraction is the probability that an entry of A is zero.
	ZeroFraction float64
	// IsLinear makes P zero instead of positive definite. IsSoft gives every second linear row a compliance.
	IsLinear, IsSoft bool
}

// New returns the problem with the given P and A, q = 0, infinite bounds and sizes of 1.
func New(hessian, rows mat.Matrix) *form.Problem {
	m, n := rows.Dims()
	p := form.New(n, m)
	p.P, p.A = convertToSparse(hessian), convertToSparse(rows)
	p.At = p.A.Transpose()
	for i := range p.Size {
		p.Lower[i], p.Upper[i], p.Size[i] = math.Inf(-1), math.Inf(1), 1
	}
	p.ObjectiveSize = 1
	p.SetUnits()
	return p
}

func convertToSparse(a mat.Matrix) *sparse.Matrix {
	converted, err := sparse.From(a)
	if err != nil {
		panic(err)
	}
	return converted
}

// SampleVector returns entries with magnitudes in [0.5, 2). They are multiples of 1/64, so that short sums of
// their products are exact.
func SampleVector(rng *rand.Rand, length int) []float64 {
	vector := make([]float64, length)
	for i := range vector {
		vector[i] = float64((32+rng.IntN(96))*(2*rng.IntN(2)-1)) / 64
	}
	return vector
}

// AddNoise returns a copy of vector in which each entry has a relative error of at most level.
func AddNoise(rng *rand.Rand, vector []float64, level float64) []float64 {
	noisy := slices.Clone(vector)
	for i := range noisy {
		noisy[i] *= 1 + level*(2*rng.Float64()-1)
	}
	return noisy
}

// Generate returns a problem and a strictly complementary optimum. Fewer than VariableCount linear constraints
// are active, so with a dense A and no cones the multipliers are unique.
func Generate(rng *rand.Rand, options Options) (*form.Problem, form.Point) {
	n, m := options.VariableCount, options.RowCount
	cones := slices.Clone(options.Cones)
	for k := range cones {
		cones[k].First = n + m
		m += cones[k].Size
	}
	entries := SampleVector(rng, m*n)
	for k := range entries {
		if rng.Float64() < options.ZeroFraction {
			entries[k] = 0
		}
	}
	hessian := mat.NewDense(n, n, nil)
	if !options.IsLinear {
		factor := mat.NewDense(2*n, n, SampleVector(rng, 2*n*n))
		hessian.Mul(factor.T(), factor)
		hessian.Scale(0.125, hessian)
	}
	p := New(hessian, mat.NewDense(m, n, entries))
	p.Cones, p.Constant = cones, 3
	for i := 0; options.IsSoft && i < options.RowCount; i += 2 {
		p.Compliance[n+i] = 0.25
	}
	optimum := form.Point{X: SampleVector(rng, n), Y: SampleVector(rng, n+m)}
	plantBounds(rng, p, optimum, n+options.RowCount)
	plantCones(p, optimum)
	PlantCosts(p, optimum)
	return p, optimum
}

// plantBounds sets the bounds of the first linearCount constraints, and zeroes the inactive ones' multipliers.
func plantBounds(rng *rand.Rand, p *form.Problem, optimum form.Point, linearCount int) {
	activity := ComputeActivity(p, optimum)
	for rank, i := range rng.Perm(linearCount) {
		if rank >= 2*p.N/3 {
			activity[i] += p.Compliance[i] * optimum.Y[i]
			optimum.Y[i] = 0
		}
		distances := [...]float64{0.5, 1.5, math.Inf(1)}
		p.Lower[i] = activity[i] - distances[rng.IntN(len(distances))]
		p.Upper[i] = activity[i] + distances[rng.IntN(len(distances))]
		switch y := optimum.Y[i]; {
		case y != 0 && rng.IntN(4) == 0:
			p.Lower[i], p.Upper[i] = activity[i], activity[i]
		case y > 0:
			p.Upper[i] = activity[i]
		case y < 0:
			p.Lower[i] = activity[i]
		}
	}
}

// plantCones splits each cone's entries of optimum.Y into a slack and a multiplier, by Moreau's decomposition.
func plantCones(p *form.Problem, optimum form.Point) {
	activity, slack := ComputeActivity(p, optimum), projectOntoCones(p, optimum.Y)
	for _, c := range p.Cones {
		floats.Sub(c.Of(optimum.Y), c.Of(slack))
		floats.SubTo(c.Of(p.Lower), c.Of(activity), c.Of(slack))
		copy(c.Of(p.Upper), c.Of(p.Lower))
	}
}

// PlantCosts sets p.Q so that the gradient of the Lagrangian is zero at optimum.
func PlantCosts(p *form.Problem, optimum form.Point) {
	floats.Sub(p.Q, ComputeStationarity(p, optimum))
}

// GenerateInfeasible returns a problem with free variables and a Farkas vector, by constraint. The vector's support
// is the first n − 1 rows, whose only linear dependency it is.
func GenerateInfeasible(rng *rand.Rand, n int) (*form.Problem, []float64) {
	m, last := n+2, n-2
	rows, y := mat.NewDense(m, n, SampleVector(rng, m*n)), make([]float64, m)
	copy(y, SampleVector(rng, last))
	for j := range n {
		rows.Set(last, j, -floats.Dot(y, mat.Col(nil, j, rows)))
	}
	y[last] = 1
	p := New(mat.NewDense(n, n, nil), rows)
	bounds := SampleVector(rng, m)
	bounds[last] -= floats.Dot(y, bounds) + 1 // yᵀbounds = −1
	for i, bound := range bounds {
		if y[i] < 0 {
			p.Lower[n+i] = bound
		} else {
			p.Upper[n+i] = bound
		}
	}
	return p, append(make([]float64, n), y...)
}

// GenerateUnbounded returns a problem with n equality rows of rank n − 1, and a ray that spans their null space
// and that of P.
func GenerateUnbounded(rng *rand.Rand, n int) (*form.Problem, []float64) {
	ray := SampleVector(rng, n)
	ray[n-1] = 1
	sampleOrthogonalRows := func() *mat.Dense {
		rows := mat.NewDense(n, n, SampleVector(rng, n*n))
		for i := range n {
			row := rows.RawRowView(i)
			row[n-1] -= floats.Dot(row, ray)
		}
		return rows
	}
	var hessian mat.Dense
	factor := sampleOrthogonalRows()
	hessian.Mul(factor.T(), factor)
	p := New(&hessian, sampleOrthogonalRows())
	clear(p.Lower[n:])
	clear(p.Upper[n:])
	floats.ScaleTo(p.Q, -1, ray)
	return p, ray
}

// Rescale returns p with constraint i multiplied by factor[i] and the objective by objectiveFactor, all within
// 10^±decades. A variable has the factor of its bounds, and the rows of a cone share one.
func Rescale(rng *rand.Rand, p *form.Problem, decades float64) (
	rescaled *form.Problem, factor []float64, objectiveFactor float64,
) {
	sampleFactor := func() float64 { return math.Pow(10, decades*(2*rng.Float64()-1)) }
	factor, objectiveFactor = make([]float64, p.N+p.M), sampleFactor()
	for i := range factor {
		factor[i] = sampleFactor()
	}
	for _, c := range p.Cones {
		copy(c.Of(factor), slices.Repeat([]float64{factor[c.First]}, c.Size))
	}
	var hessian, rows mat.Dense
	hessian.Apply(func(i, j int, v float64) float64 { return v * objectiveFactor / (factor[i] * factor[j]) }, p.P)
	rows.Apply(func(i, j int, v float64) float64 { return v * factor[p.N+i] / factor[j] }, p.A)
	rescaled = New(&hessian, &rows)
	for i, f := range factor {
		rescaled.Lower[i], rescaled.Upper[i], rescaled.Size[i] = f*p.Lower[i], f*p.Upper[i], f*p.Size[i]
		rescaled.Compliance[i] = p.Compliance[i] * f * f / objectiveFactor
	}
	for j, q := range p.Q {
		rescaled.Q[j] = q * objectiveFactor / factor[j]
	}
	rescaled.Cones = p.Cones
	rescaled.Constant, rescaled.ObjectiveSize = objectiveFactor*p.Constant, objectiveFactor*p.ObjectiveSize
	rescaled.SetUnits()
	return rescaled, factor, objectiveFactor
}
