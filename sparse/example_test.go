package sparse_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/sparse"
)

// Entries may come in any order, and those at the same position add up.
func ExampleBuilder() {
	var b sparse.Builder
	b.Add(1, 2, 5)
	b.Add(0, 0, 1)
	b.Add(0, 0, 2)
	m, err := b.Matrix(2, 3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(m))
	fmt.Println(m.Start, m.Index, m.Value)
	// Output:
	// ⎡3  0  0⎤
	// ⎣0  0  5⎦
	// [0 1 1 2] [0 1] [3 5]
}

func ExampleFrom() {
	m, err := sparse.From(mat.NewDense(2, 2, []float64{1, 0, 2, 3}))
	if err != nil {
		log.Fatal(err)
	}
	sums := make([]float64, 2)
	m.MulTransposed(sums, []float64{1, 1})
	fmt.Println(m.Entries(), "entries, and the column sums", sums)
	// Output: 3 entries, and the column sums [3 3]
}
