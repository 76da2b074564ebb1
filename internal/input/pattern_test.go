package input

import (
	"strings"
	"testing"
)

func TestPatternsSuitNamesWithBracketsAndSlashes(t *testing.T) {
	names := []string{"x[1]", "x[2]", "x1", "y1", "y2", "a/b/c", "a*", "é.+"}
	for pattern, want := range map[string]string{
		"x[1]": "x[1]", "x[*]": "x[1] x[2]", "y[12]": "y1 y2", "y[!1]": "y2", "?1": "x1 y1", "a*c": "a/b/c",
		`a\*`: "a*", "?.+": "é.+", "x": "", "y[z-a]": "", "[": "",
	} {
		var matches []string
		for _, i := range MatchGlob(pattern, names) {
			matches = append(matches, names[i])
		}
		if got := strings.Join(matches, " "); got != want {
			t.Errorf("%s matches %q, want %q", pattern, got, want)
		}
	}
}
