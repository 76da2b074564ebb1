package cbf_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/admm/admm/format/cbf"
	"github.com/admm/admm/format/internal/conictest"
	"github.com/admm/admm/format/internal/modeltest"
	"github.com/admm/admm/qp"
)

var read = modeltest.Reader(cbf.Read)

// file starts a file, whose next line is the fifth. A bar stands for a line's end.
func file(text string) string { return strings.ReplaceAll("VER|3|OBJSENSE|MAX|"+text, "|", "\n") }

var (
	linear   = file("# A remark|VAR|4 4|F 1|L+ 1|L- 1|L= 1||INT|0|CON|3 3|L+ 1|L- 1|L= 1|OBJACOORD|1|0 2|OBJBCOORD|7|ACOORD|2|0 1 3|2 0 4|BCOORD|2|1 5|2 -6")
	matrices = file("PSDVAR|1|2|VAR|1 1|L+ 1|PSDCON|1|1|CON|1 1|L= 1|OBJFCOORD|1|0 1 0 3|FCOORD|1|0 0 1 1 4|HCOORD|1|0 0 0 0 5|DCOORD|1|0 0 0 6")
)

func TestLinearConesBecomeBoundsAndRows(t *testing.T) {
	const want = "max 2*x0 0*x1 0*x2 0*x3 7; c0: 3*x1 [0 +Inf]; c1: [-Inf -5]; c2: 4*x0 [6 6]; x0 [-Inf +Inf]; x2 [-Inf 0]; x3 [0 0]"
	read.Accepts(t, linear, want, "")
	read.Accepts(t, "\ufeff"+strings.ReplaceAll(strings.ToLower(linear), "\n", " \r\n"), want, "")
	read.Accepts(t, linear+"\nCHANGE\nOBJBCOORD\n1", want, "only the first is read")
}

func TestMatrixVariablesFollowTheScalarsWithPlainEntries(t *testing.T) {
	read.Accepts(t, matrices, "max 0*x0 0*X0[0,0] 6*X0[1,0] 0*X0[1,1]; c0: 4*X0[1,1] [0 0]; G0[0,0]: 5*x0 [-6 +Inf]; "+
		"cone.X0[0,0]: 1*X0[0,0] [0 +Inf]; cone.X0[1,0]: 1.4142135623730951*X0[1,0] [0 +Inf]; cone.X0[1,1]: 1*X0[1,1] [0 +Inf]; "+
		"X0[0,0] [-Inf +Inf]; X0[1,0] [-Inf +Inf]; X0[1,1] [-Inf +Inf]", "")
}

// buildConeFile returns a file that maximizes the last entry of a cone, whose others are given.
func buildConeFile(tables, cone string, given ...float64) string {
	n := len(given)
	text := fmt.Sprintf("%sVAR|1 1|F 1|CON|%d 1|%s %[2]d|OBJACOORD|1|0 1|ACOORD|1|%[4]d 0 1|BCOORD|%[4]d",
		tables, n+1, cone, n)
	for i, v := range given {
		text += fmt.Sprintf("|%d %v", i, v)
	}
	return file(text)
}

