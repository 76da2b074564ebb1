package diagnose

import (
	"testing"
)

func TestSuggestedFlagIsQuotedForAShell(t *testing.T) {
	if got, want := softFlag("--soft", `-it's*`), `--soft '\-it'\''s\*=1'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
