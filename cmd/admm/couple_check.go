package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/config"
	"github.com/admm/admm/internal/output"
)

// A checkResult is the outcome of admm couple --check.
type checkResult struct {
	findings  []couple.Finding
	status    admm.Status
	durations output.Timings
}

func (k *coupleCommand) check(ctx context.Context, c *console, system *config.Config, read time.Duration) (err error) {
	result, startTime := checkResult{status: "passed"}, time.Now()
	k.runWithProgress(c, system, "checking", func(func(admm.Progress)) {
		result.findings, err = couple.Check(ctx, system.System, k.options())
	})
	result.durations = output.Timings{Read: read, Solve: time.Since(startTime)}
	for _, f := range result.findings {
		for _, note := range f.Notes {
			c.note(strconv.Quote(f.Name) + ": " + note)
		}
		if f.Err != nil && !errors.Is(err, f.Err) {
			c.printError(f.Err)
		}
	}
	switch exitStatus(err) {
	case exitInterrupted:
		result.status = admm.Interrupted
	case exitUnfinished:
		result.status = admm.TimeLimit
	case exitFailure, exitInvalid:
		result.status = "failed"
		if !k.Result.JSON && len(result.findings) > 0 {
			_, _ = io.WriteString(c.out, result.FormatSummary()) // the run has failed already
		}
		return err
	}
	return cmp.Or(k.Result.writeResult(c, result), err)
}

// formatCheckColumns formats the kind, calls, protocol, repeats and proximal columns of f.
func formatCheckColumns(f couple.Finding) []string {
	kind := "-"
	switch {
	case f.Model:
		kind = "model"
	case len(f.Shares) > 0:
		kind = "minimizer"
	case len(f.Inputs)+len(f.Outputs) > 0:
		kind = "evaluator"
	}
	word := func(passed, failed bool) string {
		if failed {
			return "NO"
		} else if passed {
			return "yes"
		}
		return "-"
	}
	varies, improper := errors.Is(f.Err, couple.ErrNotRepeatable), errors.Is(f.Err, admm.ErrNotProximal)
	return []string{
		kind,
		strconv.Itoa(f.Calls),
		word(true, f.Err != nil && !varies && !improper),
		word(f.Repeats, varies),
		word(f.Proximal, improper),
	}
}

func (k checkResult) FormatSummary() string {
	var p output.TextWriter
	p.WriteLine("Check       %s", k.status)
	p.WriteLine("")
	rows := [][]string{{"participant", "kind", "calls", "protocol", "repeats", "proximal"}}
	for _, f := range k.findings {
		rows = append(rows, append([]string{f.Name}, formatCheckColumns(f)...))
	}
	p.WriteRows(rows)
	return p.String()
}

type checkResultJSON struct {
	output.Header
	Calls        int                                     `json:"calls"`
	Participants output.OrderedMap[participantCheckJSON] `json:"participants"`
}

type participantCheckJSON struct {
	Kind     string   `json:"kind"`
	Calls    int      `json:"calls"`
	Protocol string   `json:"protocol"`
	Repeats  string   `json:"repeats"`
	Proximal string   `json:"proximal"`
	Notes    []string `json:"notes"`
}

func (k checkResult) FormatJSON() ([]byte, error) {
	result := checkResultJSON{Header: output.NewHeader(k.status, 0, k.durations)}
	outcomes := map[string]string{"yes": "passed", "NO": "failed", "-": "untested"}
	for _, f := range k.findings {
		columns := formatCheckColumns(f)
		result.Calls += f.Calls
		result.Participants.Add(f.Name, participantCheckJSON{
			Kind: columns[0], Calls: f.Calls, Notes: f.Notes,
			Protocol: outcomes[columns[2]], Repeats: outcomes[columns[3]], Proximal: outcomes[columns[4]],
		})
	}
	return output.MarshalLine(&result)
}
