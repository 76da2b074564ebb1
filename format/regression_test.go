package format_test

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/admm/admm/qp"
)

// publicDataDirectory holds the public test sets. It is beside the repository, whose licence does not cover them.
const publicDataDirectory = "../../shared/data"

// regressionMaxIterations is above every iteration ceiling, and ends a failing solve early.
const regressionMaxIterations = 20_000

// A publicSet is a directory of publicDataDirectory, with its iteration ceilings. The ceilings are about 15% above the
// counts that TestPublicSetsMatchReference logs under -v. Where no solve ends with an ADMM step, both
// methods have the same ceiling.
type publicSet struct {
	name string
	// maxIterations bounds the iterations of each problem, by the method that took the last step.
	maxIterations map[qp.Method]int
	// maxMeanIterations bounds the geometric mean of the iterations, where a count of zero is taken as 1.
	maxMeanIterations float64
	// hasRoundedObjectives accepts an error of one unit in the last digit of a reference objective.
	hasRoundedObjectives bool
	// skipped lists the problems that take about a second or more, where the set is tested only in part.
	skipped []string
	// mayFail lists the problems that may be rejected or end inconclusively. They count toward no ceiling.
	mayFail []string
}

var publicSets = []publicSet{
	{
		name:              "maros-meszaros",
		maxIterations:     map[qp.Method]int{qp.ADMM: 81, qp.Multipliers: 81},
		maxMeanIterations: 12.8,
	},
	{
		name:              "netlib",
		maxIterations:     map[qp.Method]int{qp.ADMM: 55, qp.Multipliers: 55},
		maxMeanIterations: 19.0,
	},
	{
		name:              "netlib-infeasible",
		maxIterations:     map[qp.Method]int{qp.ADMM: 110, qp.Multipliers: 110},
		maxMeanIterations: 6.2,
	},
	{
		name:              "hard-cases",
		maxIterations:     map[qp.Method]int{qp.ADMM: 11, qp.Multipliers: 11},
		maxMeanIterations: 3.5,
		mayFail:           []string{"hidden-saddle"}, // nonconvex
	},
	{
		name:                 "cblib",
		maxIterations:        map[qp.Method]int{qp.ADMM: 39, qp.Multipliers: 39},
		maxMeanIterations:    14.3,
		hasRoundedObjectives: true,
	},
	{
		name:                 "sdplib",
		maxIterations:        map[qp.Method]int{qp.ADMM: 320, qp.Multipliers: 340},
		maxMeanIterations:    19.9,
		hasRoundedObjectives: true,
		skipped:              []string{"maxG11", "qap6", "qap7", "theta3", "truss8"},
	},
}

// readPublicSet skips the test under -short, or if publicDataDirectory is absent.
func readPublicSet(t *testing.T, name string) []referenceProblem {
	t.Helper()
	if testing.Short() {
		t.Skip("the public test sets are skipped under -short")
	}
	if _, err := os.Stat(publicDataDirectory); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the public test sets are skipped, because %s is absent", publicDataDirectory)
	}
	return readReferenceProblems(t, filepath.Join(publicDataDirectory, name))
}

// An iterationCount is the cost of a correct solve. The zero value marks a problem that was not counted.
type iterationCount struct {
	method     qp.Method
	iterations int
}

// checkProblem solves the problem and compares the objective as qpbench.py and conebench.py do.
func (s publicSet) checkProblem(t *testing.T, problem referenceProblem) iterationCount {
	result, err := qp.Solve(t.Context(), problem.readModel(t), qp.Options{MaxIterations: regressionMaxIterations})
	mayFail := slices.Contains(s.mayFail, problem.name)
	if mayFail && isInconclusive(result) {
		t.Logf("accepted an inconclusive result: %v", err)
		return iterationCount{}
	}
	maxError := 1e-4 * (1 + math.Abs(problem.objective))
	if s.hasRoundedObjectives {
		maxError = max(maxError, problem.lastDigitUnit)
	}
	problem.checkResult(t, result, err, maxError)
	if mayFail {
		return iterationCount{}
	}
	if ceiling := s.maxIterations[result.Method]; result.Iterations > ceiling {
		t.Errorf("%d iterations, ending in method %s; expected at most %d", result.Iterations, result.Method, ceiling)
	}
	return iterationCount{result.Method, max(result.Iterations, 1)}
}

// checkMeanIterations applies maxMeanIterations only if every problem was counted, so not to a subset chosen by -run.
func (s publicSet) checkMeanIterations(t *testing.T, counts []iterationCount) {
	expectedCount := len(counts) - len(s.skipped) - len(s.mayFail)
	counts = slices.DeleteFunc(counts, func(c iterationCount) bool { return c.iterations == 0 })
	maxIterations := map[qp.Method]int{}
	logSum := 0.0
	for _, count := range counts {
		maxIterations[count.method] = max(maxIterations[count.method], count.iterations)
		logSum += math.Log(float64(count.iterations))
	}
	mean := math.Exp(logSum / float64(len(counts)))
	t.Logf("%s: counted %d of %d problems; iterations have the geometric mean %.2f and the maxima %v",
		s.name, len(counts), expectedCount, mean, maxIterations)
	if len(counts) >= expectedCount && mean > s.maxMeanIterations {
		t.Errorf("the geometric mean of the iterations is %.2f; expected at most %g", mean, s.maxMeanIterations)
	}
}

func TestPublicSetsMatchReference(t *testing.T) {
	for _, set := range publicSets {
		t.Run(set.name, func(t *testing.T) {
			problems := readPublicSet(t, set.name)
			counts := make([]iterationCount, len(problems))
			t.Cleanup(func() { set.checkMeanIterations(t, counts) }) // runs after the parallel subtests
			for i, problem := range problems {
				if slices.Contains(set.skipped, problem.name) {
					continue
				}
				t.Run(problem.name, func(t *testing.T) {
					t.Parallel()
					counts[i] = set.checkProblem(t, problem)
				})
			}
		})
	}
}
