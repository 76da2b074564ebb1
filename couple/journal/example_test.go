package journal_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/journal"
)

// A run with the journal in its couple.Options makes these calls itself.
func Example() {
	dir, err := os.MkdirTemp("", "journal")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "design.journal")
	request := couple.Request{Op: couple.Evaluate, Values: couple.Fields{"current": {3}}}

	first, err := journal.Create(path, "heater, mesh 2")
	if err != nil {
		log.Fatal(err)
	}
	err = first.Save("heater", 0, request, couple.Answer{Values: couple.Fields{"heat": {9}}})
	if err := errors.Join(err, first.Close()); err != nil {
		log.Fatal(err)
	}

	resumed, err := journal.Open(path, "heater, mesh 2")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = resumed.Close() }()
	answer, found := resumed.Recall("heater", 0, request)
	fmt.Println(answer.Values, found)
	// Output: map[heat:[9]] true
}
