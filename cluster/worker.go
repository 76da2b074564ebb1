package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/admm/admm/internal/iterate"
)

// Handler answers a request, as the Exchange method of a fit.LocalShard does. It is called for one
// request at a time, and may change it but not keep it. Canceling the call cancels ctx.
//
// A reply must depend on the request alone: after a failure, a request may be resent, or sent to a standby.
// The reply must stay unchanged until the next call.
type Handler func(ctx context.Context, request []byte) (reply []byte, err error)

// Serve answers the job's coordinators, one after another, under the name. It returns nil when
// the context ends or the job is closed, once the handler has returned and the lease is given up.
//
// While another worker has the name, this one stands by. The identity is any text of up to
// [MaxName] bytes that tells the handler's data from other data, such as a digest. A standby
// whose identity differs is rejected.
func (j *Job) Serve(ctx context.Context, name, identity string, handler Handler) error {
	return j.serve(ctx, j.newLease(workerKey(name), record{Kind: kindShard, Name: name, Identity: identity}), handler)
}

// worker is the serving end of calls. It keeps only the latest.
type worker struct {
	lease   *lease
	handler Handler
	ctx     context.Context

	mutex sync.Mutex
	call  *call
	idle  chan struct{} // closed once the last handler to start has returned
}

type call struct {
	id         callID
	chunks     *assembly
	cancel     context.CancelFunc // nil until it runs
	runRequest *nats.Msg          // the latest run
	// The result is nil until the handler has returned.
	result, reply []byte
}

func (j *Job) serve(ctx context.Context, l *lease, handler Handler) error {
	if err := checkName("worker", l.Name); err != nil {
		return err
	}
	if len(l.Identity) > MaxName {
		return iterate.Invalid("the identity of worker %q has %d bytes, and the limit is %d", l.Name, len(l.Identity),
			MaxName)
	}
	l.Identity = token(l.Identity) // it need not be UTF-8
	if !j.enter() {
		return context.Cause(j.ctx)
	}
	defer j.background.Done()
	serving, cancel := j.deriveContext(ctx)
	defer cancel()
	w := &worker{lease: l, handler: handler, ctx: serving, idle: make(chan struct{})}
	close(w.idle)
	subscription, err := j.conn.Subscribe(j.subject(l.Holder), w.receive)
	if err != nil {
		return err
	}
	err = w.hold(serving)
	cancel()
	_ = subscription.Unsubscribe() // it fails only if the connection is closed
	l.release()
	w.mutex.Lock()
	idle := w.idle
	w.mutex.Unlock()
	<-idle
	if ctx.Err() != nil || errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}

// hold keeps the lease, or stands by for it.
func (w *worker) hold(ctx context.Context) error {
	l, j := w.lease, w.lease.job
	var lastLogged string
	for pause := time.Duration(0); sleep(ctx, pause); {
		currentHolder, err := l.claim(ctx)
		pause = j.heartbeatInterval()
		if err != nil {
			pause = min(pause, reconnectPause)
			continue
		}
		state := "serving %q"
		if currentHolder != nil {
			// The lease of a worker that has died says nothing against its successor.
			if err := currentHolder.match(l.record); err != nil && j.ping(ctx, *currentHolder) == nil {
				return err
			}
			state, pause = "standing by: another worker holds %q", min(pause, minLoggedWait)
		}
		if state != lastLogged {
			lastLogged = state
			j.logf(state, l.Name)
		}
	}
	return context.Cause(ctx)
}

// respond sends nothing without the lease. If a response is lost, the coordinator resends its request.
func (w *worker) respond(m *nats.Msg, response []byte) {
	if w.lease.valid() {
		_ = m.Respond(response)
	}
}

func (w *worker) receive(m *nats.Msg) {
	f, err := parseFrame(m)
	if err != nil {
		_ = m.Respond(nil) // a ping
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !w.lease.valid() || w.ctx.Err() != nil {
		return
	}
	c, index := w.call, int(f.Index)
	if c == nil || c.id != f.Call {
		if f.Op == opGet {
			w.respond(m, nil)
		}
		if f.Op == opGet || f.Op == opDrop ||
			c != nil && c.id.Coordinator == f.Call.Coordinator && c.id.Number > f.Call.Number {
			return
		}
		c.stop()
		c = &call{id: f.Call, chunks: newAssembly(c.reusableBuffer())}
		w.call = c
	}
	switch f.Op {
	case opPut:
		if c.cancel == nil {
			c.chunks.add(index, m.Data)
		}
		w.respond(m, nil)
	case opRun:
		w.run(c, m, index)
	case opGet:
		var chunk []byte
		if index < chunkCount(len(c.reply)) {
			chunk = chunkOf(c.reply, index)
		}
		w.respond(m, chunk)
	case opDrop:
		c.stop()
	}
}

func (c *call) stop() {
	if c != nil && c.cancel != nil {
		c.cancel()
	}
}

// reusableBuffer returns the buffer of the call's request, unless its handler may still be reading it.
func (c *call) reusableBuffer() []byte {
	if c == nil || c.cancel != nil && c.result == nil {
		return nil
	}
	return c.chunks.message
}

// run starts the handler, unless this call has started it before.
func (w *worker) run(c *call, m *nats.Msg, size int) {
	c.runRequest = m
	if c.result != nil {
		w.respond(m, c.result)
	}
	if c.cancel != nil {
		return
	}
	request := m.Data
	if c.chunks.isComplete(size) {
		request = c.chunks.message
	}
	if len(request) != size {
		w.respond(m, []byte{resultIncomplete})
		return
	}
	ctx, cancel := context.WithCancel(w.ctx)
	earlier, done := w.idle, make(chan struct{})
	c.cancel, w.idle = cancel, done
	go func() {
		defer close(done)
		defer cancel()
		<-earlier
		if ctx.Err() != nil {
			return
		}
		reply, err := w.handler(ctx, request)
		w.mutex.Lock()
		defer w.mutex.Unlock()
		// The error of a handler that was interrupted must not fail the job.
		if ctx.Err() == nil {
			c.reply, c.result = reply, packResult(reply, err)
			w.respond(c.runRequest, c.result)
		}
	}()
}
