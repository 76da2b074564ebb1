package kkt_test

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/qp/internal/extended"
	"github.com/admm/admm/qp/internal/kkt"
	"github.com/admm/admm/qp/internal/problemtest"
)

const variableCount, rowCount = 13, 3

// buildHilbertSystem returns K = [H Aᵀ; A −I] and an Extended for it, where H is the multiple of the Hilbert matrix
// that has integer entries. Its condition number is about 1e18. With isAdded, H is given through Add.
func buildHilbertSystem(t *testing.T, rng *rand.Rand, isAdded bool) (*mat.SymDense, *kkt.Extended) {
	const n, commonMultiple = variableCount, 26771144400 // of 1 to 25
	matrix := mat.NewSymDense(n+rowCount, nil)
	hessian, rows := mat.NewSymDense(n, nil), mat.NewDense(rowCount, n, nil)
	for j := range n {
		for i := range j + 1 {
			matrix.SetSym(i, j, commonMultiple/float64(i+j+1))
		}
		for i := range rowCount {
			rows.Set(i, j, float64(rng.IntN(5)-2)/1024)
			matrix.SetSym(n+i, j, rows.At(i, j))
			matrix.SetSym(n+i, n+i, -1)
		}
	}
	if !isAdded {
		hessian.CopySym(matrix)
	}
	p := problemtest.New(hessian, rows)
	blocked, err := (&kkt.Factory{Threads: 1}).NewBlocked(t.Context(), p.P, p.At, 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	system := kkt.NewExtended(blocked)
	system.Add(0, 1, extended.Float{High: 1})
	system.Clear()
	for j := 0; isAdded && j < n; j++ {
		for i := range j + 1 {
			system.Add(i, j, extended.Float{High: matrix.At(i, j)})
		}
	}
	return matrix, system
}

// solveExactly runs Gauss–Jordan elimination on rationals. A quasi-definite matrix needs no pivoting.
func solveExactly(matrix mat.Matrix, rhs []float64) []float64 {
	size := len(rhs)
	rows := make([][]*big.Rat, size)
	for i := range rows {
		for _, v := range append(mat.Row(nil, i, matrix), rhs[i]) {
			rows[i] = append(rows[i], new(big.Rat).SetFloat64(v))
		}
	}
	for k, pivotRow := range rows {
		for i, row := range rows {
			multiplier := new(big.Rat).Quo(row[k], pivotRow[k])
			for j := k; i != k && j <= size; j++ {
				row[j].Sub(row[j], new(big.Rat).Mul(multiplier, pivotRow[j]))
			}
		}
	}
	solution := make([]float64, size)
	for i, row := range rows {
		solution[i], _ = new(big.Rat).Quo(row[size], row[i]).Float64()
	}
	return solution
}

func TestExtendedSolvesIllConditionedSystem(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	diagonal := append(make([]float64, variableCount), slices.Repeat([]float64{1}, rowCount)...)
	for _, isAdded := range []bool{false, true} {
		matrix, system := buildHilbertSystem(t, rng, isAdded)
		if condition := mat.Cond(matrix, 2); condition < 1e15 {
			t.Fatalf("the condition number is %g; expected at least 1e15", condition)
		}
		for range 2 { // A second factorization must not depend on the first.
			if err := system.Factor(t.Context(), diagonal); err != nil {
				t.Fatal(err)
			}
			rhs, solution := problemtest.SampleVector(rng, len(diagonal)), make([]float64, len(diagonal))
			system.Solve(solution, rhs)
			problemtest.CheckClose(t, "solution", solution, solveExactly(matrix, rhs), 1e-10)
			for i, unrounded := range system.GetSolution() {
				if unrounded.Round() != solution[i] {
					t.Errorf("GetSolution()[%d] is %v; expected it to round to %g", i, unrounded, solution[i])
				}
			}
		}
	}
}
