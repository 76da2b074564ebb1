package format_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/format"
	"github.com/admm/admm/format/internal/modeltest"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

func written(model *qp.Model, extension string) (text string, notes []string, err error) {
	write, err := format.WriterFor("f" + extension)
	if err != nil {
		return "", nil, err
	}
	var content bytes.Buffer
	notes, err = write(&content, model)
	return content.String(), notes, err
}

func parsed(t *testing.T, text, extension string) *qp.Model {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f"+extension)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	model, _, err := format.ReadFile(t.Context(), path)
	if err != nil {
		t.Fatalf("%v in\n%.2000s", err, text)
	}
	return model
}

// through writes the model in each format in turn and reads it back. It returns all the writers' notes.
func through(t *testing.T, model *qp.Model, extensions ...string) (_ *qp.Model, notes string) {
	t.Helper()
	for _, extension := range extensions {
		text, more, err := written(model, extension)
		if err != nil {
			t.Fatal(err)
		}
		model, notes = parsed(t, text, extension), notes+strings.Join(more, "\n")
	}
	return model, notes
}

// numbers prints every number of a model in full, without its names and its stored zeros.
func numbers(m *qp.Model) string {
	var text strings.Builder
	for _, list := range [][]float64{{m.Constant}, m.Q, m.Lower, m.Upper, m.RowLower, m.RowUpper} {
		for _, v := range list {
			fmt.Fprint(&text, v+0, " ")
		}
		fmt.Fprintln(&text)
	}
	for _, a := range []mat.Matrix{m.A, m.P} {
		a.(*sparse.Matrix).DoNonZero(func(i, j int, v float64) { fmt.Fprint(&text, i, j, v, "; ") })
		fmt.Fprintln(&text)
	}
	return fmt.Sprint(&text, m.Maximize, m.Cones)
}

func wantSame(t *testing.T, got, want *qp.Model) {
	t.Helper()
	if g, w := numbers(got), numbers(want); g != w {
		t.Fatalf("got\n%.2000s\nwant\n%.2000s", g, w)
	}
}

func built(t *testing.T, b *qp.Builder) *qp.Model {
	t.Helper()
	model, err := b.Model()
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// randomEdgeCase returns a number of either sign with full precision, between 1e-24 and 2e15 in magnitude.
func randomEdgeCase(r *rand.Rand) float64 {
	return math.Copysign(1+r.Float64(), r.NormFloat64()) * math.Pow10(r.IntN(40)-24)
}

// randomProgram has every kind of bound, every kind of row but a range, and empty rows and columns.
func randomProgram(t *testing.T, r *rand.Rand) *qp.Model {
	var b qp.Builder
	var xs []qp.Variable
	inf := math.Inf(1)
	for j := range 1 + r.IntN(12) {
		v, w := randomEdgeCase(r), randomEdgeCase(r)
		bounds := [][2]float64{{0, inf}, {-inf, inf}, {v, inf}, {-inf, v}, {v, v}, {v, w}, {0, v}, {0, 0}, {-inf, 0}}[r.IntN(9)]
		xs = append(xs, b.Variable(fmt.Sprint("x", j)).Between(bounds[0], bounds[1]).Cost(float64(r.IntN(2))*randomEdgeCase(r)))
		b.Quadratic(float64(r.IntN(2))*randomEdgeCase(r), xs[j], xs[r.IntN(j+1)])
	}
	for i := range r.IntN(8) {
		v := randomEdgeCase(r)
		bounds := [][2]float64{{-inf, inf}, {v, inf}, {-inf, v}, {v, v}, {0, 0}}[r.IntN(5)]
		row := b.Row(fmt.Sprint("r", i)).Between(bounds[0], bounds[1])
		for _, j := range r.Perm(len(xs))[:r.IntN(len(xs)+1)] {
			row.Add(randomEdgeCase(r), xs[j])
		}
	}
	b.Constant(float64(r.IntN(2)) * randomEdgeCase(r))
	if r.IntN(2) == 0 {
		b.Maximize()
	}
	return built(t, &b)
}

func TestMPSAndLPKeepEveryBitAndName(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		model := randomProgram(t, r)
		back, notes := through(t, model, ".mps", ".lp")
		wantSame(t, back, model)
		if notes != "" || !slices.Equal(back.Variables, model.Variables) || !slices.Equal(back.Rows, model.Rows) {
			t.Fatalf("got %q and %q, with the notes %q", back.Variables, back.Rows, notes)
		}
	}
}

