package format_test

import (
	"testing"

	"github.com/admm/admm/format/internal/modeltest"
	"github.com/admm/admm/format/lp"
	"github.com/admm/admm/format/mps"
)

func TestPastedCharactersMakeNoNewVariable(t *testing.T) {
	for _, terms := range []string{"x\u00a0+ y", "x\x00 + y", "x\u200b + y", "x−y", "x² + y"} {
		modeltest.Reader(lp.Read).Rejects(t, "max x + y\nst a: "+terms+" <= 4\nend", "f:2: the name")
	}
	modeltest.Reader(mps.Read).Rejects(t, "ROWS\n N c\n L a\nCOLUMNS\n x c 1\n x\u00a0 a 1\nENDATA", "f:6: the name")
	modeltest.Reader(lp.Read).Accepts(t, "\\ a\u00a0comment\nmin größe\nend", "min 1*größe", "")
}
