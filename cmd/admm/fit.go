package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/fit"
	"github.com/admm/admm/format/model"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/internal/report"
	"github.com/admm/admm/internal/tablefit"
)

type fitCommand struct {
	Data []string `arg:"" optional:"" help:"The table: .csv, .tsv, .libsvm or .npy, with or without .gz. Several files are its shards."`

	Columns   columnFlags    `embed:"" group:"Columns"`
	Objective objectiveFlags `embed:"" group:"Model"`
	Search    searchFlags    `embed:"" group:"Choice of λ"`
	Workers   workersFlags   `embed:"" group:"Across machines"`
	Limits    limitFlags     `embed:""`
	Result    outputFlags    `embed:"" set:"saves=the model, for admm predict"`
	Page      reportFlag     `embed:""`
}

// Help is shown by the parser of the command line.
func (*fitCommand) Help() string {
	return `Examples:

	admm fit flats.csv --target rent --ignore id -o rent.json --report rent.html
	admm fit calls.csv --target churned --loss logistic --missing impute
	admm fit funds.csv --target index --lambda 0 --nonnegative --constraint '* = 1'
	admm fit part*.csv --target y --workers 4
	admm fit --hub nats://127.0.0.1:4222 --job rent --shards 3 --target y

In a pattern, * is any text and ? any one character. The name of a categorical column stands for all its levels, which are named like colour=red.

Exit status:

	0    optimal
	1    a file could not be read or written, or a worker is missing
	2    bad flags or input
	4    unbounded: the classes are separable
	5    stopped by a limit or a numerical error
	130  interrupted`
}

// Run reads, fits and presents.
func (f *fitCommand) Run(ctx context.Context, c *console) error {
	if err := cmp.Or(f.Workers.check(f.Data), f.Result.prepare(f.Data...),
		f.Page.prepare(f.Result.Output, f.Data...)); err != nil {
		return err
	}
	tuneMemoryForTable()
	result := &tablefit.Result{Single: f.Search.Lambda != nil, Tolerance: f.Limits.Tol}
	if f.Workers.Workers != nil || f.Workers.Link.Hub != "" {
		return f.runOnWorkers(ctx, c, result)
	}
	rows, err := f.read(ctx, c, &result.Durations)
	if errors.Is(err, context.Canceled) {
		result.Stop = admm.ErrInterrupted
		return f.present(c, result, nil)
	}
	if err != nil {
		return err
	}
	result.Description = rows.Description
	c.note(result.Notes...)
	startTime := time.Now()
	result.SearchResult, err = f.fit(ctx, c, rows)
	if err != nil {
		return err
	}
	result.Durations.Solve = time.Since(startTime)
	return f.present(c, result, &rows.Data)
}

// read parses the files, which counts as reading, and encodes them, which counts as set-up.
func (f *fitCommand) read(ctx context.Context, c *console, durations *output.Timings) (*tablefit.Training, error) {
	_, stop := c.startProgress("reading")
	defer stop()
	startTime, foldSource := time.Now(), f.Search.buildSearch().GetFoldSource()
	columns := tablefit.Columns(f.Columns)
	t, notes, err := columns.Read(ctx, f.Data, foldSource, f.Limits.Threads)
	durations.Read = time.Since(startTime)
	if err != nil {
		return nil, err
	}
	summary, err := columns.Summarize(t, f.Objective.Loss, foldSource)
	if err != nil {
		return nil, err
	}
	schema, err := tablefit.InferSchema(summary, f.Objective.Loss, notes)
	if err != nil {
		return nil, err
	}
	rows, err := tablefit.NewTraining(t, schema, f.Objective.Loss, foldSource)
	durations.Setup = time.Since(startTime) - durations.Read
	return rows, err
}

// options turns the flags into the options of a fit to these features.
func (f *fitCommand) options(x tablefit.Features, onProgress func(admm.Progress)) (fit.Options, error) {
	objective := tablefit.Objective(f.Objective)
	o, err := objective.Options(x)
	f.Search.buildSearch().ConfigureLambdas(&o)
	o.Tolerance, o.TimeLimit, o.MaxIterations, o.Threads = f.Limits.Tol, f.Limits.TimeLimit, f.Limits.maxIterations(), f.Limits.Threads
	if onProgress != nil {
		paths := 0 // paths started so far: one for all the rows, and one for each fold
		o.Progress = func(p admm.Progress) {
			if p.Iteration == 1 {
				paths++
			}
			p.Method = fmt.Sprintf("λ %.2e ", p.Penalty)
			if paths > 1 {
				p.Method = fmt.Sprintf("path %d  %s", paths, p.Method)
			}
			onProgress(p)
		}
	}
	return o, err
}

func (f *fitCommand) fit(ctx context.Context, c *console, rows *tablefit.Training) (tablefit.SearchResult, error) {
	onProgress, stop := c.startProgress("setting up")
	defer stop()
	options, err := f.options(rows.Features, onProgress)
	if err != nil {
		return tablefit.SearchResult{}, err
	}
	found, err := f.Search.buildSearch().RunLocally(ctx, rows, options)
	if err != nil {
		return found, fmt.Errorf("%s: %w", strings.Join(f.Data, ", "), err)
	}
	return found, nil
}

// present saves and prints the outcome, and returns the error that gives its exit status.
// Without the rows, the report has no predictions.
func (f *fitCommand) present(c *console, result *tablefit.Result, rows *fit.Data) error {
	if err := f.save(c, result); err != nil {
		return err
	}
	if f.Page.Report != "" && len(result.Path) > 0 {
		page := result.BuildReport(cmp.Or(strings.Join(f.Data, ", "), "job "+f.Workers.Link.Job))
		if rows != nil {
			if err := result.AddPredictions(&page, *rows); err != nil {
				return err
			}
		} else {
			page.Notes = append(slices.Clip(page.Notes),
				"The rows stayed on the workers, so their predictions are not shown.")
		}
		if err := f.Page.write(func() report.Page { return page }); err != nil {
			return err
		}
	}
	printOnly := outputFlags{JSON: f.Result.JSON}
	if err := printOnly.writeResult(c, result); err != nil {
		return err
	}
	return result.Status().Err()
}

// save writes the model if the search was finished, and otherwise leaves the file as it was.
func (f *fitCommand) save(c *console, result *tablefit.Result) error {
	if f.Result.Output == "" {
		return nil
	}
	if result.Stop != nil {
		c.note(f.Result.Output + " was not written, since the fit did not reach an optimum")
		return nil
	}
	text, err := model.Model{Schema: result.Schema, Fit: result.Result()}.Marshal()
	if err != nil {
		return err
	}
	return output.WriteFile(f.Result.Output, text)
}