func TestEveryConeHasItsShape(t *testing.T) {
	mean := func(a, b, c float64) float64 { return math.Pow(a*b*b*c*c*c, 1.0/6) }
	for text, want := range map[string]float64{
		buildConeFile("", "Q", 5, 3):                                                                4,
		buildConeFile("", "QR", 2, 9):                                                               6,
		buildConeFile("", "EXP", 6, 2):                                                              2 * math.Log(3),
		buildConeFile("POWCONES|2 3|1|1|2|1|3|", "@1:POW", 16, 81):                                  2 * 27,
		buildConeFile("POW*CONES|1 2|2|1|3|", "@0:POW*", 4, 60.75):                                  2 * 27,
		buildConeFile("POWCONES|1 1|1|7|", "@0:POW", 5, 3):                                          4,
		buildConeFile("POWCONES|1 2|2|1|1|", "@0:POW", 1, 25, 3):                                    4,
		buildConeFile("POWCONES|1 3|3|1|2|3|", "@0:POW", 2, 3, 4):                                   mean(2, 3, 4),
		buildConeFile("POW*CONES|1 3|3|1|2|3|", "@0:POW*", 2, 3, 4):                                 mean(12, 9, 8),
		file("VAR|3 1|EXP* 3|CON|2 1|L= 2|OBJACOORD|1|0 -1|ACOORD|2|0 1 1|1 2 1|BCOORD|2|0 -4|1 2"): -2 * math.Exp(-3),
	} {
		m, _, err := cbf.Read(strings.NewReader(text), "f")
		if err != nil {
			t.Fatal(err)
		}
		if r, err := qp.Solve(t.Context(), m, qp.Options{Tolerance: 1e-8}); err != nil ||
			math.Abs(r.Objective/want-1) > 1e-6 {
			t.Errorf("%v with %+v; want %v from\n%s", err, r, want, text)
		}
	}
}

func TestErrorsNameTheirLine(t *testing.T) {
	const one = "VAR|1 1|F 1|CON|1 1|L+ 1|"
	for text, want := range map[string]string{
		"VAR|1 1|F 1|INT|1|0":                 "f:9: integer",
		"VAR|2 1|F 1":                         "f:7: the cones of VAR have 1 entries, but its header counts 2",
		"VAR|2 1|EXP 2":                       "exponential cone cannot have 2 entries",
		"VAR|2 1|ONENORM 2":                   `f:7: "ONENORM" is not one of the cones`,
		"VAR|3 1|@0:POW* 3":                   "POW*CONES must list them",
		"POWCONES|1 2|2|1|0":                  "f:9: a power cone's weight is 0",
		"POWCONES|1 2|2|1|1|VAR|1 1|@0:POW 1": "f:12: a power cone with 2 weights",
		"VAR|30000000 1|F 30000000":           "f:7: the file declares 30000000 variables and rows, but lists 0",
		"PSDVAR|1|10000":                      "f:7: the file declares more than the limit",
		"PSDCON|30000000|2":                   "ends within PSDCON",
		"OBJSENSE|MIN":                        "f:5: OBJSENSE stands on line 3",
		"ACORD|0":                             `f:5: "ACORD" is not a keyword of a CBF file (did you mean "ACOORD"?)`,
		"ACOORD|0|VAR|0 0":                    "f:7: VAR must come before",
		"HCOORD|1|0 0 0 0 1":                  "f:7: the matrix constraint's index is 0, but the file declares none",
		one + "ACOORD|1|0 1 1":                "f:13: the variable's index is 1, but must lie between 0 and 0",
		one + "ACOORD|1|0 0 1,5":              `f:13: expected a finite number, found "1,5"`,
		one + "ACOORD|2|0 0 1|0 0 1":          "f:14: duplicate entry: line 13",
		one + "OBJACOORD|2|0 1|0 1":           "f:14: duplicate entry: line 13",
		one + "ACOORD|2|0 0 1":                "ends within ACOORD",
		one + "ACOORD|2|0 0 1|BCOORD|0":       "f:14: ACOORD has 1 lines, but its header counts 2",
		one + "ACOORD|0|0 0 1":                "f:13: expected a keyword",
	} {
		read.Rejects(t, file(text), want)
	}
	read.Rejects(t, "OBJSENSE\nMIN", "f:1: a CBF file starts with VER")
	read.Rejects(t, "VER\n3", "no OBJSENSE")
}

func FuzzRead(f *testing.F) {
	conictest.Fuzz(f, read, linear, matrices, buildConeFile("POW*CONES|1 3|3|1|2|3|", "@0:POW*", 2, 3, 4),
		buildConeFile("", "EXP", 6, 2))
}
