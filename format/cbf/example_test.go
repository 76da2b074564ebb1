package cbf_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/admm/admm/format/cbf"
	"github.com/admm/admm/qp"
)

// Minimize x subject to x ≥ ‖(3, 4)‖.
func ExampleRead() {
	const text = `
VER
3
OBJSENSE
MIN
VAR
1 1
F 1
CON
3 1
Q 3
OBJACOORD
1
0 1
ACOORD
1
0 0 1
BCOORD
2
1 3
2 4
`
	problem, _, err := cbf.Read(strings.NewReader(text), "example.cbf")
	if err != nil {
		log.Fatal(err)
	}
	result, err := qp.Solve(context.Background(), problem, qp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", result.X)
	// Output: [5.000]
}
