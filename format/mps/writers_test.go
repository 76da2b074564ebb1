package mps_test

import (
	"strings"
	"testing"

	"github.com/admm/admm/format/internal/modeltest"
	"github.com/admm/admm/format/mps"
)

const poolsFile = `ROWS
 N cost
USERCUTS
 L cut
LAZYCONS
 L a
 G2 b
COLUMNS
 x cost 1 cut 1
 x a 1 b 1
RHS
 rhs cut 1 a 5
 rhs b 2
ENDATA`

func TestLazyConstraintsAreRowsAndUserCutsAreNotEnforced(t *testing.T) {
	read.Accepts(t, poolsFile, "min 1*x; cut: 1*x [-Inf +Inf]; a: 1*x [-Inf 5]; b: 1*x [2 +Inf]",
		`f:4: row "cut" is a user cut`)
	read.Rejects(t, "LAZYCONS\n N a\nENDATA", `f:2: row "a" has the type N`)
}

func TestSenseCommentCountsUnlessOBJSENSEIsGiven(t *testing.T) {
	maximized := strings.Replace(planned, "min", "max", 1)
	read.Accepts(t, "*SENSE:Maximize\n"+plan(), maximized, "f:1: the objective is maximized")
	read.Accepts(t, "*SENSE:Minimize\n"+plan(), planned, "")
	read.Accepts(t, "*SENSE:Maximize\nOBJSENSE\n MAX\n"+plan(), maximized, "")
	read.Accepts(t, "*SENSE:Minimize\nOBJSENSE MAX\n"+plan(), maximized, "OBJSENSE on line 2 contradicts")
	read.Accepts(t, "*SENSE:Maximize\nOBJSENSE MIN\n"+plan(), planned, "OBJSENSE on line 2 contradicts")
	read.Accepts(t, plan("*SENSE:Maximize"), planned, "")
}

func TestConstantHasGLPKsSignInItsFiles(t *testing.T) {
	read.Accepts(t, "* Problem:    plan\n* Format:     Free MPS\n*\n"+plan("RHS", " RHS1 cost 7"),
		"min 1*x 3*y 7; LIM2: 2*x [-Inf 0]", "since GLPK wrote the file")
}

func TestOBJNAMEMustSelectAnNRow(t *testing.T) {
	read.Rejects(t, "OBJNAME LIM2\n"+plan(), `f:1: OBJNAME is "LIM2", but ROWS has no N row`)
	read.Rejects(t, "ROWS\n N a\n N b\nOBJNAME b\nENDATA", `f:4: OBJNAME "b" must come before ROWS`)
	read.Accepts(t, plan("OBJNAME cost"), planned, "")
}

func TestOnlyTwoEqualDiagonalEntriesOfQCMATRIXAreAdded(t *testing.T) {
	expected, _, err := mps.Read(strings.NewReader(plan("QCMATRIX LIM2", " x x 4")), "f")
	if err != nil {
		t.Fatal(err)
	}
	read.Accepts(t, plan("QCMATRIX LIM2", " x x 2", " x x 2"), modeltest.Describe(expected), "f:10: QCMATRIX lists")
	read.Rejects(t, plan("QCMATRIX LIM2", " x x 2", " x x 3"), "f:10: duplicate entry")
	read.Rejects(t, plan("QCMATRIX LIM2", " x x 2", " x x 2", " x x 2"), "f:11: duplicate entry")
	read.Rejects(t, plan("QMATRIX", " x x 2", " x x 2"), "f:10: duplicate entry")
}

func TestMirrorEntriesThatDifferByRoundoffAreAveraged(t *testing.T) {
	read.Accepts(t, plan("QMATRIX", " x y 99999", " y x 100001"),
		"min 1*x 3*y P10=100000 P01=100000; LIM2: 2*x [-Inf 0]", "")
}
