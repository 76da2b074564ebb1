package diagnose

import (
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/sparse"
)

// BuildOutputTable has a line for each variable, and then for each row. The names of its columns
// tell a certificate, a ray and an unfinished iterate from a solution.
func (s Solution) BuildOutputTable() *output.Table {
	variables, rows := s.Model.Declared()
	names := slices.Concat(s.Model.Variables[:variables], s.Model.Rows[:rows])
	kind := output.Field{Name: "kind", Text: func(k int) string {
		if k < variables {
			return "variable"
		}
		return "row"
	}}
	values, multipliers := s.valueField(), output.Field{
		Name:    "multiplier",
		Numbers: slices.Concat(s.Z[:variables], s.rowMultipliers()),
	}
	results := []output.Field{values, multipliers}
	switch {
	case s.Status == admm.Infeasible:
		multipliers.Name = "certificate"
		results = []output.Field{multipliers}
	case s.Status == admm.Unbounded:
		values.Name = "ray"
		results = []output.Field{values}
	case s.isUnfinished():
		results[0].Name = "iterate"
		results = append(results, output.Field{
			Name:    "violation",
			Numbers: slices.Concat(make([]float64, variables), s.violation()),
		})
	}
	return &output.Table{Rows: len(names), IDs: []output.Field{kind,
		{Name: "name", Text: func(k int) string { return names[k] }}}, Results: results}
}

// valueField holds x and then Ax. It is blank for a quadratic row, of which the model holds only a bound.
func (s Solution) valueField() output.Field {
	variables, rows := s.Model.Declared()
	values, blank := slices.Concat(s.values(), s.activity(variables)[:rows]), map[int]bool{}
	if a, ok := s.Model.A.(*sparse.Matrix); ok {
		for _, i := range a.Index[a.Start[variables]:] {
			blank[variables+int(i)] = s.Model.RowLower[i] != s.Model.RowUpper[i]
		}
	}
	return output.Field{Name: "value", Text: func(k int) string {
		if blank[k] {
			return ""
		}
		return new(output.SafeCells).Number(values[k] + 0)
	}}
}

// activity returns Ax, summed over the columns j < variables.
func (s Solution) activity(variables int) []float64 {
	activity := make([]float64, len(s.Model.Rows))
	if a, ok := s.Model.A.(*sparse.Matrix); ok {
		a.DoNonZero(func(i, j int, v float64) {
			if j < variables {
				activity[i] += v * s.X[j]
			}
		})
	}
	return activity
}
