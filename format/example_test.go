package format_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/admm/admm/format"
	"github.com/admm/admm/qp"
)

func ExampleReadFile() {
	ctx := context.Background()
	portfolio, _, err := format.ReadFile(ctx, "../examples/portfolio.lp")
	if err != nil {
		log.Fatal(err)
	}
	result, err := qp.Solve(ctx, portfolio, qp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, with the variance %.2f\n", result.Status, result.Objective)
	// Output: optimal, with the variance 83.80
}

func ExampleReadTable() {
	t, _, err := format.ReadTable(context.Background(), []string{"../examples/flats.csv"}, format.TableOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Rows, "rows of", t.Names()[:3])
	// Output: 300 rows of [id district area]
}

func ExampleWriterFor() {
	var b qp.Builder
	b.Row("limit").Add(2, b.Variable("x").AtLeast(0).Cost(-1)).AtMost(8)
	plan, err := b.Model()
	if err != nil {
		log.Fatal(err)
	}
	write, err := format.WriterFor("plan.lp")
	if err != nil {
		log.Fatal(err)
	}
	if _, err := write(os.Stdout, plan); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Minimize
	//  obj: - x
	// Subject To
	//  limit: 2 x <= 8
	// Bounds
	// End
}
