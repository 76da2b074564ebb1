package format_test

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/format"
	"github.com/admm/admm/qp"
)

// A referenceProblem is a row of a test set's reference.csv.
type referenceProblem struct {
	name, path string
	status     admm.Status
	objective  float64 // NaN unless status is optimal
	// lastDigitUnit is one unit of the objective's last digit if it is written with an exponent, and otherwise zero.
	lastDigitUnit float64
	required      string // empty if the set has no such column
}

// readReferenceProblems reads reference.csv in directory.
func readReferenceProblems(t *testing.T, directory string) []referenceProblem {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(directory, "reference.csv"))
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(string(content))).ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatalf("reference.csv in %s has %d records: %v", directory, len(records), err)
	}
	var problems []referenceProblem
	for _, record := range records[1:] {
		fields := map[string]string{}
		for i, column := range records[0] {
			fields[column] = record[i]
		}
		problem := referenceProblem{
			name:      fields["name"],
			path:      filepath.Join(directory, fields["file"]),
			status:    admm.Status(fields["status"]),
			objective: math.NaN(),
			required:  fields["required"],
		}
		if problem.status == admm.Optimal {
			problem.objective, problem.lastDigitUnit = parseReferenceObjective(t, fields["objective"])
		}
		problems = append(problems, problem)
	}
	return problems
}

func parseReferenceObjective(t *testing.T, text string) (objective, lastDigitUnit float64) {
	t.Helper()
	objective, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatal(err)
	}
	mantissa, exponentText, hasExponent := strings.Cut(text, "e")
	if !hasExponent {
		return objective, 0
	}
	exponent, err := strconv.Atoi(exponentText)
	if err != nil {
		t.Fatal(err)
	}
	_, fraction, _ := strings.Cut(mantissa, ".")
	return objective, math.Pow10(exponent - len(fraction))
}

func (p referenceProblem) readModel(t *testing.T) *qp.Model {
	t.Helper()
	model, _, err := format.ReadFile(t.Context(), p.path)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// checkResult fails the test unless the status is p's and, if that is optimal, the objective is within maxError of p's.
func (p referenceProblem) checkResult(t *testing.T, result *qp.Result, err error, maxError float64) {
	t.Helper()
	if result == nil {
		t.Fatalf("the model was rejected: %v", err)
	}
	if result.Status != p.status {
		t.Fatalf("status is %s with objective %.9g after %d iterations; expected %s with objective %.9g",
			result.Status, result.Objective, result.Iterations, p.status, p.objective)
	}
	if p.status == admm.Optimal && !(math.Abs(result.Objective-p.objective) <= maxError) {
		t.Fatalf("objective is %.9g; expected %.9g within %.1e", result.Objective, p.objective, maxError)
	}
}

// isInconclusive reports whether the model was rejected, or the solve ended with neither a solution nor a certificate.
func isInconclusive(result *qp.Result) bool {
	if result == nil {
		return true
	}
	return result.Status != admm.Optimal && result.Status != admm.Infeasible && result.Status != admm.Unbounded
}
