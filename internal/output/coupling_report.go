package output

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
	"github.com/admm/admm/internal/report"
)

// A page stays readable with this many charts of fields.
const maxFieldCharts = 12

// BuildReport returns the HTML report of the result.
func (k *CouplingResult) BuildReport() report.Page {
	p := report.Page{
		Title: "Coupling", Subject: k.Subject, Notes: slices.Concat(k.ReadNotes, k.Notes),
		Status: k.describeStatus(), Unsolved: k.Status.Err() != nil,
	}
	if !math.IsNaN(k.Objective) {
		p.Figures = append(p.Figures, report.Figure{Label: "Objective", Value: FormatNumber(k.Objective)})
	}
	if k.Steps > 0 {
		p.Figures = append(p.Figures, report.Figure{Label: "Time steps", Value: strconv.Itoa(k.Steps)})
	}
	p.Figures = append(p.Figures, report.Figure{Label: "Rounds", Value: strconv.Itoa(k.Rounds)},
		report.Figure{Label: "Solver calls", Value: strconv.Itoa(k.Calls)},
		report.Figure{Label: "Time", Value: FormatDuration(k.SetupTime + k.SolveTime)})
	if len(k.History) > 0 {
		p.Charts = append(p.Charts, k.residualChart())
	}
	if k.Calls > 0 {
		p.Bars = append(p.Bars, k.timeBars())
	}
	fields := k.fieldCharts()
	if len(fields) > maxFieldCharts {
		p.Notes = append(p.Notes, fmt.Sprintf("%d more charts of fields are left out; --json or -o gives every value",
			len(fields)-maxFieldCharts))
	}
	p.Charts = append(p.Charts, fields[:min(len(fields), maxFieldCharts)]...)
	for _, l := range k.tables() {
		p.Tables = append(p.Tables, ReportTable(l.title, l.rows[0], len(l.rows)-1, func(k int) []string {
			return l.rows[k+1]
		}))
	}
	return p
}

func (k *CouplingResult) describeStatus() string {
	switch {
	case len(k.Conflict) > 0:
		return fmt.Sprintf("Infeasible: the models cannot agree on the %s listed below.",
			FormatCount(len(k.Conflict), "field"))
	case k.Status.Err() != nil:
		return fmt.Sprintf("Not solved, since %v.", k.Status.Err())
	case len(k.Noise) > 0:
		return "The participants agree on their fields as closely as their noise allows."
	case k.Status == admm.Optimal:
		return fmt.Sprintf("Optimal: the participants agree on their fields, at the best joint objective, to the tolerance of %.3g.", k.Tolerance)
	}
	return fmt.Sprintf("Converged: the participants agree on their fields, to the tolerance of %.3g.", k.Tolerance)
}

func (k *CouplingResult) residualChart() report.Chart {
	values, multipliers := report.Series{Name: "values"}, report.Series{Name: "multipliers"}
	for _, p := range k.History {
		values.X, values.Y, multipliers.Y = append(values.X, float64(p.Iteration)), append(values.Y, p.Primal), append(multipliers.Y, p.Dual)
	}
	chart := report.Chart{
		Title: "Residuals", Caption: "The largest relative error of any field, in each round.",
		Series: []report.Series{values},
		X:      report.Axis{Label: "Round", Whole: true},
		Y: report.Axis{
			Label: "Relative error",
			Log:   true,
			Marks: []report.Mark{{Label: "tolerance", At: k.Tolerance}},
		},
	}
	multipliers.X = values.X
	if slices.Max(multipliers.Y) > 0 {
		chart.Series = append(chart.Series, multipliers)
	}
	return chart
}

func (k *CouplingResult) timeBars() report.Bars {
	bars := report.Bars{Title: "Time in each participant", Caption: "Calls that overlap count for each of them."}
	for _, u := range k.Usage {
		bars.Bars = append(bars.Bars, report.Bar{Label: u.Name, Size: u.Time.Seconds(), Text: FormatDuration(u.Time)})
	}
	return bars
}

// RecordStep appends step to each field's history: its mean and range in the first participant that has it.
func (k *CouplingResult) RecordStep(step *couple.Result) {
	if k.fieldHistories == nil {
		k.fieldHistories = map[string]report.Series{}
	}
	for name := range step.Errors {
		if participants := (&CouplingResult{Result: step}).findParticipants(name); len(participants) > 0 {
			v, s := step.Fields[participants[0]][name], k.fieldHistories[name]
			s.Name, s.Y = participants[0], append(s.Y, floats.Sum(v)/float64(len(v)))
			s.Low, s.High = append(s.Low, slices.Min(v)), append(s.High, slices.Max(v))
			k.fieldHistories[name] = s
		}
	}
}

// fieldCharts plots the fields that have several values or time steps. The tables show the others.
func (k *CouplingResult) fieldCharts() (charts []report.Chart) {
	for _, name := range sortedKeys(k.Errors) {
		if history := k.fieldHistories[name]; len(history.Y) > 1 {
			charts = append(charts, report.Chart{
				Title: name + " over time", X: report.Axis{Label: "Time step", Whole: true},
				Y: report.Axis{Label: "Mean and range"}, Series: []report.Series{history},
			})
		}
		chart := report.Chart{
			Title: name,
			X:     report.Axis{Label: "Position in the array, from first to last"},
			Y:     report.Axis{Label: "Value"},
		}
		for _, participant := range k.findParticipants(name) {
			if v := k.Fields[participant][name]; len(v) > 1 {
				chart.Series = append(chart.Series, newNormalizedSeries(participant, v))
			}
		}
		if len(chart.Series) == 0 {
			continue
		}
		if len(chart.Series) > 1 {
			chart.Caption = "Where the participants agree, one line hides the other."
		}
		charts = append(charts, chart)
		if y := k.Multipliers[name]; len(y) > 1 {
			charts = append(charts, report.Chart{
				Title:  name + ": multipliers",
				X:      chart.X,
				Y:      report.Axis{Label: "y"},
				Series: []report.Series{newNormalizedSeries("", y)},
			})
		}
	}
	return charts
}

// newNormalizedSeries plots v against equally spaced x in [0, 1], so that meshes of different sizes share an axis.
func newNormalizedSeries(name string, v []float64) report.Series {
	s := report.Series{Name: name, X: make([]float64, len(v)), Y: v}
	for i := range v {
		s.X[i] = float64(i) / float64(len(v)-1)
	}
	return s
}
