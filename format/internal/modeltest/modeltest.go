// Package modeltest checks the readers of model files.
package modeltest

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

// Reader is the Read function of a format.
type Reader func(r io.Reader, name string) (*qp.Model, []string, error)

// Describe writes a model on one line: its objective, each row, and each bound but 0 ≤ x.
func Describe(m *qp.Model) string {
	objective := "min"
	if m.Maximize {
		objective = "max"
	}
	for j, c := range m.Q {
		objective += fmt.Sprintf(" %v*%s", c, m.Variables[j])
	}
	m.P.(*sparse.Matrix).DoNonZero(func(i, j int, v float64) { objective += fmt.Sprintf(" P%d%d=%v", i, j, v) })
	if m.Constant != 0 {
		objective += fmt.Sprint(" ", m.Constant)
	}
	parts, byRow := []string{objective}, m.A.(*sparse.Matrix).Transpose()
	for i, row := range m.Rows {
		row += ":"
		index, value := byRow.Column(i)
		for k, j := range index {
			row += fmt.Sprintf(" %v*%s", value[k], m.Variables[j])
		}
		parts = append(parts, fmt.Sprintf("%s [%v %v]", row, m.RowLower[i], m.RowUpper[i]))
	}
	for j, name := range m.Variables {
		if m.Lower[j] != 0 || !math.IsInf(m.Upper[j], 1) {
			parts = append(parts, fmt.Sprintf("%s [%v %v]", name, m.Lower[j], m.Upper[j]))
		}
	}
	return strings.Join(parts, "; ")
}

// Accepts checks that text gives the described model, with one note that holds note, or none if that is empty.
func (read Reader) Accepts(t *testing.T, text, want, note string) {
	t.Helper()
	model, notes, err := read(strings.NewReader(text), "f")
	if err != nil {
		t.Errorf("%v in\n%s", err, text)
		return
	}
	if got := Describe(model); got != want {
		t.Errorf("got  %s\nwant %s\nfrom\n%s", got, want, text)
	}
	if len(notes) != min(len(note), 1) || !strings.Contains(strings.Join(notes, ""), note) {
		t.Errorf("got the notes %q, want %q, from\n%s", notes, note, text)
	}
}

// Rejects checks that text is invalid input, with a message that holds want.
func (read Reader) Rejects(t *testing.T, text, want string) {
	t.Helper()
	model, _, err := read(strings.NewReader(text), "f")
	if model != nil || !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), want) {
		t.Errorf("got  %v\nwant %s\nfrom\n%s", err, want, text)
	}
}

// RejectsEveryTruncation checks that no start of text, which ends with its last keyword, is taken for a model.
func (read Reader) RejectsEveryTruncation(t *testing.T, text string) {
	t.Helper()
	for end := range len(text) {
		read.Rejects(t, text[:end], "f:")
	}
}

// Fuzz checks that any text gives either a harmless message, or a sound model no larger than the text.
func (read Reader) Fuzz(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, notes, err := read(strings.NewReader(text), "f")
		if message := fmt.Sprint(notes, err); strings.ContainsAny(message, "\x1b\r\a") {
			t.Fatalf("the message %q holds a control character", message)
		}
		if err != nil {
			if !errors.Is(err, admm.ErrInvalid) {
				t.Fatalf("%v is not ErrInvalid", err)
			}
			return
		}
		p, a := m.P.(*sparse.Matrix), m.A.(*sparse.Matrix)
		if err := errors.Join(p.Validate(), a.Validate()); err != nil {
			t.Fatal(err)
		}
		if a.Rows != len(m.Rows) || a.Cols != len(m.Q) || max(a.Rows, a.Cols, a.Entries(), p.Entries()) > len(text) {
			t.Fatalf("%d bytes gave %s", len(text), Describe(m))
		}
		p.DoNonZero(func(i, j int, v float64) {
			if p.At(j, i) != v {
				t.Fatalf("P is not symmetric in %s", Describe(m))
			}
		})
	})
}
