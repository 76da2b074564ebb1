package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/config"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/output"
)

type coupleCommand struct {
	Files []string `arg:"" help:"A .toml config, or two or more model files that share variables."`

	Check      bool   `xor:"start" help:"Call each participant alone, a few times, and say whether it behaves. Couple nothing."`
	Resume     bool   `xor:"start,journal" help:"Resume the last run without repeating its finished calls."`
	Restart    bool   `xor:"start" help:"Discard the journal of an unfinished run."`
	NoJournal  bool   `xor:"journal" help:"Keep no journal of the calls beside the config."`
	StepOutput string `placeholder:"FILE" help:"Write each time step's result here, as a line of JSON (default: CONFIG.steps.jsonl)."`
	Verbose    bool   `short:"v" help:"Show the participants' logs as they are printed."`

	Link   linkFlags   `embed:"" group:"For participants that are workers"`
	Limits limitFlags  `embed:""`
	Result outputFlags `embed:""`
	Page   reportFlag  `embed:""`
}

// Help is shown by the parser of the command line.
func (*coupleCommand) Help() string {
	return `Examples:

	admm couple plant.lp depot.lp shop.lp
	admm couple design.toml --check
	admm couple design.toml -o design.json --report design.html
	admm couple design.toml --resume

A config lists the participants. Their fields of the same name are tied:

	[[participant]]
	name = "magnet"
	command = ["python3", "magnet.py"]

	[[participant]]
	name = "plant"
	model = "plant.lp"

An iteration is a round of calls. A participant's failure has exit status 1.`
}

// Run reads, couples and prints.
func (k *coupleCommand) Run(ctx context.Context, c *console) error {
	ctx, release := untilSignalled(ctx)
	defer release()
	if err := k.Link.check(); err != nil {
		return err
	}
	startTime := time.Now()
	system, err := k.read(ctx, c)
	result := &output.CouplingResult{Subject: strings.Join(k.Files, ", "), Read: time.Since(startTime), Tolerance: k.Limits.Tol}
	if errors.Is(err, context.Canceled) {
		result.Result = &couple.Result{Status: admm.Interrupted, Objective: math.NaN()}
		return cmp.Or(k.Result.writeResult(c, result), admm.ErrInterrupted)
	} else if err != nil {
		return err
	}
	if err := k.prepare(system); err != nil {
		return errors.Join(err, system.Close())
	}
	c.note(system.Notes...)
	if k.Check {
		return k.check(ctx, c, system, result.Read)
	}
	callJournal, err := k.openJournal(c, system)
	if err != nil {
		return errors.Join(err, system.Close())
	}
	err = k.couple(ctx, c, system, callJournal, result)
	callJournal.close(c, exitStatus(err))
	return err
}

func (k *coupleCommand) read(ctx context.Context, c *console) (*config.Config, error) {
	isConfig := func(path string) bool { return input.Extension(path) == ".toml" }
	switch {
	case len(k.Files) == 1 && isConfig(k.Files[0]):
		options := config.Options{Kinds: []config.Kind{workerKind(&k.Link, c)}}
		if k.Verbose {
			options.Live = func(name string) io.Writer { return liveLog{c, name} }
		}
		return config.Read(ctx, k.Files[0], options)
	case len(k.Files) == 1 || slices.ContainsFunc(k.Files, isConfig):
		return nil, input.Usagef("admm couple takes one .toml config, or two model files or more")
	}
	return config.FromModels(ctx, k.Files)
}

// A liveLog shows a participant's lines under its name.
type liveLog struct {
	console *console
	name    string
}

func (l liveLog) Write(lines []byte) (int, error) {
	l.console.printPrefixed(l.name+": ", string(lines))
	return len(lines), nil
}

// siblingPath returns the path of a file that is named after the config.
func (k *coupleCommand) siblingPath(suffix string) string {
	return strings.TrimSuffix(k.Files[0], filepath.Ext(k.Files[0])) + suffix
}

// prepare validates the output flags before any solver is called.
func (k *coupleCommand) prepare(system *config.Config) error {
	if system.Steps > 0 {
		k.StepOutput = cmp.Or(k.StepOutput, k.siblingPath(".steps.jsonl"))
	}
	steps := filepath.Clean(k.StepOutput)
	switch {
	case k.StepOutput != "" && system.Steps == 0:
		return input.Usagef("--step-output needs time steps; put steps = N at the top of the config")
	case steps == filepath.Clean(k.Result.Output) && k.StepOutput != "",
		steps == filepath.Clean(k.Page.Report) && k.StepOutput != "":
		return input.Usagef("the time steps go to %s, so -o and --report need other files", steps)
	case k.Check && k.Page.Report != "":
		return input.Usagef("--check couples nothing, so there is nothing for --report to show")
	}
	return cmp.Or(k.Result.prepare(system.Files...), k.Page.prepare(k.Result.Output, system.Files...),
		prepareFile("--step-output", &k.StepOutput, system.Files))
}

func (k *coupleCommand) options() couple.Options {
	return couple.Options{
		Tolerance:     k.Limits.Tol,
		TimeLimit:     k.Limits.TimeLimit,
		MaxIterations: k.Limits.maxIterations(),
		Threads:       k.Limits.Threads,
	}
}

// runWithProgress runs job while showing the progress line, and then closes the participants of system.
func (k *coupleCommand) runWithProgress(c *console, system *config.Config, stage string, job func(report func(admm.Progress))) {
	defer func() {
		if err := system.Close(); err != nil {
			c.note(strings.Split(err.Error(), "\n")...)
		}
	}()
	if k.Verbose {
		job(func(p admm.Progress) { c.warn(describeRound(p)) })
		return
	}
	report, _, stop := startProgressLine(c, stage, describeRound)
	defer stop()
	job(report)
}

func (k *coupleCommand) couple(ctx context.Context, c *console, system *config.Config, callJournal *journalFile, result *output.CouplingResult) (err error) {
	options, steps := k.options(), stepFile{path: k.StepOutput}
	if callJournal != nil {
		options.Journal = callJournal.File
	}
	options.Steps, result.StepFile, result.ReadNotes = system.Steps, k.StepOutput, system.Notes
	options.StepDone = func(step *couple.Result) error {
		if k.Page.Report != "" {
			result.RecordStep(step)
		}
		line, err := (&output.CouplingResult{Result: step, Read: result.Read}).FormatJSON()
		if err != nil {
			return err
		}
		return steps.add(line)
	}
	k.runWithProgress(c, system, "waiting for the first round", func(report func(admm.Progress)) {
		options.Progress = func(p admm.Progress) {
			if k.Page.Report != "" {
				result.History = append(result.History, p)
			}
			if report != nil {
				report(p)
			}
		}
		result.Result, err = couple.Run(ctx, system.System, options)
	})
	if result.Result == nil {
		return err
	}
	c.note(result.Notes...)
	return cmp.Or(k.Result.writeResult(c, result), k.Page.write(result.BuildReport), err)
}

// A stepFile gets a line as each time step ends. An earlier run's file stays until the first.
type stepFile struct {
	path    string
	created bool
}

func (f *stepFile) add(line []byte) error {
	if !f.created {
		f.created = true
		return output.WriteFile(f.path, line)
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		_, err = file.Write(output.CompressIfGzip(f.path, line))
		err = cmp.Or(err, file.Close())
	}
	return output.WrapWriteError(f.path, err)
}
