package mps_test

import (
	"strings"
	"testing"

	"github.com/admm/admm/format/internal/modeltest"
	"github.com/admm/admm/format/mps"
)

var read = modeltest.Reader(mps.Read)

// plan returns a file of two columns with more lines, of which the first is line 8.
func plan(lines ...string) string {
	return "NAME plan\nROWS\n N cost\n L LIM2\nCOLUMNS\n x cost 1 LIM2 2\n y cost 3\n" + strings.Join(append(lines, "ENDATA"), "\n")
}

const planned = "min 1*x 3*y; LIM2: 2*x [-Inf 0]"

const fixed = `NAME          TWO WORDS
* Names with spaces, blank set names and a continued column.
ROWS
 N  COST
 G  ROW 1
COLUMNS
    COL 1     COST               1.5
              ROW 1               2.
    7         ROW 1              -.5   COST                 0
RHS
    RHS 1     ROW 1                4
BOUNDS
 UP           COL 1                9
 MI BND       7
QUADOBJ
    COL 1     7                    3
ENDATA`

func TestFixedFormatKeepsSpacesInNames(t *testing.T) {
	read.Accepts(t, fixed, "min 1.5*COL 1 0*7 P10=3 P01=3; ROW 1: 2*COL 1 -0.5*7 [4 +Inf]; COL 1 [0 9]; 7 [-Inf +Inf]", "")
}

func TestFreeFormatNeedsNoIndentOrCapitals(t *testing.T) {
	read.Accepts(t, "objsense\nmax\nrows\nn\tcost\ng RHS\ncolumns\nRANGES cost 1 RHS 0\nrhs\nRHS RHS 5\nendata",
		"max 1*RANGES; RHS: 0*RANGES [5 +Inf]", "")
}

func TestRangesFollowTheRowsType(t *testing.T) {
	for _, c := range [][4]string{
		{"L", "5", "2", "3 5"}, {"L", "5", "-2", "3 5"}, {"G", "5", "-2", "5 7"}, {"G", "5", "0", "5 5"},
		{"E", "5", "2", "5 7"}, {"E", "5", "-2", "3 5"}, {"E", "5", "1e30", "5 +Inf"}, {"L", "inf", "inf", "-Inf +Inf"},
	} {
		read.Accepts(t, "ROWS\n "+c[0]+" r\nRHS\n r "+c[1]+"\nRANGES\n set r "+c[2]+"\nENDATA", "min; r: ["+c[3]+"]", "")
	}
}

func TestBoundTypes(t *testing.T) {
	for lines, want := range map[string]string{
		" UP b x 4": "0 4", " LO x -4": "-4 +Inf", " FX b x 2": "2 2", " FR b x": "-Inf +Inf", " FR x": "-Inf +Inf",
		" FR x 0": "-Inf +Inf", " MI b x 0": "-Inf +Inf", " UP b x -1\n MI b x": "-Inf -1", " LO b x 1\n PL b x": "1 +Inf",
		" LO b x -1e20\n UP b x 1e19": "-Inf 1e+19", " LO b x 3\n UP b x 2": "3 2",
	} {
		read.Accepts(t, plan("BOUNDS", lines), planned+"; x ["+want+"]", "")
	}
}

func TestQuadraticSectionsAgree(t *testing.T) {
	for _, section := range []string{
		"QUADOBJ\n x x 2 y 1\n y y 4", "QSECTION cost\n y y 4\n y x 1\n x x 2", "QMATRIX\n x x 2\n x y 1\n y x 1\n y y 4",
	} {
		read.Accepts(t, plan(section), "min 1*x 3*y P00=2 P10=1 P01=1 P11=4; LIM2: 2*x [-Inf 0]", "")
	}
}

