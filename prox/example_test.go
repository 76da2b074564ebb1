package prox_test

import (
	"context"
	"fmt"

	"github.com/admm/admm"
	"github.com/admm/admm/prox"
)

// Remove an outlier from a series and keep its jump: minimize ‖x − y‖₁ + 0.9·Σ|xᵢ₊₁ − xᵢ|.
func ExampleShift() {
	y := []float64{1, 1, 9, 1, 1, 4, 4, 4}
	problem := admm.Problem{F: prox.Shift(prox.L1{Lambda: 1}, y), G: prox.TotalVariation{Lambda: 0.9}}
	result, err := admm.Solve(context.Background(), problem, admm.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.2f\n", result.Z)
	// Output: [1.00 1.00 1.00 1.00 1.00 4.00 4.00 4.00]
}
