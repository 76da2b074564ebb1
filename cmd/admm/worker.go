package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/admm/admm/cluster"
	"github.com/admm/admm/couple/config"
	"github.com/admm/admm/couple/program"
	"github.com/admm/admm/format"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/tableshard"
)

type workerCommand struct {
	Files []string `arg:"" help:"The data files of one shard, or one model file, or after --command a program and its arguments."`

	Link    linkFlags `embed:""`
	Name    string    `placeholder:"NAME" help:"The name of the shard or participant (default: the first file's). A second worker of one name stands by."`
	Command bool      `help:"Serve the program that follows -- to admm couple."`
	Threads uint16    `placeholder:"N" help:"Use at most N threads for a shard (default: all)."`
	// Child is set by admm fit --workers. Such a worker prints no notes, and ends when its input closes.
	Child bool `hidden:""`
}

// Help is shown by the parser of the command line.
func (*workerCommand) Help() string {
	return `Examples:

	admm worker --hub nats://127.0.0.1:4222 --job rent north.csv
	admm worker --hub nats://127.0.0.1:4222 --job design plant.lp
	admm worker --hub nats://127.0.0.1:4222 --job design --name magnet --command -- python3 magnet.py

It serves one run after another until it is interrupted, and reads and runs only what this command line names.`
}

// A service is what a worker does once it has joined its job.
type service func(*cluster.Job) error

// Run serves until the context ends.
func (w *workerCommand) Run(ctx context.Context, c *console) error {
	ctx, release := untilSignalled(ctx)
	defer release()
	if w.Link.Hub == "" {
		return input.Usagef("a worker needs --hub and --job")
	}
	options, err := w.Link.options(ctx, c)
	err = cmp.Or(w.Link.check(), err)
	if err != nil {
		return err
	}
	options.Wait = cmp.Or(options.Wait, -1)
	if w.Child {
		options.Notes = nil
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // however it ends, the parent is gone
			release()
		}()
	}
	err = w.serve(ctx, c, options)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (w *workerCommand) serve(ctx context.Context, c *console, options cluster.Options) error {
	open := w.openShard
	if w.Command {
		open = w.openProgram
	} else if slices.ContainsFunc(w.Files, isModelFile) {
		open = w.openModel
	}
	serve, err := open(ctx, c)
	if err != nil {
		return err
	}
	job, err := cluster.Connect(ctx, options)
	if err != nil {
		return err
	}
	defer job.Close()
	return serve(job)
}

func isModelFile(path string) bool {
	_, err := format.WriterFor(path) // each model format is both read and written
	return err == nil
}

func (w *workerCommand) openShard(ctx context.Context, _ *console) (service, error) {
	tuneMemoryForTable()
	shard := &tableshard.Shard{Paths: w.Files, Threads: int(w.Threads)}
	err := shard.RefreshChecksums(ctx)
	return func(job *cluster.Job) error {
		return job.Serve(ctx, cmp.Or(w.Name, filepath.Base(w.Files[0])), string(shard.Files[:]), shard.Exchange)
	}, err
}

func (w *workerCommand) openModel(ctx context.Context, c *console) (service, error) {
	if len(w.Files) > 1 {
		return nil, input.Usagef("a worker serves a model file alone; start one for each")
	}
	system, err := config.FromModels(ctx, w.Files)
	if err != nil {
		return nil, err
	}
	c.note(system.Notes...)
	checksums, err := tableshard.ChecksumFiles(ctx, w.Files, nil)
	return func(job *cluster.Job) error {
		model, identity := system.Members[0], tableshard.ComputeDigest(checksums)
		return job.ServeParticipant(ctx, cmp.Or(w.Name, model.Name), string(identity[:]), model.Participant)
	}, err
}

// openProgram gives no identity, since a standby may well run its program from another path.
func (w *workerCommand) openProgram(ctx context.Context, c *console) (service, error) {
	if w.Name == "" {
		return nil, input.Usagef("--command needs --name, by which the config of admm couple asks for this worker")
	}
	return func(job *cluster.Job) error {
		process := program.New(w.Files, ".")
		process.Live = liveLog{c, w.Name}
		err := job.ServeParticipant(ctx, w.Name, "", process)
		if closed := process.Close(); closed != nil {
			err = errors.Join(err, fmt.Errorf("closing the program: %w", closed))
		}
		return err
	}, nil
}