func TestARangeKeepsBothBoundsExactly(t *testing.T) {
	r, rows := rand.New(rand.NewPCG(3, 4)), map[int]int{}
	for range 300 {
		lower, upper := r.NormFloat64(), r.NormFloat64()
		back, notes := through(t, &qp.Model{A: mat.NewDense(1, 1, []float64{1}), RowLower: []float64{lower}, RowUpper: []float64{upper}}, ".mps")
		rows[len(back.Rows)]++
		if back.RowLower[0] != lower || back.RowUpper[len(back.Rows)-1] != upper ||
			(notes == "") != (len(back.Rows) == 1) {
			t.Fatalf("[%v %v] became %s, with the notes %q", lower, upper, modeltest.Describe(back), notes)
		}
	}
	if rows[1] == 0 || rows[2] == 0 {
		t.Errorf("the ranges were not both kept and split: %v", rows)
	}
}

func TestConesKeepEveryBit(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for trial := range 100 {
		var b qp.Builder
		x, y := b.Variable("x").Cost(randomEdgeCase(r)), b.Variable("y").Cost(randomEdgeCase(r))
		fill := func(row qp.Row) { row.Add(randomEdgeCase(r), x).Add(float64(r.IntN(2)), y).Plus(randomEdgeCase(r)) }
		b.Row("plain").Add(randomEdgeCase(r), x).AtLeast(randomEdgeCase(r))
		route := []string{".dat-s", ".cbf"}
		if trial%2 == 0 {
			route = route[1:]
			for _, kind := range []qp.ConeKind{qp.SecondOrder, qp.Power, qp.Rotated, qp.Exponential, qp.DualExponential, qp.DualPower} {
				c := b.Cone(string(kind), kind, 3)
				if kind == qp.Power || kind == qp.DualPower {
					c.Alpha(r.Float64() * math.Pow10(-r.IntN(10)))
				}
				fill(c.Entry(r.IntN(3)))
			}
			b.Row("after").Add(1, y).AtMost(randomEdgeCase(r))
			b.Constant(randomEdgeCase(r))
			b.Maximize()
		}
		for k := range 2 {
			order := 2 + r.IntN(4)
			c := b.Semidefinite(fmt.Sprint("S", k), order)
			for i := range order {
				fill(c.At(i, r.IntN(i+1)))
			}
		}
		model := built(t, &b)
		back, _ := through(t, model, route...)
		wantSame(t, back, model)
	}
}

func TestQuadraticRowsComeBackAsTyped(t *testing.T) {
	model := parsed(t, `min x + y + t + u
st
 disc: 3 z + [ 0.3 x^2 + 0.1 x * y + 7 y^2 + 1.5 x * z + 12.25 z^2 ] <= 50
 cap: x + [ - 2 y^2 ] >= -3
 cone: [ 2 x^2 + y^2 - 3 t^2 ] <= -1
 turned: [ x^2 - 5 t * u ] <= 0
end`, ".lp")
	back, _ := through(t, model, ".mps", ".lp")
	wantSame(t, back, model)
	if text, _, _ := written(back, ".lp"); !strings.Contains(text,
		" disc: 3 z + [ 0.3 x^2 + 0.1 x * y + 1.5 x * z + 7 y^2 + 12.25 z^2 ] <= 50\n") {
		t.Errorf("got\n%s", text)
	}
}

func TestRestatedModelsKeepTheirOptimum(t *testing.T) {
	// The least of x + y over the unit disc about (1, 2) is 3 − √2, and 2uv ≥ 9 makes u + v at least 3√2.
	var b qp.Builder
	x, y, u, v := b.Variable("x").Cost(1), b.Variable("y").Cost(1), b.Variable("u").Cost(1), b.Variable("v").Cost(1)
	disc, turned := b.Cone("disc", qp.SecondOrder, 3), b.Cone("turned", qp.Rotated, 3)
	disc.Entry(0).Plus(1)
	disc.Entry(1).Add(1, x).Plus(-1)
	disc.Entry(2).Add(1, y).Plus(-2)
	turned.Entry(0).Add(1, u)
	turned.Entry(1).Add(1, v)
	turned.Entry(2).Plus(3)
	linear := parsed(t, `min - a + b - 2 c + d - e
st
 range: 1 <= a - b <= 2.5
 tie: c + d = 1
 idle: a + c >= -inf
bounds
 -3 <= d <= 5
 -inf <= e <= 0
 c free
end`, ".lp")
	for _, c := range []struct {
		model      *qp.Model
		optimum    float64
		extensions []string
	}{{built(t, &b), 3 + 2*math.Sqrt2, []string{".mps", ".lp"}}, {linear, -13.5, []string{".lp", ".cbf", ".dat-s"}}} {
		for _, extension := range c.extensions {
			back, notes := through(t, c.model, extension)
			if r, err := qp.Solve(t.Context(), back, qp.Options{Tolerance: 1e-8}); err != nil ||
				math.Abs(r.Objective-c.optimum) > 1e-6 || notes == "" {
				t.Errorf("%s gives %+v, %v and the notes %q; want %v", extension, r, err, notes, c.optimum)
			}
		}
	}
}

