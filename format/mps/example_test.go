package mps_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/admm/admm/format/mps"
	"github.com/admm/admm/qp"
)

// Minimize −x subject to 2x ≤ 8.
func ExampleRead() {
	const text = `
ROWS
 N cost
 L limit
COLUMNS
 x cost -1 limit 2
RHS
 rhs limit 8
ENDATA
`
	problem, _, err := mps.Read(strings.NewReader(text), "example.mps")
	if err != nil {
		log.Fatal(err)
	}
	result, err := qp.Solve(context.Background(), problem, qp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", result.X)
	// Output: [4.000]
}
