// Package conictest fuzzes the readers of conic files, whose models may be larger than their text.
package conictest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/format/internal/conic"
	"github.com/admm/admm/format/internal/modeltest"
	"github.com/admm/admm/sparse"
)

// Fuzz checks that any text gives either a harmless message, or a sound model within the limits.
func Fuzz(f *testing.F, read modeltest.Reader, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, notes, err := read(strings.NewReader(text), "f")
		if message := fmt.Sprint(notes, err); strings.ContainsAny(message, "\x1b\r\a") ||
			err != nil && !errors.Is(err, admm.ErrInvalid) {
			t.Fatalf("%q holds a control character, or is not ErrInvalid", message)
		}
		if err != nil {
			return
		}
		a := m.A.(*sparse.Matrix)
		if variables, _ := m.Declared(); a.Validate() != nil || a.Rows != len(m.Rows) || a.Cols != len(m.Q) ||
			variables > conic.FreeSize+conic.SizePerEntry*len(text) {
			t.Fatalf("%d bytes gave a matrix of %d × %d: %v", len(text), a.Rows, a.Cols, a.Validate())
		}
		end := 0
		for _, c := range m.Cones {
			if c.Validate() != nil || c.First < end || c.First+c.Size > a.Rows {
				t.Fatalf("the cone %v follows row %d of %d: %v", c, end, a.Rows, c.Validate())
			}
			end = c.First + c.Size
		}
	})
}
