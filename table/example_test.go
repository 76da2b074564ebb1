package table_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/admm/admm/format/csv"
	"github.com/admm/admm/table"
)

// A column of words becomes an indicator for each category, and a missing number its column's mean.
func ExampleLearn() {
	const text = "area,heating,rent\n40,gas,500\nNA,oil,650\n80,gas,900\n"
	t, _, err := csv.Read(strings.NewReader(text), "flats.csv", csv.Options{})
	if err != nil {
		log.Fatal(err)
	}
	schema, err := table.Learn(t, table.Options{Target: "rent", Missing: table.Impute})
	if err != nil {
		log.Fatal(err)
	}
	encoded, err := schema.Encode(t, table.EncodeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, feature := range schema.Features() {
		fmt.Println(feature.Name)
	}
	fmt.Println(encoded.Columns[0].Values, encoded.Y)
	// Output:
	// area
	// heating=gas
	// heating=oil
	// [40 60 80] [500 650 900]
}
