package main

import (
	"fmt"

	"github.com/admm/admm"
	"github.com/admm/admm/fit/denoise"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/internal/report"
)

// denoiseResult is the outcome of admm denoise. Its subject is nil if it was interrupted while reading.
type denoiseResult struct {
	denoise.Summary
	subject           denoiser
	lambda, tolerance float64
	notes             []string
	durations         output.Timings
}

type denoiseJSON struct {
	output.Header
	Lambda    output.Number `json:"lambda"`
	Objective output.Number `json:"objective"`
	Gap       output.Number `json:"gap"`
	Notes     []string      `json:"notes"`
	Image     *imageJSON    `json:",embed"`
	Series    *seriesJSON   `json:",embed"`
}

func (d *denoiseResult) FormatJSON() ([]byte, error) {
	result := denoiseJSON{
		Header: output.NewHeader(d.Status, d.Iterations, d.durations), Notes: d.notes,
		Lambda: output.Number(d.lambda), Objective: output.Number(d.Objective), Gap: output.Number(d.Gap),
	}
	if d.subject != nil {
		d.subject.addJSON(&result)
	}
	return output.MarshalLine(&result)
}

func (d *denoiseResult) FormatSummary() string {
	var p output.TextWriter
	p.WriteLine("Status          %s", d.Status)
	if d.subject == nil {
		return p.String()
	}
	for _, figure := range d.subject.listFigures() {
		p.WriteLine("%-15s %s", figure.Label, figure.Value)
	}
	p.WriteLine("Lambda          %s", output.FormatNumber(d.lambda))
	p.WriteLine("Objective       %.9g, gap %.1e (tolerance %.3g)", d.Objective, d.Gap, d.tolerance)
	p.WriteLine("Time            %s for %s, after %s of reading", output.FormatDuration(d.durations.Solve),
		output.FormatCount(d.Iterations, "iteration"), output.FormatDuration(d.durations.Read))
	return p.String()
}

func (d *denoiseResult) describeStatus() string {
	if d.Status != admm.Optimal {
		return fmt.Sprintf("This is the best iterate and not the optimum, since %v. Its relative duality gap is %.1e.",
			d.Status.Err(), d.Gap)
	}
	return fmt.Sprintf("The result is optimal, to a relative duality gap of %.1e.", d.Gap)
}

// buildReport returns the report without the title, charts and images, which addToReport adds.
func (d *denoiseResult) buildReport(file string) report.Page {
	figures := append([]report.Figure{{Label: "λ", Value: output.FormatNumber(d.lambda)}}, d.subject.listFigures()...)
	figures = append(figures,
		report.Figure{Label: "Objective", Value: output.FormatNumber(d.Objective)},
		report.Figure{Label: "Time", Value: output.FormatDuration(d.durations.Solve)})
	return report.Page{
		Subject:  file,
		Status:   d.describeStatus(),
		Unsolved: d.Status != admm.Optimal,
		Figures:  figures,
		Notes:    d.notes,
	}
}
