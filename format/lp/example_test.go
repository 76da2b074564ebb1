package lp_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/admm/admm/format/lp"
	"github.com/admm/admm/qp"
)

func ExampleRead() {
	const text = `
Maximize
 3 x + 2 y
Subject To
 labour: x + y <= 4
Bounds
 x <= 3
End
`
	problem, _, err := lp.Read(strings.NewReader(text), "example.lp")
	if err != nil {
		log.Fatal(err)
	}
	result, err := qp.Solve(context.Background(), problem, qp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", result.X)
	// Output: [3.000 1.000]
}