func TestAmbiguousSyntaxProducesAWarning(t *testing.T) {
	for _, c := range [][3]string{
		{plan("RHS", " b cost 7"), "min 1*x 3*y -7; LIM2: 2*x [-Inf 0]", "f:9: RHS on the objective row gives the constant -7"},
		{plan("RHS", " b LIM2 0", " b LIM2 6", " b LIM2 7"), planned, "the first, on line 9, is used (and 1 more like it)"},
		{plan("RANGES", " b cost 1"), planned, "range of N row"},
		{plan("BOUNDS", " UP b x -1"), planned + "; x [0 -1]", `f:9: variable "x" has a negative upper bound`},
		{plan("BOUNDS", " UP b x 1", " UP b x 2"), planned + "; x [0 1]", `f:10: column "x" already has such a bound`},
		{plan("BOUNDS", " UP b x 1", " UP c y 2"), planned + "; x [0 1]; y [0 2]", `further set, "c"`},
		{plan("BOUNDS", " PL b X"), "min 1*x 3*y 0*X; LIM2: 2*x [-Inf 0]", `becomes a new variable (did you mean "x"?)`},
		{plan(" y LIM2 1D2"), "min 1*x 3*y; LIM2: 2*x 100*y [-Inf 0]", "read as an exponent"},
		{plan(" y LIM2 1 $ a few words"), "min 1*x 3*y; LIM2: 2*x 1*y [-Inf 0]", "read as a comment"},
		{plan(" z cost 1", " y LIM2 4"), "min 1*x 3*y 1*z 0*y#4; LIM2: 2*x 4*y#4 [-Inf 0]", `f:9: column "y" is resumed`},
		{plan() + "\nQUADOBJ", planned, "f:9: the text after ENDATA is ignored"},
		{"ROWS\n N a\n N b\nCOLUMNS\n x b 2 a 1\nRHS\n b 5\nENDATA", "min 1*x", `row "b" is dropped`},
		{"OBJNAME b\nROWS\n N a\n N b\nCOLUMNS\n x b 2 a 1\nENDATA", "min 2*x", `row "a" is dropped`},
	} {
		read.Accepts(t, c[0], c[1], c[2])
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for lines, want := range map[string]string{
		" y LIMIT2 1":                     `f:8: row "LIMIT2" is not declared in ROWS (did you mean "LIM2"?)`,
		" y cost 1":                       `f:8: duplicate entry: column "y" is in row "cost" twice`,
		" x LIM2 1":                       `f:8: duplicate entry: column "x" is in row "LIM2" twice`,
		" y LIM2 NaN":                     `f:8: "NaN" is not a number`,
		" y LIM2 1,5":                     `f:8: "1,5" is not a number`,
		" y LIM2 1e999":                   `f:8: the entry of column "y" in row "LIM2" is infinite`,
		" y LIM2":                         "f:8: a line of COLUMNS holds a column, then",
		"BOUND":                           `f:8: "BOUND" is not a section of an MPS file (did you mean "BOUNDS"?)`,
		"ROWS\n L LIM2":                   `f:9: row "LIM2" is declared twice`,
		"ROWS\n LG r":                     `f:9: row "r" has the type "LG"`,
		"OBJSENSE\n UP":                   `f:9: OBJSENSE is "UP"`,
		"RHS\n b LIM2 -1e30":              `f:9: row "LIM2" cannot meet`,
		"RHS\n b cost inf":                "f:9: the objective's constant is infinite",
		"BOUNDS\n LO b x 1e30":            `f:9: column "x" cannot meet`,
		"BOUNDS\n XX b x 1":               `f:9: the bound type "XX"`,
		"BOUNDS\n UP b x":                 `f:9: "x" is not a number`,
		" m 'MARKER' 'INTORG'\n z cost 1": `f:9: column "z" is marked INTORG: integer`,
		" S1 m 'MARKER' 'SOSORG'":         "f:8: special ordered sets",
		"BOUNDS\n BV b x":                 "BV: integer",
		"BOUNDS\n UI b x 3":               "UI: integer",
		"BOUNDS\n SC b x 3":               "semi-continuous",
		"SOS":                             "special ordered sets",
		"QCMATRIX":                        "f:8: QCMATRIX needs the name",
		"QCMATRIX cost":                   "f:8: QCMATRIX names the objective",
		"QCMATRIX LIM2\n x y 1":           "f:9: QCMATRIX is not symmetric",
		"QSECTION LIM2\n x x -1":          `f:9: row "LIM2": its quadratic terms are not convex`,
		"QUADOBJ\n x y 1\n y x 1":         "f:10: duplicate entry: line 9",
		"QMATRIX\n x y 1":                 "f:9: QMATRIX is not symmetric",
		"QMATRIX\n x y 1\n y x 2":         "f:10: QMATRIX is not symmetric",
		"QMATRIX\n x y 1\n y x 1\n x y 1": "f:11: duplicate entry",
	} {
		read.Rejects(t, plan(lines), want)
	}
}

func TestTruncatedFileIsRejected(t *testing.T) { read.RejectsEveryTruncation(t, fixed) }

func FuzzRead(f *testing.F) {
	read.Fuzz(f, fixed, plan(" x LIM2 1 $", "RHS", " b cost 1D1", "RANGES", " LIM2 3", "BOUNDS", " FR x", "QMATRIX", " x y 1", " y x 1"),
		plan(" m 'MARKER' 'INTEND'", "OBJSENSE MAX", "QSECTION cost", " x x 2"),
		plan("QCMATRIX LIM2", " x x 2 y 1", " y x 1 y 3"),
		"*SENSE:Maximize\n* Format:     Free MPS\nOBJNAME cost\n"+
			plan("RHS", " b cost 7", "QCMATRIX LIM2", " x x 1", " x x 1"),
		poolsFile)
}

// Both state 2x + 4x² + 4xy + y² ≤ 0, which is 2x + τ ≤ 0 with τ ≥ (2x + y)².
func TestQuadraticRowsHaveTheirSectionsFactors(t *testing.T) {
	const want = "min 1*x 3*y 0*τ0; LIM2: 2*x 1*τ0 [-Inf 0]; τ0: 1*τ0 [0 +Inf]; τ1: [-0.5 +Inf]; τ2: 2*x 1*y [0 +Inf]; τ0 [-Inf +Inf]"
	named := strings.NewReplacer("τ0", "LIM2 (auxiliary 0)", "τ1", "LIM2 (auxiliary 1)", "τ2",
		"LIM2 (auxiliary 2)").Replace(want)
	read.Accepts(t, plan("QCMATRIX LIM2", " x x 4 y 2", " y x 2 y 1"), named, "")
	read.Accepts(t, plan("QSECTION LIM2", " x x 8 y 4", " y y 2"), named, "")
}
