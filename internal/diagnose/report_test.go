package diagnose

import (
	"strings"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

func TestALargeSolveGivesASmallReportThatMarksTheMethodSwitch(t *testing.T) {
	const size, handed = 50_000, 40_000
	ones, names := make([]float64, size), make([]string, size)
	s := Solution{Tolerance: 1e-6}
	for k := range ones {
		ones[k], names[k] = 1, "name"
		step := admm.Progress{
			Iteration: k + 1,
			Method:    "admm",
			Primal:    float64(k % 7),
			Dual:      float64(k % 11),
			Gap:       float64(k % 13),
			Penalty:   float64(1 + k%5),
		}
		if k >= handed {
			step.Method = "multipliers"
		}
		s.History = append(s.History, step)
	}
	s.Model = &qp.Model{
		A:         sparse.Diagonal(ones),
		Variables: names,
		Rows:      names,
		Lower:     ones,
		Upper:     ones,
		RowLower:  ones,
		RowUpper:  ones,
	}
	s.Result = &qp.Result{Status: admm.Optimal, X: ones, Y: ones, Z: ones}
	html, err := s.BuildReport("large.mps").HTML()
	if err != nil || len(html) > 150_000 {
		t.Fatalf("the page has %d bytes: %v", len(html), err)
	}
	for _, want := range []string{"by ADMM, and after iteration 40000 by the method of multipliers.", ">to multipliers<",
		"<title>Penalty</title>", "The first 200 of 100000"} {
		if !strings.Contains(string(html), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestAnInterruptedReadStillWritesReportAndCSV(t *testing.T) {
	s := Solution{Result: &qp.Result{Status: admm.Interrupted}, Model: new(qp.Model)}
	if html, err := s.BuildReport("plan.lp").HTML(); err != nil || !strings.Contains(string(html), "interrupted") {
		t.Errorf("got %s, %v", html, err)
	}
	if got := string(s.BuildOutputTable().FormatCSV(nil)); got != "kind,name,iterate,multiplier,violation\n" {
		t.Errorf("got %q", got)
	}
}
