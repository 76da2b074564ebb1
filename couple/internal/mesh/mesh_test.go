package mesh

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/sparse"
)

var methods = []string{"nearest", "linear", "radial"}

// shape places points by up to three parameters in [0, 1].
type shape func(u, v, w float64) []float64

var shapes = map[string]shape{
	"line":        func(u, _, _ float64) []float64 { return []float64{u} },
	"tilted line": func(u, _, _ float64) []float64 { return []float64{1 + u, 2 * u, 3 - u} },
	"arc":         func(u, _, _ float64) []float64 { return []float64{math.Cos(5 * u), math.Sin(5 * u)} },
	"square":      func(u, v, _ float64) []float64 { return []float64{u, v} },
	"plane":       func(u, v, _ float64) []float64 { return []float64{u, v, u - 2*v} },
	"cylinder":    func(u, v, _ float64) []float64 { return []float64{math.Cos(2 * u), math.Sin(2 * u), v} },
	"cube":        func(u, v, w float64) []float64 { return []float64{u, v, w} },
}

func (s shape) sample(n int, margin float64, rng *rand.Rand) (points [][]float64) {
	draw := func() float64 { return margin + (1-2*margin)*rng.Float64() }
	for range n {
		points = append(points, s(draw(), draw(), draw()))
	}
	return points
}

func interpolate(t testing.TB, from, to [][]float64, method string) (rows *sparse.Matrix) {
	t.Helper()
	m, err := Interpolate(from, to, method)
	if err == nil {
		err = m.Validate()
	}
	if err != nil {
		t.Fatal(err)
	}
	rows = m.Transpose()
	for i := range to {
		if _, w := rows.Column(i); math.Abs(floats.Sum(w)-1) > 1e-9 || floats.Norm(w, 1) > maxGain {
			t.Fatalf("%s: row %d has the weights %v", method, i, w)
		}
	}
	return rows
}

func largestError(rows *sparse.Matrix, from, to [][]float64, f func([]float64) float64) (largest float64) {
	values, mapped := make([]float64, len(from)), make([]float64, len(to))
	for i, p := range from {
		values[i] = f(p)
	}
	rows.MulTransposed(mapped, values)
	for i, p := range to {
		largest = max(largest, math.Abs(mapped[i]-f(p)))
	}
	return largest
}

func linearFunction(p []float64) float64 { return 1 + floats.Dot(p, []float64{2, -3, 5}[:len(p)]) }
func wave(p []float64) float64           { return math.Sin(linearFunction(p) / 3) }

func TestNearestIsThatOfAFullSearch(t *testing.T) {
	for name, s := range shapes {
		rng := rand.New(rand.NewPCG(1, 2))
		from, to := s.sample(500, 0, rng), s.sample(200, -0.2, rng)
		rows := interpolate(t, from, to, "nearest")
		for i, p := range to {
			got := floats.Distance(p, from[rows.Index[i]], 2)
			if slices.ContainsFunc(from, func(q []float64) bool { return floats.Distance(p, q, 2) < got-1e-14 }) {
				t.Fatalf("%s: point %d has a nearer site than %d", name, i, rows.Index[i])
			}
		}
	}
}

func TestLinearFunctionsAreExactAndSmoothOnesConverge(t *testing.T) {
	for name, s := range shapes {
		rng := rand.New(rand.NewPCG(3, 4))
		coarse, fine, to := s.sample(100, 0, rng), s.sample(3000, 0, rng), s.sample(300, 0.15, rng)
		var errors []float64
		for _, method := range methods {
			before, rows := interpolate(t, coarse, to, method), interpolate(t, fine, to, method)
			if maxError := max(largestError(before, coarse, to, linearFunction), largestError(rows, fine, to, linearFunction)); method != "nearest" && maxError > 1e-8 {
				t.Errorf("%s, %s: a linear function is off by %g", name, method, maxError)
			}
			was, is := largestError(before, coarse, to, wave), largestError(rows, fine, to, wave)
			if errors = append(errors, -is); is > was/2 {
				t.Errorf("%s, %s: the error goes from %g only to %g", name, method, was, is)
			}
		}
		if !slices.IsSorted(errors) {
			t.Errorf("%s: the methods' errors %v are out of order", name, errors)
		}
	}
}

