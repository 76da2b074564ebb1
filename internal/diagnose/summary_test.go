package diagnose

import (
	"strconv"
	"strings"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

func TestControlCharactersInNamesAreEscaped(t *testing.T) {
	names, one := []string{"\x1b[2J\u009b\u202e\xffé"}, []float64{1}
	model := &qp.Model{
		Variables: names, Rows: names, A: sparse.Diagonal(one),
		Lower: one, Upper: one, RowLower: one, RowUpper: one, RowCompliance: one,
	}
	for _, status := range []admm.Status{admm.Optimal, admm.Infeasible, admm.Unbounded} {
		text := Solution{Result: &qp.Result{Status: status, X: one, Y: one, Z: one}, Model: model}.FormatSummary()
		if !strings.Contains(text, `\x1b[2J\u009b\u202e`+"\ufffdé") || strings.ContainsAny(text, "\x1b\u009b\u202e") {
			t.Errorf("got %q", text)
		}
	}
}

func TestLongListsAreCutAndSaySo(t *testing.T) {
	s := Solution{Result: &qp.Result{Status: admm.Optimal}, Model: new(qp.Model)}
	for j := range 100 {
		s.Model.Variables, s.X = append(s.Model.Variables, "v"+strconv.Itoa(j)), append(s.X, float64(j%2))
	}
	text := s.FormatSummary()
	if strings.Count(text, "  v") != output.MaxListed || !strings.Contains(text, "50 zeros left out") ||
		!strings.Contains(text, "and 30 more") {
		t.Errorf("got\n%s", text)
	}
}
