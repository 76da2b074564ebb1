package cone

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Errors are relative to the given point's norm.
const tolerance = 5e-14

func semidefinite(n int) Cone { return Cone{Kind: Semidefinite, Size: n * (n + 1) / 2} }

func everyKind() []Cone {
	cones := []Cone{{Kind: Exponential, Size: 3}, {Kind: DualExponential, Size: 3}, {Kind: SecondOrder, Size: 1}}
	for _, size := range []int{2, 3, 20} {
		cones = append(cones, Cone{Kind: SecondOrder, Size: size}, Cone{Kind: Rotated, Size: size})
	}
	for _, alpha := range []float64{1e-6, 0.01, 0.3, 0.5, 0.9, 0.999} {
		cones = append(cones, Cone{Kind: Power, Size: 3, Alpha: alpha}, Cone{Kind: DualPower, Size: 3, Alpha: alpha})
	}
	for _, n := range []int{1, 2, 3, 4, 7, 18, 40} {
		cones = append(cones, semidefinite(n))
	}
	return cones
}

func minEigenvalue(n int, s []float64) float64 {
	a := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i {
			a.SetSym(i, j, s[i*(i+1)/2+j]/math.Sqrt2)
		}
		a.SetSym(i, i, s[i*(i+1)/2+i])
	}
	var e mat.EigenSym
	if !e.Factorize(a, false) {
		return math.NaN()
	}
	return e.Values(nil)[0]
}

// contains tests the definition of the cone, after moving s inward by about slack.
func contains(c Cone, s []float64, slack float64) bool {
	switch a := c.Alpha; c.Kind {
	case SecondOrder:
		return s[0]+slack >= floats.Norm(s[1:], 2)
	case Rotated:
		return s[0]+slack >= 0 && math.Sqrt(2*(s[0]+slack)*(s[1]+slack)) >= floats.Norm(s[2:], 2)
	case Exponential:
		return s[2]-slack <= (s[1]+slack/50)*math.Log((s[0]+slack)/(s[1]+slack/50)) && s[0]+slack > 0
	case DualExponential:
		return contains(Cone{Kind: Exponential}, []float64{math.E * s[0], -s[2], -s[1]}, 10*slack)
	case Power:
		return math.Pow(s[0]+slack, a)*math.Pow(s[1]+slack, 1-a)+slack >= math.Abs(s[2])
	case DualPower:
		return math.Pow((s[0]+slack)/a, a)*math.Pow((s[1]+slack)/(1-a), 1-a)+slack >= math.Abs(s[2])
	}
	return minEigenvalue(c.Order(), s) >= -slack
}

// draw returns entries whose sizes span the given decades around 1. Some are zero.
func draw(r *rand.Rand, size int, decades float64) []float64 {
	v := make([]float64, size)
	for i := range v {
		if r.IntN(16) > 0 {
			v[i] = r.NormFloat64() * math.Pow(10, decades*(r.Float64()-0.5))
		}
	}
	return v
}

func nearest(t *testing.T, p *Projector, c Cone, v []float64) []float64 {
	t.Helper()
	v = slices.Clone(v)
	if err := p.Project(t.Context(), []Cone{c}, v); err != nil {
		t.Fatal(err)
	}
	return v
}

// checkMoreau tests what defines the projection s of v: s is in the cone, s − v is
// in its dual, and the two are orthogonal. It returns both.
func checkMoreau(t *testing.T, p *Projector, c Cone, v []float64) (s, dual []float64) {
	t.Helper()
	s, norm := nearest(t, p, c, v), max(floats.Norm(v, 2), 1e-100)
	dual = floats.SubTo(make([]float64, len(v)), s, v)
	inCone, inDual, product := contains(c, s, tolerance*norm), contains(c.Dual(), dual, tolerance*norm), floats.Dot(s,
		dual)/norm/norm
	if !inCone || !inDual || !(math.Abs(product) <= tolerance) {
		t.Fatalf("%v gave %v: in the cone %t, the rest in the dual %t, their product %g", v, s, inCone, inDual, product)
	}
	return s, dual
}

func TestProjectionsObeyMoreauAtAllScalesAndOnTheBoundary(t *testing.T) {
	for _, c := range everyKind() {
		t.Run(fmt.Sprint(c.Kind, c.Size, c.Alpha), func(t *testing.T) {
			var p Projector
			r := rand.New(rand.NewPCG(1, 2))
			for trial := range 15_000 / c.Size {
				s, dual := checkMoreau(t, &p, c, draw(r, c.Size, []float64{0, 4, 24}[trial%3]))
				// s and −dual lie on the boundaries, and every as − b·dual has the projection as.
				for _, weights := range [][2]float64{{1, 0}, {0, 1}, {1, math.Pow(10, -17*r.Float64())}, {math.Pow(10, -17*r.Float64()), 1}} {
					v := floats.ScaleTo(make([]float64, c.Size), weights[0], s)
					floats.AddScaled(v, -weights[1], dual)
					got, _ := checkMoreau(t, &p, c, v)
					floats.AddScaled(got, -weights[0], s)
					if errorNorm := floats.Norm(got, 2); errorNorm > tolerance*(floats.Norm(s, 2)+floats.Norm(dual, 2)) {
						t.Fatalf("the projection of %v has error %g", v, errorNorm)
					}
				}
			}
		})
	}
}

