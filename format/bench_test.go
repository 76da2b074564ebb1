package format_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/admm/admm/format/mps"
	"github.com/admm/admm/internal/input"
)

// BenchmarkReadMPS leaves out unpacking, to time the reader alone.
func BenchmarkReadMPS(b *testing.B) {
	for _, name := range []string{"BOYD1", "CONT-300"} {
		b.Run(name, func(b *testing.B) {
			var text []byte
			if err := input.ReadFile(b.Context(), "../../shared/data/maros-meszaros/"+name+".qps.gz",
				func(r io.Reader) (err error) {
					text, err = io.ReadAll(r)
					return err
				}); err != nil {
				b.Skipf("the test set is absent: %v", err)
			}
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := mps.Read(bytes.NewReader(text), name); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
