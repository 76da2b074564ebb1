package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/admm/admm/cluster"
	"github.com/admm/admm/internal/input"
)

const (
	// Without a network or an election to outlast, a dead worker can be replaced this soon.
	localLease = 2 * time.Second
	// A worker that dies more often, as one without enough memory does, will not finish.
	maxRestarts = 3
)

// A workerPool is a private hub and the processes that serve it.
type workerPool struct {
	hub     *cluster.Hub
	options cluster.Options
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// startWorkerPool starts one worker for each of partitions, and calls fail if a worker fails permanently.
func startWorkerPool(ctx context.Context, options cluster.Options, partitions [][]string, threads int, fail func(error)) (*workerPool, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	hub, err := cluster.StartHub(cluster.HubOptions{})
	if err != nil {
		return nil, err
	}
	options.URL, options.Token, options.Job, options.Lease = hub.URL(), hub.Token(), "local", cmp.Or(options.Lease, localLease)
	c := &workerPool{hub: hub, options: options}
	ctx, c.cancel = context.WithCancel(ctx)
	for i, files := range partitions {
		name := strconv.Itoa(i + 1)
		args := append([]string{
			"worker", "--child", "--hub=" + options.URL, "--job=" + options.Job, "--lease=" + options.Lease.String(),
			"--name=" + name, "--threads=" + strconv.Itoa(max(threads/len(partitions), 1)), "--",
		}, files...)
		c.running.Go(func() {
			if err := c.superviseWorker(ctx, name, program, args); err != nil {
				fail(fmt.Errorf("shard %s: %w", name, err))
			}
		})
	}
	return c, nil
}

// superviseWorker runs a worker until ctx ends, and restarts it after a crash at most maxRestarts times.
func (c *workerPool) superviseWorker(ctx context.Context, name, program string, args []string) error {
	for restarts := 0; ; restarts++ {
		var printed bytes.Buffer
		command := exec.CommandContext(ctx, program, args...)
		command.Env, command.Stderr = append(os.Environ(), tokenVariable+"="+c.options.Token), &printed
		// The pipe closes however this process ends, and the worker then ends too.
		if _, err := command.StdinPipe(); err != nil {
			return err
		}
		err := command.Run()
		first, _, _ := strings.Cut(printed.String(), "\n")
		message, explained := strings.CutPrefix(first, "admm: ")
		switch {
		case ctx.Err() != nil:
			return nil
		case command.ProcessState == nil:
			return err
		case explained && command.ProcessState.ExitCode() == exitInvalid:
			return input.UsageError(message)
		case explained:
			return errors.New(message)
		case restarts == maxRestarts:
			return fmt.Errorf("its worker has died %d times, the last with %s", restarts+1,
				strings.TrimSpace(command.ProcessState.String()+" "+first))
		case err != nil: // not the Ctrl-C that is about to reach this process too
			c.options.Notes(fmt.Sprintf("the worker of shard %s ended with %v, and is started again", name, err))
		}
	}
}

// close returns once the workers have ended and the store is removed.
func (c *workerPool) close() error {
	c.cancel()
	c.running.Wait()
	return c.hub.Close()
}
