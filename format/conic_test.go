package format_test

import (
	"path/filepath"
	"testing"

	"github.com/admm/admm/format"
)

func TestTheConicTestSetsAreRead(t *testing.T) {
	paths, _ := filepath.Glob("../../shared/data/[cs]*lib/*.gz")
	if len(paths) == 0 || testing.Short() {
		t.Skip("needs ../shared/data, and no -short")
	}
	for _, path := range paths {
		m, notes, err := format.ReadFile(t.Context(), path)
		if err != nil || notes != nil {
			t.Errorf("%v, with notes %q", err, notes)
			continue
		}
		if rows, variables := m.A.Dims(); rows != len(m.Rows) || variables != len(m.Variables) {
			t.Errorf("%s: A is %d × %d, with %d and %d names", path, rows, variables, len(m.Rows), len(m.Variables))
		}
	}
}
