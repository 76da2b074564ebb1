package sparse_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/sparse"
)

func TestBuilderRejectsBadEntries(t *testing.T) {
	for _, entry := range []struct {
		i, j int
		v    float64
	}{{-1, 0, 1}, {0, -1, 1}, {2, 0, 1}, {0, 2, 1}, {math.MaxInt, 0, 1}, {0, 0, math.NaN()}, {0, 0, math.Inf(-1)}} {
		var b sparse.Builder
		b.Add(entry.i, entry.j, entry.v)
		if _, err := b.Matrix(2, 2); err == nil {
			t.Errorf("accepted %v", entry)
		}
	}
	if _, err := new(sparse.Builder).Matrix(-1, 2); err == nil {
		t.Error("accepted a negative size")
	}
}

func TestFromConvertsGonumMatrices(t *testing.T) {
	dense := mat.NewDense(2, 3, []float64{1, 0, 2, 0, 3, 4})
	square := []float64{1, 2, 0, 2, 3, 4, 0, 4, 5}
	for _, a := range []mat.Matrix{
		dense, dense.T(), mat.NewSymDense(3, square), mat.NewTriDense(3, mat.Upper, square),
		mat.NewDiagDense(2, []float64{1, 2}), mat.NewVecDense(2, []float64{0, 1}),
		mat.NewSymBandDense(3, 1, []float64{1, 2, 3, 4, 5, 0}), mat.NewBandDense(2, 3, 0, 1, []float64{1, 2, 3, 4}),
		sparse.Diagonal([]float64{1, 2}).T(),
	} {
		if m, err := sparse.From(a); err != nil || !mat.Equal(m, a) {
			t.Errorf("%T became %+v: %v", a, m, err)
		}
	}
	if m, _ := sparse.From(dense); m.Entries() != 4 {
		t.Errorf("stored %d entries for 4 nonzeros", m.Entries())
	}
}

func TestFromRejectsNilAndNaN(t *testing.T) {
	for _, a := range []mat.Matrix{
		nil, (*sparse.Matrix)(nil), &sparse.Matrix{Cols: 1}, mat.NewDense(1, 1, []float64{math.NaN()}),
	} {
		if _, err := sparse.From(a); err == nil {
			t.Errorf("accepted %#v", a)
		}
	}
}
