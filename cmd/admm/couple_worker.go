package main

import (
	"context"
	"sync"

	"github.com/admm/admm/cluster"
	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/config"
	"github.com/admm/admm/internal/input"
)

// workerKind is the participant that admm worker serves. The hub comes from the flags,
// so that no config can send the token elsewhere.
func workerKind(flags *linkFlags, c *console) config.Kind {
	link, taken := new(sharedLink), map[string]bool{}
	return config.Kind{Key: "worker", Open: func(ctx context.Context, e *config.Entry) (_ couple.Participant, err error) {
		name := e.Text("worker")
		switch {
		case name == "":
			e.Fail("worker", `"worker" must be the name under which admm worker serves it`)
		case taken[name]:
			e.Fail("worker", "two participants are the worker %s", input.Quote(name))
		case flags.Hub == "":
			e.Fail("worker", "a worker is reached through a hub; pass --hub and --job")
		}
		taken[name] = true
		link.options, err = flags.options(ctx, c)
		return &workerParticipant{link: link, name: name}, err
	}}
}

// A sharedLink is the one connection of all participants that are workers.
type sharedLink struct {
	options cluster.Options
	mutex   sync.Mutex
	job     *cluster.Job
}

func (l *sharedLink) join(ctx context.Context) (_ *cluster.Job, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.job == nil {
		l.job, err = cluster.Connect(ctx, l.options)
	}
	return l.job, err
}

// A workerParticipant waits for its worker at the first call.
type workerParticipant struct {
	link   *sharedLink
	name   string
	remote couple.Participant
}

// Call implements [couple.Participant].
func (p *workerParticipant) Call(ctx context.Context, request couple.Request) (couple.Answer, error) {
	if p.remote == nil {
		job, err := p.link.join(ctx)
		if err == nil {
			p.remote, err = job.Participant(ctx, p.name)
		}
		if err != nil {
			return couple.Answer{}, err
		}
	}
	return p.remote.Call(ctx, request)
}

// Log returns the end of the worker's log after a failure.
func (p *workerParticipant) Log() string {
	if logger, ok := p.remote.(interface{ Log() string }); ok {
		return logger.Log()
	}
	return ""
}

// Close disconnects, and leaves the worker to serve the next run.
func (p *workerParticipant) Close() error {
	p.link.mutex.Lock()
	defer p.link.mutex.Unlock()
	if p.link.job != nil {
		p.link.job.Close()
		p.link.job = nil
	}
	return nil
}
