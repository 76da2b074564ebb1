package main

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/fit/denoise"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/internal/report"
)

type denoiseCommand struct {
	File   string  `arg:"" help:"A table that holds the series, or a .png or .jpg image, with or without .gz."`
	Lambda float64 `required:"" placeholder:"L" help:"The weight of the penalty: the larger, the smoother. For an image, try 0.05."`

	Series seriesFlags `embed:"" group:"Series"`
	Limits limitFlags  `embed:""`
	Result outputFlags `embed:"" set:"saves=the trend as CSV, or the image as .png or .jpg"`
	Page   reportFlag  `embed:""`
}

// Help is shown by the parser of the command line.
func (*denoiseCommand) Help() string {
	return `It minimizes ½‖y − x‖² + λ‖Dx‖₁. For a series, D takes differences order + 1 times. For an image it takes those of neighbouring pixels, whose samples run from 0 to 1.

Without -o or --json, a series' trend is printed as CSV.

Examples:

	admm denoise prices.csv --column close --order 1 --lambda 500 --report trend.html
	admm denoise photo.png --lambda 0.05 -o clean.png`
}

// Validate is called by the parser of the command line.
func (d *denoiseCommand) Validate() error { return checkLambda(d.Lambda) }

func checkLambda(lambda float64) error {
	if !(lambda >= 0) || math.IsInf(lambda, 1) {
		return errors.New("--lambda must be finite, and at least 0")
	}
	return nil
}

// A denoiser takes a series or an image from its file to the result.
type denoiser interface {
	read(ctx context.Context, path string, threads int) (notes []string, err error)
	// solve returns an error only for invalid input. The summary holds the termination status.
	solve(ctx context.Context, lambda float64, options denoise.Options) (denoise.Summary, error)
	// content returns the result as a file.
	content(c *console) ([]byte, error)
	// listFigures returns the key figures of the input and of the result.
	listFigures() []report.Figure
	addJSON(result *denoiseJSON)
	addToReport(p *report.Page) error
}

// Run reads, solves and presents.
func (d *denoiseCommand) Run(ctx context.Context, c *console) error {
	subject, err := d.selectDenoiser()
	if err != nil {
		return err
	}
	if err := d.Result.prepare(d.File); err != nil {
		return err
	}
	if err := d.Page.prepare(d.Result.Output, d.File); err != nil {
		return err
	}
	result, err := d.solve(ctx, c, subject)
	if err != nil {
		return err
	}
	c.note(result.notes...)
	if err := d.present(c, result); err != nil {
		return err
	}
	return result.Status.Err()
}

// selectDenoiser selects the image or series denoiser by the extension of d.File, and rejects flags that do not
// apply to it.
func (d *denoiseCommand) selectDenoiser() (denoiser, error) {
	switch output := d.Result.Output; {
	case !isImage(d.File) && isImage(output):
		return nil, input.Usagef("-o %s names an image, but a trend is saved as CSV; --report draws it", output)
	case !isImage(d.File):
		return &series{flags: d.Series}, nil
	case d.Series.Column != "" || d.Series.Order != nil || len(d.Series.Copied.ID) > 0:
		return nil, input.Usagef("--column, --order and --id are for a series, and %s is an image", d.File)
	case output == "" && d.Page.Report == "" && !d.Result.JSON:
		return nil, input.Usagef("name the file for the new image, as in -o clean.png")
	default:
		return newImageDenoiser(output)
	}
}

func (d *denoiseCommand) solve(ctx context.Context, c *console, subject denoiser) (*denoiseResult, error) {
	onProgress, stop := c.startProgress("reading")
	defer stop()
	result := &denoiseResult{lambda: d.Lambda, tolerance: d.Limits.Tol}
	startTime := time.Now()
	notes, err := subject.read(ctx, d.File, d.Limits.Threads)
	result.notes, result.durations.Read = notes, time.Since(startTime)
	if errors.Is(err, context.Canceled) {
		result.Summary = denoise.Summary{Status: admm.Interrupted, Objective: math.NaN(), Gap: math.NaN()}
		return result, nil
	}
	if err != nil {
		return nil, err
	}
	result.Summary, err = subject.solve(ctx, d.Lambda, denoise.Options{
		Tolerance: d.Limits.Tol, TimeLimit: d.Limits.TimeLimit, MaxIterations: d.Limits.maxIterations(),
		Threads: d.Limits.Threads, Progress: onProgress,
	})
	result.subject, result.durations.Solve = subject, time.Since(startTime)-result.durations.Read
	return result, err
}

// present saves the result and the page, and prints the JSON, the summary, or a trend that goes nowhere else.
func (d *denoiseCommand) present(c *console, result *denoiseResult) error {
	printOnly := outputFlags{JSON: d.Result.JSON}
	if result.subject == nil {
		return printOnly.writeResult(c, result)
	}
	if d.Page.Report != "" {
		page := result.buildReport(d.File)
		if err := result.subject.addToReport(&page); err != nil {
			return err
		}
		if err := d.Page.write(func() report.Page { return page }); err != nil {
			return err
		}
	}
	if d.Result.Output == "" && (d.Result.JSON || isImage(d.File)) {
		return printOnly.writeResult(c, result)
	}
	content, err := result.subject.content(c)
	if err != nil {
		return err
	}
	if d.Result.Output == "" {
		if result.Status != admm.Optimal {
			c.warn(result.describeStatus())
		}
		_, err = c.out.Write(content)
		return err
	}
	if err := output.WriteFile(d.Result.Output, content); err != nil {
		return err
	}
	return printOnly.writeResult(c, result)
}
