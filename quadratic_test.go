package admm_test

import (
	"errors"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
)

func TestNewQuadraticRepairsARoundedMatrix(t *testing.T) {
	// The rank-one matrix of (1, 2/3), printed to six digits, has the eigenvalue -6e-7.
	block, err := admm.NewQuadratic(mat.NewDense(2, 2, []float64{1, 0.666667, 0.666667, 0.444444}), nil)
	if err != nil {
		t.Fatal(err)
	}
	if value := block.Value([]float64{-2, 3}); value < 0 || value > 1e-4 {
		t.Errorf("the value along the null vector is %g; expected 0 to 1e-4", value)
	}
}

func TestNewQuadraticRejectsASmallNegativeDiagonalEntry(t *testing.T) {
	_, err := admm.NewQuadratic(mat.NewDiagDense(2, []float64{1e12, -1}), nil)
	if !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), "entry (1, 1) is -1") {
		t.Errorf("got %v", err)
	}
}
