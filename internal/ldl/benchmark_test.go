package ldl_test

import (
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/admm/admm/format/mps"
	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/sparse"
)

func must(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}

// readSystem returns K = [P + I, Aᵀ; A, −I] for a public problem, and the order of P.
func readSystem(b *testing.B, name string) (upper *sparse.Matrix, diagonal []float64, n int) {
	paths, err := filepath.Glob(filepath.Join("../../../shared/data/*", name+".?ps.gz"))
	must(b, err)
	if len(paths) == 0 {
		b.Skip("the public test problems are absent")
	}
	file, err := os.Open(paths[0])
	must(b, err)
	defer func() { must(b, file.Close()) }()
	text, err := gzip.NewReader(file)
	must(b, err)
	model, _, err := mps.Read(text, name)
	must(b, err)
	a, err := sparse.From(model.A)
	must(b, err)
	n, diagonal = a.Cols, slices.Concat(slices.Repeat([]float64{1}, a.Cols), slices.Repeat([]float64{-1}, a.Rows))
	var k sparse.Builder
	a.DoNonZero(func(i, j int, v float64) { k.Add(j, n+i, v) })
	if model.P != nil {
		p, err := sparse.From(model.P)
		must(b, err)
		p.DoNonZero(func(i, j int, v float64) {
			if i < j {
				k.Add(i, j, v)
			} else if i == j {
				diagonal[i] += v
			}
		})
	}
	upper, err = k.Matrix(len(diagonal), len(diagonal))
	must(b, err)
	return upper, diagonal, n
}

func BenchmarkPublicProblems(b *testing.B) {
	for _, name := range []string{"QSCFXM3", "pilot87", "BOYD1", "LISWET1", "CONT-201", "CVXQP1_L"} {
		b.Run(name, func(b *testing.B) {
			upper, diagonal, n := readSystem(b, name)
			b.Run("tuned", func(b *testing.B) { benchmarkSteps(b, upper, diagonal, ldl.Options{Leading: n}) })
			b.Run("scalar", func(b *testing.B) { benchmarkSteps(b, upper, diagonal, ldl.Options{Leading: n, Scalar: true}) })
		})
	}
}

func benchmarkSteps(b *testing.B, upper *sparse.Matrix, diagonal []float64, opts ldl.Options) {
	var f *ldl.Factor
	ctx, x := b.Context(), make([]float64, len(diagonal))
	run := func(name string, step func() error) {
		must(b, step())
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(b, step())
			}
		})
	}
	run("analyze", func() (err error) { f, err = ldl.Analyze(ctx, upper, opts); return err })
	run("factor", func() error { _, err := f.Factor(ctx, diagonal); return err })
	run("solve", func() error { f.Solve(x, diagonal); return nil })
}
