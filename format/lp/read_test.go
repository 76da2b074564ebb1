package lp_test

import (
	"testing"

	"github.com/admm/admm/format/internal/modeltest"
	"github.com/admm/admm/format/lp"
)

var read = modeltest.Reader(lp.Read)

const whole = `\ A comment
MAXIMIZE
 profit: 2x - y + 3 - [ 2 x ^ 2 + 2 x*y
   + 4 y^2 ]/2 \ another
SUBJECT TO
 total: x + y
   <= 10
 -2 <= x - 0 y <= 2
BOUNDS
 -1 <= y <= 4
GENERALS
END`

func TestEverySectionIsRead(t *testing.T) {
	read.Accepts(t, whole, "max 2*x -1*y P00=-2 P10=-1 P01=-1 P11=-4 3; total: 1*x 1*y [-Inf 10]; row#2: 1*x -0*y [-2 2]; y [-1 4]", "")
}

func TestSpellingsOfTerms(t *testing.T) {
	for terms, want := range map[string]string{
		"":                         "",
		"obj:":                     "",
		"3e1y+2e-e1":               " 30*y 2*e -1*e1",
		"- - .5 * x + 1.E-1 y":     " 0.5*x 0.1*y",
		"x[1,-2] + a/b(3) + größe": " 1*x[1,-2] 1*a/b(3) 1*größe",
		"[x[1]^2]/2+[x[1]*x[1]]/2": " 0*x[1] P00=2",
	} {
		read.Accepts(t, "min\n"+terms+"\nend", "min"+want, "")
	}
}

func TestSpellingsOfRows(t *testing.T) {
	for row, want := range map[string]string{
		"c: x < 1":               "c: 1*x [-Inf 1]",
		"c : x => - 1":           "c: 1*x [-1 +Inf]",
		"c:x==1":                 "c: 1*x [1 1]",
		"c: 3 >= x >= 1":         "c: 1*x [1 3]",
		"c: 3 =< x":              "c: 1*x [3 +Inf]",
		"c: x <= 1e30":           "c: 1*x [-Inf +Inf]",
		"c: >= -Infinity":        "c: [-Inf +Inf]",
		"2nd-row: x = 1":         "2nd-row: 1*x [1 1]",
		"end: x = 1":             "end: 1*x [1 1]",
		"c: x = 1 d: x = 2":      "c: 1*x [1 1]; d: 1*x [2 2]",
		"0 <= 1\n x <= 3":        "row#1: [-Inf 1]; row#2: 1*x [-Inf 3]",
		"x >= 1\n - 2 x >= -4.5": "row#1: 1*x [1 +Inf]; row#2: -2*x [-4.5 +Inf]",
	} {
		read.Accepts(t, "min x\ns.t.\n"+row+"\nend", "min 1*x; "+want, "")
	}
}

func TestSpellingsOfBounds(t *testing.T) {
	for bound, want := range map[string]string{
		"bin Free": "-Inf +Inf", "bin <= 3": "0 3", "3 >= bin": "0 3", "bin = -2": "-2 -2", "-inf <= bin <= -1": "-Inf -1",
		"bin <= 1\nbin <= 2": "0 2", "bin <= -1\nbin >= -1e25": "-Inf -1", "3 <= bin <= 2": "3 2",
	} {
		read.Accepts(t, "min 1 bin\nbounds\n"+bound+"\nend", "min 1*bin; bin ["+want+"]", "")
	}
}

func TestAmbiguousSyntaxProducesAWarning(t *testing.T) {
	for _, c := range [][3]string{
		{"min x + 2 x\nend", "min 3*x", `f:1: the objective has "x" twice`},
		{"min x\nst\nc: x + 3 >= 1\nend", "min 1*x; c: 1*x [-2 +Inf]", "f:3: the constant among the terms"},
		{"min x\nst\nc: x = 1\nc: x = 2\nend", "min 1*x; c: 1*x [1 1]; c#2: 1*x [2 2]", `f:4: an earlier row is named "c"`},
		{"min x\nbounds\nx <= -1\nend", "min 1*x; x [0 -1]", `f:3: variable "x" has a negative upper bound`},
		{"min steel\nbounds\nstel >= 0\nend", "min 1*steel 0*stel", `(did you mean "steel"?)`},
		{"min x\nend\n\\ fine\nx >= 1", "min 1*x", "f:4: the text after End is ignored"},
	} {
		read.Accepts(t, c[0], c[1], c[2])
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"Minimze\n x":                    `f:1: expected Minimize or Maximize, found "Minimze" (did you mean "Minimize"?)`,
		"max: 3 x;":                      "lp_solve",
		"min x y":                        `f:1: expected +, - or Subject To, found "y"`,
		"min x\nmax x":                   "f:2: the file has a second objective",
		"min x +\nst":                    "f:2: expected a term",
		"min nan x":                      `f:1: "nan" is not a number`,
		"min 1,5 x":                      `f:1: "1,5" is not a number`,
		"min 1.2.3 x":                    `f:1: "1.2.3" is not a number`,
		"min inf x":                      `f:1: the coefficient of "x" is infinite`,
		"min x^2":                        "within brackets",
		"min [ x^2 ]":                    "f:1: the objective's ] must be followed by / 2",
		"min [ x^3 ]/2":                  "expected the exponent 2",
		"min [ x ]/2":                    "brackets hold only quadratic terms",
		"min\nst\nc: x + 2 x >= 1":       `f:3: duplicate entry: row "c" has "x" twice`,
		"min\nst\nc: x >= NaN":           `f:3: "NaN" is not a number`,
		"min\nst\nc: x >= y":             "with the variables on its left",
		"min\nst\nc: x >= 2 y + z <= 3":  "f:3: expected a new line",
		"min\nst\nc: x + y\nd: x = 1":    `in row "c", found "d:"`,
		"min\nst\nc: 1 <= x >= 0":        "must both be <=",
		"min\nst\nc: x >= 1e30":          `f:3: "c" cannot meet`,
		"min\nst\nx = 1\nBonds\n x <= 1": `f:4: "Bonds" is not a section of an LP file (did you mean "Bounds"?)`,
		"min\nst\nc: [ x^2 ] / 2 <= 1":   "f:3: only the objective's ]",
		"min\nst\nc: [ x^2 + y^2 ] >= 1": `f:3: row "c": its quadratic terms are not convex`,
		"min\nst\nc: [ x^2 ] = 1":        "not convex",
		"min\nst\nc: b = 1 -> x <= 1":    "indicator",
		"min x\nbounds\n2 x <= 1":        "a bound has no coefficient",
		"min x\nbounds\nx fre":           `free after "x", found "fre"`,
		"min x\nGenerals\n x":            `f:3: "x" is under Generals: integer`,
		"min x\nBinary\n x":              "integer",
		"min x\nSemi-Continuous\n x":     "semi-continuous",
		"min x\nSOS\n s1: S1:: x:1":      "special ordered sets",
	} {
		read.Rejects(t, text+"\nEnd", want)
	}
}

func TestTruncatedFileIsRejected(t *testing.T) { read.RejectsEveryTruncation(t, whole) }

func FuzzRead(f *testing.F) {
	read.Fuzz(f, whole, "min x[1]\nst\nc: 0 <= 1\nc: x + 1e3 => -inf\nbounds\nx free\n1 = y\nend",
		"\\ SCIP STATISTICS\nmin +1 a-b +2 f(1,-2)\n\\* constant term = 7 *\\\nbounds\na-b <= 3\na-b Free\nend",
		"max x/2 + abs(x) + 2 y-z\nst\nx,y >= 0\n2(x + y) <= 1\nend", poolsFile)
}
