package output

import (
	"testing"
)

func TestColumnsLineUpByDisplayWidth(t *testing.T) {
	var p TextWriter
	p.WriteTable(3, func(line int) []string { return []string{[]string{"温度", "e\u0301", "abc"}[line], "1"} })
	if want := "  温度  1\n  e\u0301     1\n  abc   1\n"; p.String() != want {
		t.Errorf("got\n%s", p.String())
	}
}
