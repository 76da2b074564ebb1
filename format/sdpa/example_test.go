package sdpa_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/admm/admm/format/sdpa"
	"github.com/admm/admm/qp"
)

// The least x with xI − F₀ positive semidefinite is the largest eigenvalue of F₀ = [2 1; 1 2].
func ExampleRead() {
	const text = `
1
1
2
1
0 1 1 1 2
0 1 1 2 1
0 1 2 2 2
1 1 1 1 1
1 1 2 2 1
`
	problem, _, err := sdpa.Read(strings.NewReader(text), "example.sdpa")
	if err != nil {
		log.Fatal(err)
	}
	result, err := qp.Solve(context.Background(), problem, qp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", result.X)
	// Output: [3.000]
}
