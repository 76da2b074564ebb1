package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/format"
	"github.com/admm/admm/internal/diagnose"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/internal/report"
	"github.com/admm/admm/qp"
)

type solveCommand struct {
	File string `arg:"" help:"The model: .mps, .qps, .lp, .cbf or .dat-s, with or without .gz."`

	Method     qp.Method           `enum:"auto,admm,multipliers" default:"auto" help:"One of auto, admm (many cheap steps) and multipliers (an interior-point method: few costly steps)."`
	Soft       []diagnose.SoftRule `sep:"none" placeholder:"PATTERN=C" help:"Let the rows whose names match be violated: a violation of v costs v²/(2C). Repeatable."`
	SoftBounds []diagnose.SoftRule `sep:"none" placeholder:"PATTERN=C" help:"The same for the bounds of the variables whose names match."`
	WarmStart  string              `placeholder:"FILE.json" help:"Start from an earlier result, matched by name."`

	Limits limitFlags  `embed:""`
	Result outputFlags `embed:"" set:"saves=the result: as CSV if the name ends in .csv, and else as JSON"`
	Page   reportFlag  `embed:""`
}

// Help is shown by the parser of the command line.
func (*solveCommand) Help() string {
	return `Examples:

	admm solve plan.lp
	admm solve plan.mps.gz --json --tol 1e-8 --time-limit 30s
	admm solve truss.dat-s.gz --report truss.html
	admm solve plan.lp -o plan.csv
	admm solve plan.lp --soft 'demand*=0.01' -o plan.json
	admm solve changed.lp --warm-start plan.json

In a pattern, * is any text and ? any one character. Brackets stand for themselves, or for a set such as [1-3] where that matches no name.

Exit status:

	0    optimal
	1    a file could not be read or written
	2    bad flags or input
	3    infeasible
	4    unbounded
	5    stopped by a limit or a numerical error
	130  interrupted`
}

// Run reads, solves and prints.
func (s *solveCommand) Run(ctx context.Context, c *console) error {
	if err := cmp.Or(s.Result.prepare(s.File), s.Page.prepare(s.Result.Output, s.File, s.WarmStart)); err != nil {
		return err
	}
	startTime := time.Now()
	_, stop := c.startProgress("reading")
	solved, start, err := s.read(ctx)
	stop()
	solved.Read = time.Since(startTime)
	switch {
	case errors.Is(err, context.Canceled):
		nan := math.NaN()
		solved.Model = new(qp.Model)
		solved.Result = &qp.Result{Status: admm.Interrupted, Objective: nan, Primal: nan, Dual: nan, Gap: nan}
	case err != nil:
		return err
	default:
		c.note(solved.ReadNotes...)
		err = s.solve(ctx, c, &solved, start)
		if solved.Result == nil {
			return fmt.Errorf("%s: %w", s.File, err)
		}
		c.note(solved.Notes...)
	}
	return cmp.Or(s.present(c, solved), solved.Status.Err())
}

// present saves the result and the page, and prints the JSON or the summary.
func (s *solveCommand) present(c *console, solved diagnose.Solution) error {
	result := s.Result
	if input.Extension(result.Output) == ".csv" {
		if err := output.WriteFile(result.Output, solved.BuildOutputTable().FormatCSV(c.note)); err != nil {
			return err
		}
		result.Output = ""
	}
	if err := result.writeResult(c, solved); err != nil {
		return err
	}
	return s.Page.write(func() report.Page { return solved.BuildReport(s.File) })
}

// read returns a solution that lacks only its result, and the first iterate.
func (s *solveCommand) read(ctx context.Context) (solved diagnose.Solution, start qp.Start, err error) {
	solved.Tolerance = s.Limits.Tol
	finishReading := tuneMemoryForModel(s.File)
	defer finishReading()
	solved.Model, solved.ReadNotes, err = format.ReadFile(ctx, s.File)
	if err != nil {
		return solved, start, err
	}
	m := solved.Model
	if err := diagnose.Soften(m, s.Soft, s.SoftBounds); err != nil {
		return solved, start, err
	}
	if s.WarmStart != "" {
		var notes []string
		start, notes, err = diagnose.ReadStart(ctx, s.WarmStart, m)
		solved.ReadNotes = append(solved.ReadNotes, notes...)
	}
	return solved, start, err
}

// solve sets solved.Result, and solved.history if --report is given.
func (s *solveCommand) solve(ctx context.Context, c *console, solved *diagnose.Solution, start qp.Start) (err error) {
	show, stop := c.startProgress("setting up")
	defer stop()
	options := qp.Options{
		Method:        s.Method,
		Tolerance:     s.Limits.Tol,
		TimeLimit:     s.Limits.TimeLimit,
		MaxIterations: s.Limits.maxIterations(),
		Threads:       s.Limits.Threads,
		Start:         start,
		Progress:      show,
	}
	if s.Page.Report != "" {
		options.Progress = func(p admm.Progress) {
			solved.History = append(solved.History, p)
			if show != nil {
				show(p)
			}
		}
	}
	solved.Result, err = qp.Solve(ctx, solved.Model, options)
	if errors.Is(err, admm.ErrInfeasible) && (!s.Result.JSON || s.Page.Report != "") {
		qp.NarrowConflict(ctx, solved.Model, solved.Result, options) // a person can act on a short list
	}
	return err
}
