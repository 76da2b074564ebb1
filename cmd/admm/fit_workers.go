package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/cluster"
	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/internal/tablefit"
	"github.com/admm/admm/internal/tableshard"
)

// workersFlags put the rows of a fit on workers.
type workersFlags struct {
	Workers         *int          `placeholder:"N" help:"Partition the files among N worker processes on this machine."`
	Shards          *int          `placeholder:"N" help:"With --hub, the number of shards to wait for."`
	Diagonal        bool          `help:"Send a few numbers for each column in a round, and no Hessians. It takes more rounds."`
	CheckpointEvery time.Duration `placeholder:"2s" help:"With --hub, the minimum time between checkpoints (default: 2s)."`
	Link            linkFlags     `embed:""`
}

// check rejects flags that are incompatible with each other or with files.
func (f *workersFlags) check(files []string) error {
	local, remote := f.Workers != nil, f.Link.Hub != ""
	switch {
	case local && remote:
		return input.Usagef("--workers starts a hub of its own, so it cannot go with --hub")
	case remote && len(files) > 0:
		return input.Usagef("with --hub the rows are on the workers, so name the files to admm worker and not here")
	case !remote && len(files) == 0:
		return input.Usagef("name the files of the table, or with --hub the job whose workers have them")
	case valueOr(f.Workers, 1) < 1:
		return input.Usagef("--workers must be at least 1")
	case remote && valueOr(f.Shards, 0) < 1:
		return input.Usagef("--hub needs --shards, the number of shards to wait for, so that the fit never uses only a subset of them")
	case f.CheckpointEvery < 0:
		return input.Usagef("--checkpoint-every must not be negative")
	case !remote && (f.Shards != nil || f.CheckpointEvery != 0):
		return input.Usagef("--shards and --checkpoint-every need --hub")
	case !remote && !local && (f.Diagonal || f.Link.Wait != 0 || f.Link.Lease != 0):
		return input.Usagef("--diagonal, --wait and --lease need --workers or --hub")
	}
	return f.Link.check()
}

// roundProgress is the last round, and the last iterate if there has been one.
type roundProgress struct {
	fit.Round
	iterate *admm.Progress
}

func (p roundProgress) String() string {
	text := fmt.Sprintf("round %d", p.Number)
	if p.iterate != nil {
		text += fmt.Sprintf("  %s gap %.1e", p.iterate.Method, p.iterate.Gap)
	}
	return fmt.Sprintf("%s  slowest: shard %s, %s", text, output.EscapeNonGraphic(p.Slowest), output.FormatDuration(p.Time))
}

// A coordination is one run of admm fit on workers.
type coordination struct {
	*fitCommand
	result  *tablefit.Result
	console *console
	show    func(roundProgress) // nil without a terminal
	pool    *workerPool         // nil with --hub
	job     *cluster.Job
}

// runOnWorkers fits and presents. The checkpoints stay until result is written.
func (f *fitCommand) runOnWorkers(ctx context.Context, c *console, result *tablefit.Result) (err error) {
	ctx, release := untilSignalled(ctx)
	defer release()
	working, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	show, above, stop := startProgressLine(c, "waiting for the workers to read their files", roundProgress.String)
	run := &coordination{fitCommand: f, result: result, console: above, show: show}
	defer run.close(c)
	err = run.fit(working, fail)
	switch stop(); {
	case working.Err() != nil && ctx.Err() == nil:
		return context.Cause(working)
	case err != nil && ctx.Err() != nil:
		result.SearchResult = tablefit.SearchResult{Stop: admm.ErrInterrupted}
	case errors.Is(err, admm.ErrTimeLimit):
		result.SearchResult = tablefit.SearchResult{Stop: err}
	case err != nil:
		return err
	}
	err = f.present(c, result, nil)
	if err == nil && run.pool == nil {
		if err := run.job.Forget(ctx); err != nil {
			c.note("the job's checkpoints remain on the hub: " + err.Error())
		}
	}
	return err
}

func (r *coordination) close(c *console) {
	if r.job != nil {
		r.job.Close()
	}
	if r.pool != nil {
		if err := r.pool.close(); err != nil {
			c.note(err.Error())
		}
	}
}

// awaitShards starts the local workers if there are to be any, joins the job, and waits for its shards.
func (r *coordination) awaitShards(ctx context.Context, fail func(error)) (shards []fit.Shard, err error) {
	flags := &r.Workers
	r.result.Shards = valueOr(flags.Shards, min(valueOr(flags.Workers, 0), len(r.Data)))
	options, err := flags.Link.options(ctx, r.console)
	if err != nil {
		return nil, err
	}
	options.CheckpointEvery = flags.CheckpointEvery
	if flags.Workers != nil {
		if *flags.Workers > len(r.Data) {
			r.console.note("a file is never split, so there will be only " + output.FormatCount(len(r.Data), "worker"))
		}
		partitions, err := tableshard.PartitionFiles(r.Data, r.result.Shards)
		if err == nil {
			r.pool, err = startWorkerPool(ctx, options, partitions, cmp.Or(r.Limits.Threads, runtime.GOMAXPROCS(0)), fail)
		}
		if err != nil {
			return nil, err
		}
		options = r.pool.options
	}
	r.job, err = cluster.Connect(ctx, options)
	if err != nil {
		return nil, err
	}
	remotes, err := r.job.Await(ctx, r.result.Shards)
	for _, remote := range remotes {
		shards = append(shards, remote)
	}
	return shards, err
}

// fit fills in r.result. Waiting for the workers counts as read time, and their encoding as setup time.
func (r *coordination) fit(ctx context.Context, fail func(error)) error {
	result, startTime := r.result, time.Now()
	shards, err := r.awaitShards(ctx, fail)
	if err != nil {
		return err
	}
	rows, search := tableshard.NewRemoteTable(shards), r.Search.buildSearch()
	defer func() { result.Rounds = rows.CountExchanges() }()
	schema, err := rows.InferSchema(ctx, tableshard.ReadOptions{
		Columns:    tablefit.Columns(r.Columns),
		Loss:       r.Objective.Loss,
		FoldSource: search.GetFoldSource(),
		ByValue:    r.Search.FoldColumn != "",
		Seed:       r.Search.Seed,
	})
	result.Durations.Read = time.Since(startTime)
	if err != nil {
		return err
	}
	result.Description, err = rows.NegotiateSchema(ctx, schema, search)
	if err != nil {
		return err
	}
	r.console.note(result.Notes...)
	result.Durations.Setup, startTime = time.Since(startTime)-result.Durations.Read, time.Now()
	options, err := r.options(result.Features, r.trackRounds(rows))
	if err != nil {
		return err
	}
	rows.Diagonal = r.Workers.Diagonal
	if r.pool == nil {
		rows.Checkpoint = r.job.Checkpoint()
	}
	result.SearchResult, err = search.Run(ctx, rows, options)
	if err == nil && ctx.Err() == nil {
		err = r.job.Confirm(ctx)
	}
	result.Durations.Solve = time.Since(startTime)
	return err
}

// trackRounds shows each round, and returns the function that adds the gap to it, or nil.
func (r *coordination) trackRounds(rows *tableshard.RemoteTable) func(admm.Progress) {
	if r.show == nil {
		return nil
	}
	var now roundProgress
	rows.Watch = func(round fit.Round) {
		now.Round = round
		r.show(now)
	}
	return func(p admm.Progress) {
		now.iterate = &p
		r.show(now)
	}
}
