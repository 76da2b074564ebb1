package npy_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/admm/admm/format/npy"
)

// This is a 2 × 2 array of bytes: the signature, the header's length, the header, and the rows.
func ExampleRead() {
	const header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2), }\n"
	file := fmt.Sprintf("\x93NUMPY\x01\x00%c\x00%s\x01\x02\x03\x04", len(header), header)
	t, err := npy.Read(strings.NewReader(file), "counts.npy")
	if err != nil {
		log.Fatal(err)
	}
	second, err := t.Numbers("1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Names(), second)
	// Output: [0 1] [2 4]
}
