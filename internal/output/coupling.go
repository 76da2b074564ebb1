package output

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
	"github.com/admm/admm/internal/report"
)

// A CouplingResult is the outcome of admm couple, or of one of its time steps.
type CouplingResult struct {
	*couple.Result
	Subject, StepFile string
	ReadNotes         []string
	Read              time.Duration
	Tolerance         float64
	History           []admm.Progress
	fieldHistories    map[string]report.Series // by field, over the time steps
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }

// formatStatus returns the termination status and its cause, for the summary.
func (k *CouplingResult) formatStatus() string {
	switch {
	case len(k.Conflict) > 0:
		return fmt.Sprintf("%s: the models cannot agree on %s", k.Status, FormatCount(len(k.Conflict), "field"))
	case k.Status.Err() != nil:
		return fmt.Sprintf("%s: %v", k.Status, k.Status.Err())
	case len(k.Noise) > 0:
		return fmt.Sprintf("%s at the noise floor", k.Status)
	}
	return string(k.Status)
}

// FormatSummary returns the result as text for a terminal.
func (k *CouplingResult) FormatSummary() string {
	var p TextWriter
	p.WriteLine("Status      %s", k.formatStatus())
	if !math.IsNaN(k.Objective) {
		p.WriteLine("Objective   %.9g", k.Objective)
	}
	if k.Steps > 0 {
		p.WriteLine("Steps       %d, each a line of %s", k.Steps, k.StepFile)
	}
	p.WriteLine("Rounds      %d, with %s", k.Rounds, FormatCount(k.Calls, "solver call"))
	p.WriteLine("Time        %s, after %s of reading", FormatDuration(k.SetupTime+k.SolveTime), FormatDuration(k.Read))
	for _, t := range k.tables() {
		p.WriteLine("")
		p.WriteLine("%s:", t.title)
		p.WriteRows(t.rows)
	}
	return p.String()
}

// A listing is a table whose first row is its header.
type listing struct {
	title string
	rows  [][]string
}

// tables returns those of the summary and the report that have any rows.
func (k *CouplingResult) tables() []listing {
	fields := k.fieldListing()
	if len(k.Conflict) > 0 {
		fields = k.conflictListing()
	}
	return slices.DeleteFunc([]listing{fields, k.usageListing()}, func(l listing) bool { return len(l.rows) < 2 })
}

// findParticipants returns the participants that have a field, in the config's order.
func (k *CouplingResult) findParticipants(field string) (names []string) {
	for _, u := range k.Usage {
		if k.Fields[u.Name][field] != nil {
			names = append(names, u.Name)
		}
	}
	return names
}

// formatRange formats the minimum and maximum of v, or one number if both format the same.
func formatRange(v []float64) string {
	if len(v) == 0 {
		return ""
	}
	low, high := FormatNumber(slices.Min(v)), FormatNumber(slices.Max(v))
	if low == high {
		return low
	}
	return low + " to " + high
}

// fieldListing sorts the fields whose error exceeds k.tolerance first, since a long list is truncated.
func (k *CouplingResult) fieldListing() listing {
	l := listing{title: "Fields", rows: [][]string{{"field", "size", "error", "values", "multipliers", "standard errors"}}}
	if k.Status.Err() != nil {
		l.title = "Fields in the last round, which is not a solution"
	}
	fields := sortedKeys(k.Errors)
	slices.SortStableFunc(fields, func(a, b string) int {
		return cmp.Compare(max(k.Errors[b], k.Tolerance), max(k.Errors[a], k.Tolerance))
	})
	for _, name := range fields {
		participants := k.findParticipants(name)
		if len(participants) == 0 || k.Rounds == 0 {
			continue
		}
		v := k.Fields[participants[0]][name]
		l.rows = append(l.rows, []string{
			name,
			strconv.Itoa(len(v)),
			fmt.Sprintf("%.1e", k.Errors[name]),
			formatRange(v),
			formatRange(k.Multipliers[name]),
			formatRange(k.Noise[name]),
		})
	}
	return l.withoutEmptyColumns()
}

func (l listing) withoutEmptyColumns() listing {
	for column := len(l.rows[0]) - 1; column > 0; column-- {
		if !slices.ContainsFunc(l.rows[1:], func(row []string) bool { return row[column] != "" }) {
			for i, row := range l.rows {
				l.rows[i] = slices.Delete(row, column, column+1)
			}
		}
	}
	return l
}

func (k *CouplingResult) conflictListing() listing {
	l := listing{title: "The conflict", rows: [][]string{{"field", "the nearest that each can come"}}}
	for _, name := range k.Conflict {
		var nearestValues []string
		for _, participant := range k.findParticipants(name) {
			nearestValues = append(nearestValues, formatRange(k.Fields[participant][name])+" in "+participant)
		}
		l.rows = append(l.rows, []string{name, strings.Join(nearestValues, ", ")})
	}
	return l
}

func (k *CouplingResult) usageListing() listing {
	l := listing{title: "Participants", rows: [][]string{{"participant", "calls", "from the journal", "time", "share"}}}
	var total time.Duration
	for _, u := range k.Usage {
		total += u.Time
	}
	for _, u := range k.Usage {
		replayed := ""
		if u.Recalled > 0 {
			replayed = strconv.Itoa(u.Recalled)
		}
		l.rows = append(l.rows, []string{
			u.Name,
			strconv.Itoa(u.Calls),
			replayed,
			FormatDuration(u.Time),
			fmt.Sprintf("%.0f%%", 100*float64(u.Time)/float64(max(total, 1))),
		})
	}
	return l.withoutEmptyColumns()
}
