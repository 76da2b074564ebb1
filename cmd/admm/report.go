package main

import (
	"path/filepath"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/internal/report"
)

// reportFlag is --report, for a command to embed.
type reportFlag struct {
	Report string `placeholder:"FILE.html" help:"Also write one self-contained page, with charts."`
}

// prepare validates the path of --report before the command runs. Call it after outputFlags.prepare; output is the
// path of -o.
func (f *reportFlag) prepare(output string, inputs ...string) error {
	if err := prepareFile("--report", &f.Report, inputs); err != nil || f.Report == "" || output == "" {
		return err
	}
	page, _ := filepath.Abs(f.Report) // without a working directory, write returns the error
	if other, err := filepath.Abs(output); err == nil && page == other {
		return input.Usagef("--report and -o both name %s", output)
	}
	return nil
}

// write builds the page and saves it, if one was asked for.
func (f *reportFlag) write(build func() report.Page) error {
	if f.Report == "" {
		return nil
	}
	html, err := build().HTML()
	if err != nil {
		return err
	}
	return output.WriteFile(f.Report, html)
}
