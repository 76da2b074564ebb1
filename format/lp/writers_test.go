package lp_test

import (
	"strings"
	"testing"

	"github.com/admm/admm/format/lp"
	"github.com/admm/admm/qp"
)

const poolsFile = `max x + user
st
 a: x + lazy <= 9
User Cuts
 cut: x <= 1
Lazy Constraints
 b: x <= 5
Lazy Constraints 2
 user <= 4
end`

func TestLazyConstraintsAreRowsAndUserCutsAreNotEnforced(t *testing.T) {
	read.Accepts(t, poolsFile,
		"max 1*x 1*user 0*lazy; a: 1*x 1*lazy [-Inf 9]; cut: 1*x [-Inf +Inf]; b: 1*x [-Inf 5]; row#4: 1*user [-Inf 4]",
		`f:5: row "cut" is a user cut`)
}

func TestUnsupportedGurobiSectionsAreRejected(t *testing.T) {
	read.Rejects(t, "min x\nGeneral Constraints\n g: x = ABS ( y )\nend", "f:3: General Constraints: general")
	read.Rejects(t, "min x\nPWLObj\n x: (0, 1) (1, 2)\nend", "f:3: PWLObj:")
}

func TestFreeKeepsOnlyASoleUpperBound(t *testing.T) {
	read.Accepts(t, "min x\nbounds\nx <= -2\n x Free\nend", "min 1*x; x [-Inf -2]", `f:4: variable "x" is free after`)
	read.Accepts(t, "min x\nbounds\nx free\nx <= 3\nend", "min 1*x; x [-Inf 3]", "")
	read.Accepts(t, "min x\nbounds\n1 <= x <= 3\nx free\nend", "min 1*x; x [-Inf +Inf]", "")
}

func TestConstantCommentCountsOnlyInTheObjective(t *testing.T) {
	const comment = "\\* constant term = -1.5e+03 *\\\n"
	read.Accepts(t, "max\n x\n"+comment+"end", "max 1*x -1500", "f:3: the objective has the constant -1500")
	read.Accepts(t, comment+"max x\nst\n"+comment+"end", "max 1*x", "")
	read.Rejects(t, "max x - 1500\n"+comment+"end", "f:2: this comment gives the objective the constant -1500")
	read.Rejects(t, "max x\n\\* constant term = 1,5 *\\\nend", `f:2: the constant term "1,5" is not a number`)
}

func TestSignsInNamesDependOnTheWriter(t *testing.T) {
	const body = "min +2 NY-LA -1 x-1 +1 c++\nbounds\n-inf <= NY-LA <= 4\nend"
	for _, header := range []string{
		"\\ SCIP STATISTICS\n",
		"\\ File written by HiGHS .lp file handler\n",
		"\\ Model m\n\\ LP format - for model browsing. Use MPS format to capture full model detail.\n",
	} {
		read.Accepts(t, header+body, "min 2*NY-LA -1*x-1 1*c++; NY-LA [-Inf 4]", "")
		read.Rejects(t, header+"min x + y\nst\nx-2y >= 1\nend", `"x-2y" may be a name or an expression`)
	}
	read.Rejects(t, "min\n +2 NY-LA +1 BOS-SF\nend", `f:2: "NY-LA" may be one name or a difference`)
	read.Accepts(t, "min 2 x-y\nbounds\ny <= 1\nend", "min 2*x -1*y; y [0 1]", "")
	read.Accepts(t, "min 2x-y\nend", "min 2*x -1*y", "")
}

func TestTypedExpressionsAreRejected(t *testing.T) {
	for terms, cause := range map[string]string{
		"x/2": "no division", "3x/4.5": "no division", "x/y": "no division", "x / 2": "no division",
		"1/2 x": "no division", "z/2 + z/3": "no division", "f(1)/2": "no division",
		"2(x + y)": "no parentheses", "2 (3 x - y)": "no parentheses", "2(x-y)": "no parentheses",
		"(x+y)/2": "no parentheses", "2 * (x)": "no parentheses", "x(y + 1)": "no parentheses",
		"abs(x)": "no parentheses", "max(x,y)": "no parentheses", "a(x-y)": "no parentheses",
		"|x|": "no parentheses", "2{x + y}": "no parentheses",
		"x,y": "own line", "x + y;": "own line", "x!": "own line",
	} {
		text := "max x + y + f(1)\nst\n c: " + terms + " <= 1\nend"
		read.Rejects(t, text, "f:3: ")
		read.Rejects(t, text, cause)
	}
	read.Rejects(t, "max x\nbounds\nx/2 <= 1\nend", `f:3: "x/2" may be a name or an expression in the variable "x"`)
	read.Rejects(t, "\\* Problem: edited *\\\nmax x + y\nst\n2(x + y) <= 1\nend", `f:4: "(x" may be a name or`)
}

func TestPunctuationInNamesIsKept(t *testing.T) {
	for _, name := range []string{
		"x(1,2)", "x(1,-2)", "f(NY~LA,1)", "f('c/2',1)", "f(NY-LA)", "km/h", "x(1)(2)", "v_{}", "x[1/2]", "max(3)", "x.1",
	} {
		read.Accepts(t, "min x + 2 "+name+"\nend", "min 1*x 2*"+name, "")
	}
	read.Accepts(t, "min z/2\nend", "min 1*z/2", `f:1: "z/2" is read as the name`)
	read.Accepts(t, "\\Problem name: m\nmin z/1 + z/2 + (1,2)\nend", "min 1*z/1 1*z/2 1*(1,2)", "")
}

func TestWriterRenamesWhatWouldBeReadAsAnExpression(t *testing.T) {
	var builder qp.Builder
	for _, name := range []string{"x", "y", "x,y", "(x", "abs(x)", "x;", "x[1,2]"} {
		builder.Variable(name)
	}
	model, err := builder.Model()
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if _, err := lp.Write(&text, model); err != nil {
		t.Fatal(err)
	}
	model, _, err = lp.Read(strings.NewReader(text.String()), "f")
	if err != nil {
		t.Fatal(err)
	}
	if names := strings.Join(model.Variables, " "); names != "x y x_y _x abs_x_ x_ x(1,2)" {
		t.Errorf("the names are %s", names)
	}
}
