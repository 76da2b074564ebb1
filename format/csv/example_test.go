package csv_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/admm/admm/format/csv"
)

// The field and decimal separators are inferred from the text.
func ExampleRead() {
	t, _, err := csv.Read(strings.NewReader("town;rain\nBergen;6,5\nMadrid;1,25\n"), "rain.csv", csv.Options{})
	if err != nil {
		log.Fatal(err)
	}
	rain, err := t.Numbers("rain")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Names(), rain)
	// Output: [town rain] [6.5 1.25]
}
