package main

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
)

const (
	accuracy = 1e-8
	maxCalls = 1000
	// IQN-ILS drops a column that orthogonalization shrinks to this fraction of its norm.
	dependent = 1e-10
)

// Both Dirichlet-Neumann methods need a first relaxation. Each case reports its best.
var firstRelaxations = []float64{0.01, 0.1, 0.5}

// face is a plate seen from the interface: the heat into it is Su − g.
type face struct {
	s *mat.Dense
	g []float64
}

// condense finds S and g from Robin solves, which give u = (S + ρI)⁻¹(g + ρ·target).
func condense(t testing.TB, p *plate) face {
	rho := p.conductivity(0.5)
	step := func(target []float64) []float64 {
		u, _, err := p.prox(t.Context(), couple.Fields{field: target},
			couple.Fields{field: slices.Repeat([]float64{rho}, p.n)})
		if err != nil {
			t.Fatal(err)
		}
		return u[field]
	}
	base, s := step(make([]float64, p.n)), mat.NewDense(p.n, p.n, nil)
	for j := range p.n {
		target := make([]float64, p.n)
		target[j] = 1 / rho
		s.SetCol(j, floats.SubTo(target, step(target), base))
	}
	if err := s.Inverse(s); err != nil {
		t.Fatal(err)
	}
	g := times(s, base)
	for j := range p.n {
		s.Set(j, j, s.At(j, j)-rho)
	}
	return face{s, g}
}

func times(a mat.Matrix, x []float64) []float64 {
	var y mat.VecDense
	y.MulVec(a, mat.NewVecDense(len(x), x))
	return y.RawVector().Data
}

// sweep is one Dirichlet and one Neumann solve. The first plate is given the second's temperatures,
// and takes the contact resistance into its own solve, which is the better-conditioned way.
type sweep func(given []float64) (first, second []float64)

func dirichletNeumann(t testing.TB, first, second face, compliance float64) sweep {
	var through, neumann mat.Dense // (I + CS₁)⁻¹ and S₂⁻¹
	through.Scale(compliance, first.s)
	for i := range first.g {
		through.Set(i, i, through.At(i, i)+1)
	}
	if through.Inverse(&through) != nil || neumann.Inverse(second.s) != nil {
		t.Fatal("a plate is singular")
	}
	return func(given []float64) (u1, u2 []float64) {
		u1 = times(&through, floats.AddScaledTo(slices.Clone(given), given, compliance, first.g))
		load := floats.AddTo(slices.Clone(given), first.g, second.g)
		floats.Sub(load, times(first.s, u1))
		return u1, times(&neumann, load)
	}
}

// accelerator returns the next input from the last output, and from that less its input.
type accelerator func(output, residual []float64) []float64

// aitken relaxes by ω ← −ω·r₋ᵀ(r − r₋)/‖r − r₋‖², where r₋ is the residual before r.
func aitken(omega float64) accelerator {
	var last []float64
	return func(output, residual []float64) []float64 {
		if last != nil {
			change := floats.SubTo(slices.Clone(last), residual, last)
			omega *= -floats.Dot(last, change) / floats.Dot(change, change)
		}
		last = residual
		return floats.AddScaledTo(slices.Clone(output), output, omega-1, residual)
	}
}

// iqnILS goes to output + Wα, where α minimizes ‖Vα + r‖, and V and W hold all the
// differences of residuals and of outputs. V is orthogonalized newest first, and W follows.
func iqnILS(omega float64) accelerator {
	var outputs, residuals [][]float64
	return func(output, residual []float64) []float64 {
		outputs, residuals = append(outputs, output), append(residuals, residual)
		next := slices.Clone(output)
		if len(outputs) == 1 {
			floats.AddScaled(next, omega-1, residual)
		}
		var vs, ws [][]float64
		for k := len(outputs) - 1; k > 0; k-- {
			v, w := floats.SubTo(slices.Clone(output), residuals[k], residuals[k-1]), floats.SubTo(slices.Clone(output),
				outputs[k], outputs[k-1])
			initialNorm := floats.Norm(v, 2)
			for i := range 2 * len(vs) { // twice, for orthogonality to rounding
				along := floats.Dot(vs[i%len(vs)], v)
				floats.AddScaled(v, -along, vs[i%len(vs)])
				floats.AddScaled(w, -along, ws[i%len(vs)])
			}
			if length := floats.Norm(v, 2); length > dependent*initialNorm {
				vs, ws = append(vs, floats.ScaleTo(v, 1/length, v)), append(ws, floats.ScaleTo(w, 1/length, w))
				floats.AddScaled(next, -floats.Dot(v, residual), w)
			}
		}
		return next
	}
}

// callsOf returns the fewest calls after which both plates' interface temperatures are accurate.
func callsOf(method func(float64) accelerator, solve sweep, want []float64) float64 {
	best := math.Inf(1)
	for _, omega := range firstRelaxations {
		accelerate, given := method(omega), make([]float64, len(want)/2)
		for calls := 2.0; calls < min(best, maxCalls); calls += 2 {
			first, second := solve(given)
			if relativeError(slices.Concat(first, second), want) <= accuracy {
				best = calls
			}
			given = accelerate(second, floats.SubTo(given, second, given))
		}
	}
	return best
}

// BenchmarkCalls counts the calls until the interface temperatures are within 1e-8 of the
// monolithic ones. "stop" is where Run, which does not know that solution, ends.
func BenchmarkCalls(b *testing.B) {
	for _, ratio := range ratios {
		for _, resistance := range resistances {
			hot, cold := heater(60, 1), sink(60, ratio)
			uHot, uCold := monolithic(b, hot, cold, resistance)
			for _, order := range []string{"heater", "sink"} {
				b.Run(fmt.Sprintf("ratio=%g/resistance=%g/first=%s", ratio, resistance, order), func(b *testing.B) {
					compare(b, hot, cold, resistance, slices.Concat(uHot[:60], uCold[:60]))
				})
				hot, cold, uHot, uCold = cold, hot, uCold, uHot
			}
		}
	}
}

func compare(b *testing.B, first, second *plate, resistance float64, want []float64) {
	reached := math.Inf(1)
	onProgress := func(p admm.Progress) {
		if relativeError(slices.Concat(first.u[:first.n], second.u[:second.n]), want) <= accuracy {
			reached = min(reached, float64(2*p.Iteration))
		}
	}
	for b.Loop() {
		r, err := couple.Run(b.Context(), contact(first, second, resistance),
			couple.Options{Tolerance: accuracy, Progress: onProgress})
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(r.Calls), "stop")
	}
	solve := dirichletNeumann(b, condense(b, first), condense(b, second), resistance*float64(first.n))
	b.ReportMetric(reached, "admm")
	b.ReportMetric(callsOf(aitken, solve, want), "aitken")
	b.ReportMetric(callsOf(iqnILS, solve, want), "iqn-ils")
}
