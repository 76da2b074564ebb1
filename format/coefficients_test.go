package format_test

import (
	"testing"

	"github.com/admm/admm/format/internal/modeltest"
	"github.com/admm/admm/format/lp"
	"github.com/admm/admm/format/mps"
)

func TestTinyCoefficientsAreKept(t *testing.T) {
	const expected = "min 1*z 0*x; a: -1*z 1e-300*x [-Inf 0]; b: 1*x [0 +Inf]"
	modeltest.Reader(lp.Read).Accepts(t, "min z\nst\na: 1e-300 x - z <= 0\nb: x >= 0\nend", expected, "")
	modeltest.Reader(mps.Read).Accepts(t,
		"ROWS\n N cost\n L a\n G b\nCOLUMNS\n z cost 1 a -1\n x a 1e-300 b 1\nENDATA", expected, "")
}
