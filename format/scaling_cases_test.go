package format_test

import (
	"errors"
	"math"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/format"
	"github.com/admm/admm/qp"
)

// scalingCaseMaxIterations ends a failing solve early. A solve that reaches it is inconclusive.
const scalingCaseMaxIterations = 50_000

// testdata/scaling-cases/SOURCE.txt defines the requirements.
func TestScalingCasesMatchReference(t *testing.T) {
	for _, problem := range readReferenceProblems(t, "testdata/scaling-cases") {
		t.Run(problem.name, func(t *testing.T) {
			t.Parallel()
			var result *qp.Result
			model, _, err := format.ReadFile(t.Context(), problem.path)
			if err == nil {
				result, err = qp.Solve(t.Context(), model, qp.Options{MaxIterations: scalingCaseMaxIterations})
			}
			switch {
			case result == nil && !errors.Is(err, admm.ErrInvalid):
				t.Fatal(err)
			case problem.required == "no wrong status" && isInconclusive(result):
				t.Logf("accepted an inconclusive result: %v", err)
			case problem.status != "rejected":
				problem.checkResult(t, result, err, 1e-4*math.Abs(problem.objective))
			case result != nil:
				t.Errorf("status is %s; expected an error that matches admm.ErrInvalid", result.Status)
			}
		})
	}
}
