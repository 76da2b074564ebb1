package sparse_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/sparse"
)

// randomPair returns one matrix in both forms, from entries that repeat and may be zero.
func randomPair(t *testing.T, random *rand.Rand) (*sparse.Matrix, *mat.Dense) {
	t.Helper()
	rows, cols := 1+random.IntN(9), 1+random.IntN(9)
	dense, positions := mat.NewDense(rows, cols, nil), map[[2]int]bool{}
	var b sparse.Builder
	for range random.IntN(2 * rows * cols) {
		i, j, v := random.IntN(rows), random.IntN(cols), float64(random.IntN(7)-3)
		b.Add(i, j, v)
		dense.Set(i, j, dense.At(i, j)+v)
		positions[[2]int{i, j}] = true
	}
	m, err := b.Matrix(rows, cols)
	if err != nil {
		t.Fatal(err)
	}
	if m.Entries() != len(positions) {
		t.Fatalf("%d entries are stored for %d positions", m.Entries(), len(positions))
	}
	return m, dense
}

func TestMatrixMatchesDenseReference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var reused sparse.Matrix
	for range 300 {
		m, dense := randomPair(t, random)
		m.TransposeTo(&reused)
		for name, same := range map[string]bool{
			"At":          mat.Equal(m, dense),
			"T":           mat.Equal(m.T(), dense.T()),
			"Transpose":   mat.Equal(m.Transpose(), dense.T()),
			"TransposeTo": mat.Equal(&reused, dense.T()) && reused.Validate() == nil,
		} {
			if !same {
				t.Fatalf("%s differs for\n%v", name, mat.Formatted(dense))
			}
		}
		m.DoNonZero(func(i, j int, v float64) {
			if v == 0 {
				t.Fatalf("visited the zero at (%d, %d)", i, j)
			}
			dense.Set(i, j, dense.At(i, j)-v)
		})
		if mat.Norm(dense, 1) != 0 {
			t.Fatalf("DoNonZero left\n%v", mat.Formatted(dense))
		}
	}
}

func TestCloneSharesNothing(t *testing.T) {
	m := sparse.Diagonal([]float64{1, 2})
	clone := m.Clone()
	clone.Value[0], clone.Index[0], clone.Start[1] = 9, 1, 0
	if !mat.Equal(m, mat.NewDiagDense(2, []float64{1, 2})) {
		t.Errorf("the original became %+v", m)
	}
}

func TestEmptyShapesWork(t *testing.T) {
	for _, size := range [][2]int{{0, 0}, {0, 3}, {3, 0}} {
		m, err := new(sparse.Builder).Matrix(size[0], size[1])
		if err != nil {
			t.Fatal(err)
		}
		if got, expected := m.Transpose(), sparse.Zero(size[1], size[0]); got.Rows != expected.Rows ||
			!reflect.DeepEqual(got.Start, expected.Start) {
			t.Errorf("the transpose of %v is %+v", size, got)
		}
	}
}

func TestValidateNamesTheError(t *testing.T) {
	for expected, damage := range map[string]func(*sparse.Matrix){
		"size -1 × 2":         func(m *sparse.Matrix) { m.Rows = -1 },
		"Start has length 2":  func(m *sparse.Matrix) { m.Start = m.Start[:2] },
		"Start must rise":     func(m *sparse.Matrix) { m.Start[1] = 5 },
		"of Value (1)":        func(m *sparse.Matrix) { m.Value = m.Value[:1] },
		"entry in row 2":      func(m *sparse.Matrix) { m.Index[1] = 2 },
		"entry in row -1":     func(m *sparse.Matrix) { m.Index[0] = -1 },
		"row 0 after row 0":   func(m *sparse.Matrix) { m.Start[1], m.Index[1] = 2, 0 },
		"entry (1, 1) is NaN": func(m *sparse.Matrix) { m.Value[1] = math.NaN() },
	} {
		m := sparse.Diagonal([]float64{1, 2})
		damage(m)
		if err := m.Validate(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
}

func TestSymmetricAcceptsAColumnOfRoundoff(t *testing.T) {
	m, err := sparse.From(mat.NewDense(3, 3, []float64{1, 0, 2e-17, 0, 1e-17, 3e-17, -1e-17, -2e-17, 0}))
	if err != nil {
		t.Fatal(err)
	}
	symmetric, err := m.Symmetric()
	if err != nil || symmetric.At(1, 2) != symmetric.At(2, 1) {
		t.Errorf("got %v, %v; expected a symmetric matrix", symmetric, err)
	}
}
