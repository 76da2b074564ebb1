package model_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/format"
	"github.com/admm/admm/format/model"
	"github.com/admm/admm/table"
)

// The fares are 3 + 2 × distance, plus 5 at night.
func ExampleNewData() {
	ctx := context.Background()
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	t, _, err := format.ReadTable(ctx, []string{"testdata/fares.csv"}, format.TableOptions{})
	check(err)
	schema, err := table.Learn(t, table.Options{Target: "fare"})
	check(err)
	encoded, err := schema.Encode(t, table.EncodeOptions{})
	check(err)
	result, err := fit.Fit(ctx, model.NewData(encoded), 0, fit.Options{})
	check(err)
	text, err := model.Model{Schema: schema, Fit: result}.Marshal()
	check(err)

	saved, err := model.Read(bytes.NewReader(text), "fares.json")
	check(err)
	fares, _, err := saved.Fit.Predict(model.NewData(encoded).X)
	check(err)
	fmt.Printf("%.2f\n", fares)
	// Output: [5.00 12.00 9.00 16.00 15.00]
}
