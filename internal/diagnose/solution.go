// Package diagnose presents a solved model: its conflicts, rays and shadow prices. It also applies soft
// constraints and warm starts by name.
package diagnose

import (
	"math"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/qp"
)

// A Solution is the outcome of admm solve.
type Solution struct {
	*qp.Result
	Model     *qp.Model
	ReadNotes []string
	Read      time.Duration
	Tolerance float64
	History   []admm.Progress // kept only for a report
}

// values returns the values of the file's own variables.
func (s Solution) values() []float64 {
	variables, _ := s.Model.Declared()
	return s.X[:variables]
}

// rowMultipliers returns those of the file's own rows.
func (s Solution) rowMultipliers() []float64 {
	if _, rows := s.Model.Declared(); s.Status == admm.Infeasible {
		return s.Y[:rows]
	}
	return s.Model.RowMultipliers(s.X, s.Y)
}

// violation returns that of the file's own rows.
func (s Solution) violation() []float64 {
	_, rows := s.Model.Declared()
	return s.Violation[:min(rows, len(s.Violation))]
}

// isUnfinished reports whether s.Status is none of Optimal, Infeasible and Unbounded.
func (s Solution) isUnfinished() bool {
	return s.Status != admm.Optimal && s.Status != admm.Infeasible && s.Status != admm.Unbounded
}

func (s Solution) hasCrossedBounds() bool { return len(s.CrossedRows)+len(s.CrossedBounds) > 0 }

func selectByIndex[T any](all []T, indices []int) []T {
	picked := make([]T, len(indices))
	for k, i := range indices {
		picked[k] = all[i]
	}
	return picked
}

// FormatSummary returns the result as text for a terminal.
func (s Solution) FormatSummary() string {
	var p output.TextWriter
	s.writeHead(&p)
	for _, list := range s.explanations() {
		if list.title != "" {
			p.WriteLine("")
			p.WriteLine("%s:", list.title)
			p.WriteTable(list.count, list.cells)
		}
		if list.advice != nil {
			p.WriteLine("")
		}
		for _, line := range list.advice {
			p.WriteLine("%s", line)
		}
	}
	return p.String()
}

func (s Solution) writeHead(p *output.TextWriter) {
	if err := s.Status.Err(); err != nil {
		p.WriteLine("Status      %s: %v", s.Status, err)
	} else {
		p.WriteLine("Status      %s", s.Status)
	}
	if !math.IsNaN(s.Objective) {
		p.WriteLine("Objective   %.9g", s.Objective)
		p.WriteLine("Errors      primal %.1e, dual %.1e, gap %.1e (tolerance %.3g)", s.Primal, s.Dual, s.Gap, s.Tolerance)
	}
	if s.Iterations > 0 {
		p.WriteLine("Iterations  %d, ending with %s", s.Iterations, s.Method)
	}
	variables, rows := s.Model.Declared()
	p.WriteLine("Size        %s, %s", output.FormatCount(variables, "variable"), output.FormatCount(rows, "row"))
	if cones := s.countCones(); cones != "" {
		p.WriteLine("Cones       %s", cones)
	}
	p.WriteLine("Time        %s, after %s of reading", output.FormatDuration(s.SetupTime+s.SolveTime), output.FormatDuration(s.Read))
}

// valueList lists the variables. It omits the zeros if there are more than maxListed variables.
func (s Solution) valueList() explanation {
	title := "Values"
	if s.Status != admm.Optimal {
		title = "Values at the best iterate, which is not a solution"
	}
	var listed []int
	values := s.values()
	for j, x := range values {
		if x != 0 || len(values) <= output.MaxListed {
			listed = append(listed, j)
		}
	}
	if zeros := len(values) - len(listed); zeros > 0 {
		title += " (" + output.FormatCount(zeros, "zero") + " left out)"
	}
	return explanation{title: title, header: []string{"variable", "value"}, count: len(listed),
		cells: func(k int) []string {
			return []string{s.Model.Variables[listed[k]], output.FormatSigned(s.X[listed[k]])}
		}}
}
