package tablefit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/internal/report"
	"github.com/admm/admm/table"
)

// A Description is what the presentation of a fit needs to know of its table.
type Description struct {
	Features
	Schema                 *table.Schema
	Rows, Dropped, Imputed int
	Notes                  []string
	// StandardDeviation returns a feature's standard deviation.
	StandardDeviation func(feature int) float64
}

// Result is the outcome of admm fit. Its Path is empty if it was interrupted before the fit.
type Result struct {
	SearchResult
	Description
	Single    bool // one λ was asked for, and no path
	Tolerance float64
	Durations output.Timings
	// The shards and the rounds of exchanges with them, or 0 on one machine.
	Shards, Rounds int
}

// FormatSummary returns the result as text for a terminal.
func (f *Result) FormatSummary() string {
	var p output.TextWriter
	if f.Stop != nil {
		p.WriteLine("Status      %s: %v", f.Status(), f.Stop)
	} else {
		p.WriteLine("Status      %s", f.Status())
	}
	if len(f.Path) == 0 {
		return p.String()
	}
	r := f.Result()
	p.WriteLine("Model       %s loss for %s", r.Loss, f.subject())
	p.WriteLine("Lambda      %s%s", output.FormatNumber(r.Lambda), f.describeSelection())
	if f.Loss != nil {
		p.WriteLine("Held out    %s", f.formatHeldOutLoss())
	}
	p.WriteLine("Objective   %.9g, gap %.1e (tolerance %.3g)", r.Objective, r.Gap, f.Tolerance)
	p.WriteLine("Size        %s, %s, %s", output.FormatCount(f.Rows, "row"), output.FormatCount(len(f.names), "feature"),
		output.FormatCount(r.Coefficients.Entries(), "nonzero coefficient"))
	if f.Shards > 0 {
		p.WriteLine("Workers     %s, %s", output.FormatCount(f.Shards, "shard"), output.FormatCount(f.Rounds, "round"))
	}
	p.WriteLine("Time        %s, after %s of reading", output.FormatDuration(f.Durations.Setup+f.Durations.Solve),
		output.FormatDuration(f.Durations.Read))
	p.WriteLine("")
	list := f.coefficientTable(output.MaxListed-1, output.FormatSigned)
	p.WriteLine("%s:", list.Title)
	lines := append([][]string{list.Header}, list.Rows...)
	p.WriteTable(len(lines), func(k int) []string { return lines[k] })
	if list.Caption != "" {
		p.WriteLine("  %s", list.Caption)
	}
	return p.String()
}

// subject names the target, and says which way the coefficients of two classes point.
func (f *Result) subject() string {
	if len(f.Schema.Classes) == 2 && len(f.Result().Intercepts) == 1 {
		return fmt.Sprintf("%s (%s against %s)", f.Schema.Target, f.Schema.Classes[1], f.Schema.Classes[0])
	}
	return f.Schema.Target
}

// describeSelection says how the λ came to be chosen, as the rest of a sentence that names it.
func (f *Result) describeSelection() string {
	switch {
	case f.Single:
		return ""
	case f.Stop != nil && f.Loss == nil:
		return ", the last that was reached; none was chosen"
	case f.Loss == nil:
		return fmt.Sprintf(", the last of a path of %d", len(f.Path))
	case f.chosen != f.Best:
		return fmt.Sprintf(", the largest within one standard error of the best, %s", output.FormatNumber(f.Path[f.Best].Lambda))
	case f.Best == f.OneSE:
		return fmt.Sprintf(", the best of %d", len(f.Path))
	default:
		return fmt.Sprintf(", the best of %d (--one-se gives %s)", len(f.Path), output.FormatNumber(f.Path[f.OneSE].Lambda))
	}
}

// formatHeldOutLoss is the held-out loss, and for least squares also the error in the target's units.
func (f *Result) formatHeldOutLoss() string {
	loss := f.Loss[f.chosen]
	text := fmt.Sprintf("mean loss %s ± %s over %s", output.FormatRounded(loss, 4), output.FormatRounded(f.StandardError[f.chosen], 2),
		output.FormatCount(f.Folds, "fold"))
	if f.Result().Loss.Family == fit.Squared {
		text += "; root mean squared error " + output.FormatRounded(rootMeanSquare(loss), 4)
	}
	return text
}

// rootMeanSquare returns the error e whose squared loss, e²/2, is given.
func rootMeanSquare(loss float64) float64 { return math.Sqrt(2 * max(loss, 0)) }

// An effect is a coefficient, with its size on a scale that all features share.
type effect struct {
	feature, class int
	value, size    float64
}

// effects returns a fit's nonzero coefficients, largest first.
func (f *Result) effects(r *fit.Result) (list []effect) {
	r.Coefficients.DoNonZero(func(j, class int, v float64) {
		list = append(list, effect{j, class, v, v * f.StandardDeviation(j)})
	})
	slices.SortStableFunc(list, func(a, b effect) int { return cmp.Compare(math.Abs(b.size), math.Abs(a.size)) })
	return list
}

// label adds the class to a coefficient's name, where each class has its own.
func (f *Result) label(name string, class int) string {
	if len(f.Result().Intercepts) > 1 {
		return f.Schema.Classes[class] + ": " + name
	}
	return name
}

// coefficientTable lists the intercepts and the largest coefficients, in at most maxRows rows.
func (f *Result) coefficientTable(maxRows int, number func(float64) string) report.Table {
	r := f.Result()
	indent := strings.TrimSuffix(number(0), "0")
	t := report.Table{
		Title:  "Coefficients, largest effect first",
		Header: []string{"feature", indent + "coefficient", indent + "× its std. dev."},
	}
	if r.Status.Err() != nil {
		t.Title = "Coefficients at the last iterate, which is not a solution"
	}
	for class, v := range r.Intercepts[:min(len(r.Intercepts), maxRows/2)] {
		t.Rows = append(t.Rows, []string{f.label("(intercept)", class), number(v)})
	}
	effects := f.effects(r)
	for _, e := range effects[:min(len(effects), maxRows-len(t.Rows))] {
		t.Rows = append(t.Rows, []string{f.label(f.names[e.feature], e.class), number(e.value), number(e.size)})
	}
	if more := len(r.Intercepts) + len(effects) - len(t.Rows); more > 0 {
		t.Caption = fmt.Sprintf("%d more are left out; --json gives every value.", more)
	}
	return t
}
