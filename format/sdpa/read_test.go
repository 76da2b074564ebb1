package sdpa_test

import (
	"strings"
	"testing"

	"github.com/admm/admm/format/internal/conictest"
	"github.com/admm/admm/format/internal/modeltest"
	"github.com/admm/admm/format/sdpa"
)

var read = modeltest.Reader(sdpa.Read)

const (
	header  = "2\n2\n2 -1\n10 20\n"
	entries = "0 1 1 1 1\n1 1 1 2 1\n2 1 2 2 3\n0 2 1 1 -4\n2 2 1 1 5\n"
	dressed = "\"A title\"\n* More\n 2 = mDIM\n2=nBLOCK\n(2,\n -1) = bLOCKsTRUCT\n{+1.0e1,\n20}\n\n" +
		"0,1,1,1,1\n1\t1 2 1 1 * the other triangle\n* A remark\n2 1 2 2 3\n1 1 1 1 0\n0 2 1 1 -4\n2 2 1 1 5"
)

func TestBlocksBecomeConesAndRows(t *testing.T) {
	const want = "min 10*x1 20*x2; block1[1,1]: [1 +Inf]; block1[2,1]: 1.4142135623730951*x1 [0 +Inf]; block1[2,2]: 3*x2 [0 +Inf]; " +
		"block2.1: 5*x2 [-4 +Inf]; x1 [-Inf +Inf]; x2 [-Inf +Inf]"
	for _, text := range []string{header + entries, dressed, "\ufeff" + strings.ReplaceAll(dressed, "\n", "\r\n")} {
		read.Accepts(t, text, want, "")
	}
}

func TestErrorsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "ends before the number of variables",
		"2\n2\n2":                          "ends before the sizes",
		"2\n1\n2 2\n1 1":                   "f:3: there are more sizes",
		"2\n1\n0\n1 1":                     "f:3: a cone or a block cannot have the size 0",
		"2\n1\n2\n1\n0 1 1 1 1":            "f:5: the costs end within this line",
		"1\n1\n10001\n1":                   "f:3: a matrix has the order 10001; the limit is 10000",
		"1\n1\n10000\n1":                   "f:3: the file declares more than the limit",
		"1\n1\n5000\n1\n1 1 1 1 1":         "f:3: the file declares 12502501 variables and rows, but lists 2",
		header + "3 1 1 1 1":               "f:5: the matrix's number is 3, but must lie between 0 and 2",
		header + "1 3 1 1 1":               "f:5: the block's number is 3",
		header + "1 1 0 1 1":               "f:5: the row is 0",
		header + "1 1 1 1":                 "f:5: expected a finite number, found the end",
		header + "1 1 1 1 nan":             "f:5: expected a finite number",
		header + "1 1 1 1 1,5":             `f:5: expected the end of the line, found "5"`,
		header + "0 1 1 1 1e20":            "f:5: a constant of 1e+20 or more counts as infinite",
		header + "1 1 1 2 1\n1 1 2 1 1":    "f:6: duplicate entry: line 5",
		header + "0 1 1 2 1\n0 1 1 2 1":    "f:6: duplicate entry: line 5",
		header + entries + "*INTEGER*\n*1": "f:10: integer",
		"1\n1\n-2\n1\n1 1 1 2 1":           "f:5: the entry is off the diagonal",
	} {
		read.Rejects(t, text, want)
	}
}

func FuzzRead(f *testing.F) { conictest.Fuzz(f, read, header+entries, dressed) }
