package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/internal/report"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

// An error below this is rounding, and would only stretch the chart's axis.
const smallestCharted = 1e-16

var methodNames = map[string]struct{ short, full string }{
	string(qp.ADMM): {"ADMM", "ADMM"}, string(qp.Multipliers): {"multipliers", "the method of multipliers"},
}

// BuildReport returns the HTML report of the result.
func (s Solution) BuildReport(file string) report.Page {
	p := report.Page{
		Title: s.problemKind(), Subject: file, Status: s.describeStatus(), Unsolved: s.Status != admm.Optimal,
		Figures: s.figures(), Notes: slices.Concat(s.ReadNotes, s.Notes),
	}
	if cones := s.countCones(); cones != "" {
		p.Notes = append(p.Notes, "Cones: "+cones+".")
	}
	lists := s.explanations()
	if s.Status == admm.Optimal {
		lists = append(lists, s.listShadowPrices())
	}
	if s.Status == admm.Optimal && s.violatedSoftRows().count > 0 {
		p.Status += " Soft limits are violated, and the objective includes the cost of that."
	}
	if len(lists) > 1 {
		lists = append(lists[1:], lists[0]) // the plain values say least, and go last
	}
	for _, list := range lists {
		advice := strings.Join(list.advice, " ")
		if list.title == "" {
			p.Status += " " + advice
		} else if list.count > 0 {
			table := output.ReportTable(list.title, list.header, list.count, list.cells)
			table.Caption, table.Kinds = table.Caption+advice, list.header[0] == "kind"
			p.Findings = append(p.Findings, table)
		}
	}
	if len(s.History) > 0 {
		p.Charts = s.historyCharts()
	}
	p.Pictures = slices.Concat(plotSparsity("The rows' coefficients, A", s.Model.A),
		plotSparsity("The objective's products, P", s.Model.P))
	return p
}

func (s Solution) problemKind() string {
	switch _, rows := s.Model.Declared(); {
	case s.Model.A == nil:
		return "A model that was not read"
	case slices.ContainsFunc(s.Model.Cones, func(c qp.Cone) bool { return c.Kind == qp.Semidefinite }):
		return "A semidefinite program"
	case slices.ContainsFunc(s.Model.Cones, func(c qp.Cone) bool { return c.First < rows || c.Kind == qp.Power }):
		return "A conic program"
	case len(s.Model.Cones) > 0:
		return "A program with quadratic rows"
	case countNonzeros(s.Model.P) > 0:
		return "A quadratic program"
	}
	return "A linear program"
}

func (s Solution) describeStatus() string {
	best, worst := "least", max(s.Primal, s.Dual, s.Gap)
	if s.Model.Maximize {
		best = "greatest"
	}
	switch {
	case s.Status == admm.Optimal:
		return fmt.Sprintf("Optimal: the %s objective is %.9g. The solution was checked on the original data, where no relative error exceeds the tolerance of %.3g.",
			best, s.Objective, s.Tolerance)
	case s.hasCrossedBounds():
		return "Infeasible: no value lies between a lower bound and a smaller upper bound."
	case s.Status == admm.Infeasible:
		return "Infeasible: no point meets all the limits. Those listed below cannot hold together, and the certificate was checked on the original data."
	case s.Status == admm.Unbounded:
		return fmt.Sprintf("Unbounded: there is no %s objective. From a point that meets every limit, it improves for ever in the direction below.", best)
	case math.IsNaN(worst):
		return fmt.Sprintf("Not solved, since %v.", s.Status.Err())
	}
	return fmt.Sprintf("Not solved, since %v. This page shows the best iterate, whose largest relative error is %.1e against a tolerance of %.3g.",
		s.Status.Err(), worst, s.Tolerance)
}