func TestALineUsesItsTwoNeighbors(t *testing.T) {
	var from, to [][]float64
	for i := range 40 { // the gaps grow so that the nearest sites are all on one side
		x := math.Pow(1.6, float64(i))
		from, to = append(from, []float64{x, -x}), append(to, []float64{1.06 * x, -1.06 * x})
	}
	rows := interpolate(t, from, to[:39], "linear")
	for i := range 39 {
		if index, w := rows.Column(i); !slices.Equal(index, []int32{int32(i), int32(i + 1)}) || math.Abs(w[1]-0.1) > 1e-12 {
			t.Errorf("point %d has the weights %v on %v", i, w, index)
		}
	}
}

func TestGridsOfThinCellsAreExactUpToTheirEdges(t *testing.T) {
	centres := func(nx, ny, nz int) (points [][]float64) {
		for i := range nx * ny * nz {
			points = append(points, []float64{(float64(i%nx) + 0.5) / float64(nx), (float64(i/nx%ny) + 0.5) / float64(ny), (float64(i/nx/ny) + 0.5) / float64(nz)})
		}
		return points
	}
	for _, n := range []int{5, 400} {
		from, to := centres(n, 4, 3), centres(13, 11, 7)
		for _, method := range methods[1:] {
			if maxError := largestError(interpolate(t, from, to, method), from, to, linearFunction); maxError > 1e-9 {
				t.Errorf("%d cells, %s: off by %g", n, method, maxError)
			}
		}
	}
}

func TestDuplicatesFarPointsAndAnyUnitAreSafe(t *testing.T) {
	for _, unit := range []float64{1e-200, 1, 1e200} {
		from := [][]float64{{0, 0}, {0, 0}, {unit, 0}, {unit * (1 + 1e-15), 0}, {2 * unit, 0}, {2 * unit, 0}}
		to := [][]float64{{0, 0}, {unit / 2, 0}, {1.5 * unit, 9 * unit}, {1000 * unit, 0}}
		for _, method := range methods {
			got := make([]float64, len(to))
			interpolate(t, from[:2], to, method)
			interpolate(t, from, to, method).MulTransposed(got, []float64{0, 0, 1, 1, 2, 2})
			if method != "nearest" && !floats.EqualApprox(got, []float64{0, 0.5, 1.5, 2}, 1e-9) {
				t.Errorf("unit %g, %s: got %v", unit, method, got)
			}
		}
	}
}

func TestBadPointsAreNamed(t *testing.T) {
	good := [][]float64{{0, 0}, {1, 1}}
	for expected, bad := range map[string][][]float64{
		"no points":                     nil,
		"point 1 of the mesh of size 3": {{0, 0}, {1}, {2, 2}},
		"coordinate NaN":                {{0, math.NaN()}},
		"coordinate -Inf":               {{math.Inf(-1), 0}},
		"4 coordinates":                 {{1, 2, 3, 4}},
		"0 coordinates":                 {{}},
	} {
		for _, pair := range [][2][][]float64{{good, bad}, {bad, good}} {
			if _, err := Interpolate(pair[0], pair[1], ""); err == nil || !strings.Contains(err.Error(), expected) {
				t.Errorf("got %v; expected %q", err, expected)
			}
		}
	}
	if _, err := Interpolate(good, good, "cubic"); err == nil {
		t.Error("an unknown method is accepted")
	}
}

func BenchmarkInterpolate(b *testing.B) {
	for _, method := range methods {
		for _, n := range []int{1e4, 1e5, 1e6} {
			b.Run(fmt.Sprint(method, "/", n), func(b *testing.B) {
				rng := rand.New(rand.NewPCG(5, 6))
				from, to := shapes["square"].sample(n, 0, rng), shapes["square"].sample(n, 0, rng)
				for b.Loop() {
					if _, err := Interpolate(from, to, method); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