func TestProjectionsScaleToTheEndsOfTheRange(t *testing.T) {
	var p Projector
	r := rand.New(rand.NewPCG(3, 4))
	for _, c := range everyKind() {
		for _, scale := range []float64{1e-300, 1e-59, 1e59, 1e300} {
			v := draw(r, c.Size, 2)
			want, norm := nearest(t, &p, c, v), floats.Norm(v, 2)
			floats.Scale(scale, v)
			got := nearest(t, &p, c, v)
			floats.Scale(1/scale, got)
			if !(floats.Distance(got, want, 2) <= tolerance*norm) {
				t.Errorf("%v at scale %g: got %v, want %v", c, scale, got, want)
			}
		}
	}
}

func TestDefiniteMatricesAreKeptOrClearedExactly(t *testing.T) {
	var p Projector
	const n = 30
	c, v := semidefinite(n), draw(rand.New(rand.NewPCG(5, 6)), semidefinite(n).Size, 0)
	for i := range n {
		v[i*(i+1)/2+i] += n
	}
	if !slices.Equal(nearest(t, &p, c, v), v) {
		t.Error("a positive definite matrix changed")
	}
	floats.Scale(-1, v)
	if floats.Norm(nearest(t, &p, c, v), 2) != 0 {
		t.Error("a negative definite matrix did not become zero")
	}
}

// inSequence places the cones one after another, with an entry between them.
func inSequence(cones []Cone) (size int) {
	for k := range cones {
		cones[k].First = size + 1
		size += cones[k].Size + 1
	}
	return size
}

func TestManyConesGetTheSameBitsAtAnyThreadCount(t *testing.T) {
	cones := append(slices.Repeat(everyKind(), 20), semidefinite(260))
	v := draw(rand.New(rand.NewPCG(7, 8)), inSequence(cones), 2)
	want := slices.Clone(v)
	for _, c := range cones {
		alone := c
		alone.First = 0
		copy(c.Of(want), nearest(t, &Projector{Threads: 1}, alone, c.Of(v)))
	}
	for _, threads := range []int{1, 2, 7} {
		got, p := slices.Clone(v), Projector{Threads: threads}
		if err := p.Project(t.Context(), cones, got); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d threads changed the bits (%v)", threads, err)
		}
	}
}

func TestProjectorAllocatesOnlyInItsFirstCall(t *testing.T) {
	cones := everyKind()
	hard := draw(rand.New(rand.NewPCG(9, 10)), inSequence(cones), 0)
	ctx, count := t.Context(), math.Inf(1)
	for range 3 { // the runtime's own rare allocations count too
		p, v := &Projector{Threads: 1}, make([]float64, len(hard))
		count = min(count, testing.AllocsPerRun(1, func() {
			if err := p.Project(ctx, cones, v); err != nil {
				t.Error(err)
			}
			copy(v, hard)
		}))
	}
	if count != 0 {
		t.Errorf("%g allocations", count)
	}
}

func TestProjectorReportsBadEntriesAndCancellation(t *testing.T) {
	var p Projector
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range everyKind() {
		v := make([]float64, c.Size)
		if err := p.Project(cancelled, []Cone{c}, v); !errors.Is(err, context.Canceled) {
			t.Errorf("%v: a cancelled call gave %v", c, err)
		}
		for _, v[c.Size-1] = range []float64{math.NaN(), math.Inf(-1)} {
			if err := p.Project(t.Context(), []Cone{c}, v); !errors.Is(err, ErrNotFinite) {
				t.Errorf("%v: %v gave %v", c, v, err)
			}
		}
	}
}

func benchmark(b *testing.B, cones []Cone, change func(v []float64)) {
	v := make([]float64, inSequence(cones))
	r, p := rand.New(rand.NewPCG(1, 2)), Projector{Threads: 1}
	for i := range v {
		v[i] = r.NormFloat64()
	}
	change(v)
	s := slices.Clone(v)
	project := func() {
		copy(s, v)
		if err := p.Project(b.Context(), cones, s); err != nil {
			b.Fatal(err)
		}
	}
	project() // the first call allocates
	for b.Loop() {
		project()
	}
}

func BenchmarkThousandSmallCones(b *testing.B) {
	for _, c := range []Cone{{Kind: SecondOrder, Size: 3}, {Kind: Rotated, Size: 3}, {Kind: Exponential, Size: 3}, {Kind: Power, Size: 3, Alpha: 0.3}, semidefinite(3), semidefinite(5), semidefinite(10)} {
		b.Run(fmt.Sprint(c.Kind, "/", c.Size), func(b *testing.B) { benchmark(b, slices.Repeat([]Cone{c}, 1000), func([]float64) {}) })
	}
}

// The entries have variance 1, so the spectrum fills ±√(2n). The shifts leave half of
// it positive, or about a twentieth.
func BenchmarkSemidefinite(b *testing.B) {
	for _, n := range []int{50, 200, 1000} {
		for k, name := range []string{"half", "few"} {
			b.Run(fmt.Sprint(n, "/", name), func(b *testing.B) {
				benchmark(b, []Cone{semidefinite(n)}, func(v []float64) {
					for i := range n {
						v[1+i*(i+1)/2+i] -= 0.8 * float64(k) * math.Sqrt(float64(2*n))
					}
				})
			})
		}
	}
}