func TestEdgeCaseNamesStayDistinct(t *testing.T) {
	names := []string{"a b", "a_b", "a\tb", "a_b", "1st", ".5", "end", "Bounds", "free", "inf", "nan", "x[1,2]", "x(1,2)", "p-q", "a:b", `c\d`, "*", "$", "e",
		"NAME", "RHS", "OBJ", "obj", "BND", "'MARKER'", "MARKER", "größe", "\xff", "new\nENDATA", "\x1b[2J", strings.Repeat("é", 200), strings.Repeat("é", 201), ""}
	n := len(names)
	steps := make([]float64, n)
	for j := range steps {
		steps[j] = float64(j + 1)
	}
	model := &qp.Model{Name: "two\nlines", Variables: names, Rows: names, A: sparse.Diagonal(steps), P: sparse.Diagonal(steps), Q: steps,
		Lower: make([]float64, n), Upper: steps, RowLower: steps, RowUpper: steps}
	for _, extension := range []string{".mps", ".lp"} {
		back, notes := through(t, model, extension)
		wantSame(t, back, model)
		if !strings.Contains(notes, `variable "a b" and`) || back.Variables[0] == "a_b" || back.Variables[1] != "a_b" || !slices.Contains(back.Rows, "größe") {
			t.Errorf("%s gives %q, with the notes %q", extension, back.Variables, notes)
		}
	}
}

func TestWriterErrorsNameTheCause(t *testing.T) {
	one, three := mat.NewDense(1, 1, []float64{1}), mat.NewDense(3, 1, nil)
	cone := func(kind qp.ConeKind) *qp.Model { return &qp.Model{A: three, Cones: []qp.Cone{{Kind: kind, Size: 3}}} }
	for _, c := range []struct {
		model           *qp.Model
		extension, want string
	}{
		{cone(qp.Exponential), ".mps", "MPS has no exponential cones"},
		{cone(qp.Semidefinite), ".lp", "LP has no semidefinite cones"},
		{cone(qp.SecondOrder), ".sdpa", "SDPA has no second-order cones"},
		{cone(qp.Power), ".cbf", "α is 0"},
		{&qp.Model{P: one}, ".cbf", "no quadratic objective"},
		{&qp.Model{P: one}, ".dat-s", "no quadratic objective"},
		{&qp.Model{A: one, Maximize: true}, ".dat-s", "only minimizes"},
		{&qp.Model{A: one, Constant: 1}, ".dat-s", "no constant"},
		{&qp.Model{}, ".dat-s", "needs a variable"},
		{&qp.Model{A: one, RowCompliance: []float64{1}}, ".lp", `row "c0" is soft`},
		{&qp.Model{A: one, Q: []float64{1, 2}}, ".lp", "1 finite costs"},
		{&qp.Model{A: three, RowUpper: []float64{1}}, ".mps", "length 3"},
		{&qp.Model{Lower: []float64{math.NaN()}}, ".mps", "NaN"},
		{nil, ".mps", "nil"},
		{&qp.Model{}, ".txt", "no format"},
	} {
		if text, _, err := written(c.model, c.extension); text != "" || !errors.Is(err, admm.ErrInvalid) ||
			!strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v and %q, want %s", c.extension, err, text, c.want)
		}
	}
}

func TestPublishedModelsKeepEveryBit(t *testing.T) {
	for file, route := range map[string][]string{
		"netlib/boeing2.mps.gz":          {".mps"},
		"formats/QFORPLAN.qps.gz":        {".qps"},
		"formats/DPKLO1.qps.gz":          {".lp", ".mps"},
		"sdplib/arch0.dat-s.gz":          {".dat-s"},
		"sdplib/control1.dat-s.gz":       {".cbf", ".dat-s"},
		"cblib/HMCR-n20-m400.cbf.gz":     {".cbf"},
		"cblib/LogExpCR-n20-m400.cbf.gz": {".cbf"},
	} {
		model, _, err := format.ReadFile(t.Context(), "../../shared/data/"+file)
		if errors.Is(err, os.ErrNotExist) {
			t.Skip("the published models are not in ../shared/data")
		} else if err != nil {
			t.Fatal(err)
		}
		back, _ := through(t, model, route...)
		wantSame(t, back, model)
	}
}

func TestDeclaredConeWithAuxiliaryNamesIsNotRestoredAsQuadraticRow(t *testing.T) {
	var b qp.Builder
	name := qp.AuxiliaryName("limit", 0)
	x, bound := b.Variable("x"), b.Variable(name)
	b.Row("limit").Add(1, bound).AtMost(2)
	b.ConeOf(qp.SecondOrder, b.Row(name).Add(1, bound), b.Row("entry").Add(1, x))
	model, err := b.Model()
	if err != nil {
		t.Fatal(err)
	}
	if _, notes := through(t, model, ".lp"); !strings.Contains(notes, "each entry becomes a new variable") {
		t.Errorf("expected a note that the cone's entries were copied; got %q", notes)
	}
}
