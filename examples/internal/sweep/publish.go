package sweep

import (
	"encoding/json"
	"flag"
	"os"
	"testing"
)

var published = flag.String("publish", "", "write the benchmark's data and solution to this `file`, for a peer to solve")

// Publish writes the fields as JSON, with the benchmark's seconds for one solve, if the flag asks.
func Publish(b *testing.B, fields map[string]any) {
	b.Helper()
	if *published == "" {
		return
	}
	fields["seconds"] = b.Elapsed().Seconds() / float64(b.N)
	text, err := json.Marshal(fields)
	if err == nil {
		err = os.WriteFile(*published, text, 0o600)
	}
	if err != nil {
		b.Fatal(err)
	}
}