func (s Solution) figures() (figures []report.Figure) {
	add := func(label, value string) { figures = append(figures, report.Figure{Label: label, Value: value}) }
	if !math.IsNaN(s.Objective) {
		add("Objective", output.FormatNumber(s.Objective))
		add("Largest error", fmt.Sprintf("%.1e", max(s.Primal, s.Dual, s.Gap)))
	}
	variables, rows := s.Model.Declared()
	add("Variables", strconv.Itoa(variables))
	add("Rows", strconv.Itoa(rows))
	add("Iterations", strconv.Itoa(s.Iterations))
	add("Time to solve", output.FormatDuration(s.SetupTime+s.SolveTime))
	return figures
}

// historyCharts plots the errors, and the penalty if it moved, with a mark where one method handed over to the other.
func (s Solution) historyCharts() []report.Chart {
	steps, first := report.Axis{Label: "Iteration", Whole: true}, s.History[0]
	errors := []report.Series{{Name: "primal"}, {Name: "dual"}, {Name: "gap"}}
	penalties := []report.Series{{Name: methodNames[first.Method].short}}
	caption, last := "The steps were taken by "+methodNames[first.Method].full, first
	for _, p := range s.History {
		for i, e := range [...]float64{p.Primal, p.Dual, p.Gap} {
			errors[i].X, errors[i].Y = append(errors[i].X, float64(p.Iteration)), append(errors[i].Y, max(e, smallestCharted))
		}
		if name := methodNames[p.Method]; p.Method != last.Method {
			penalties = append(penalties, report.Series{Name: name.short})
			steps.Marks = append(steps.Marks, report.Mark{Label: "to " + name.short, At: float64(last.Iteration)})
			caption += fmt.Sprintf(", and after iteration %d by %s", last.Iteration, name.full)
		}
		run := &penalties[len(penalties)-1]
		run.X, run.Y, last = append(run.X, float64(p.Iteration)), append(run.Y, p.Penalty), p
	}
	residuals := report.Chart{
		Title: "Residuals", X: steps, Series: errors, Caption: caption + ". " + s.describeTermination(),
		Y: report.Axis{Label: "Relative error", Log: true, Marks: []report.Mark{{Label: "tolerance", At: s.Tolerance}}},
	}
	if !slices.ContainsFunc(s.History, func(p admm.Progress) bool { return p.Penalty != first.Penalty }) {
		residuals.Caption += fmt.Sprintf(" The penalty ρ stayed at %.3g.", first.Penalty)
		return []report.Chart{residuals}
	}
	return []report.Chart{residuals, {
		Title: "Penalty", X: steps, Y: report.Axis{Label: "ρ", Log: true}, Series: penalties,
		Caption: "The solver sets ρ itself. It is ADMM's common level, or the inverse of the dual regularization in the method of multipliers.",
	}}
}

// describeTermination returns the caption that explains the last iterations of the residual chart.
func (s Solution) describeTermination() string {
	switch last := s.History[len(s.History)-1]; {
	case s.Status == admm.Infeasible || s.Status == admm.Unbounded:
		return "With no optimum to reach, the errors need not fall: the steps give the certificate."
	case s.Status == admm.Optimal && !(max(last.Primal, last.Dual, last.Gap) <= s.Tolerance):
		return "A last correction, which is not drawn, brought all three errors under the tolerance."
	}
	return "A solution needs all three errors under the tolerance."
}

func countNonzeros(a mat.Matrix) (count int) {
	if m, ok := a.(*sparse.Matrix); ok {
		m.DoNonZero(func(int, int, float64) { count++ })
	}
	return count
}

// plotSparsity returns an image of the sparsity pattern of a, or nil if a has no nonzeros.
func plotSparsity(title string, a mat.Matrix) []report.Picture {
	count := countNonzeros(a)
	if count == 0 {
		return nil
	}
	m := a.(*sparse.Matrix)
	picture := report.Pattern(title, m)
	picture.Caption = fmt.Sprintf("%d × %d, with %s. %s", m.Rows, m.Cols, output.FormatCount(count, "nonzero"), picture.Caption)
	return []report.Picture{picture}
}
