package libsvm_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/admm/admm/format/libsvm"
)

// Only the indexes that occur become columns.
func ExampleRead() {
	t, err := libsvm.Read(strings.NewReader("+1 3:0.5 70:1\n-1 3:2\n"), "mail.libsvm", 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Rows, "rows of", t.Names())
	// Output: 2 rows of [label 3 70]
}
