package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"github.com/admm/admm/internal/iterate"
)

// Job is a connection to a hub, for one job. It may be used from several goroutines, and
// may serve several names. It becomes the job's coordinator when it first asks for workers.
type Job struct {
	options Options
	id      string // stands for the name
	conn    *nats.Conn
	streams jetstream.JetStream
	leases  jetstream.KeyValue
	ttl     time.Duration // the bucket's, which may not be the options'

	// ctx is canceled, with a cause, when the job is closed or fails.
	ctx        context.Context
	cancel     context.CancelCauseFunc
	background sync.WaitGroup
	enterMutex sync.Mutex
	logMutex   sync.Mutex

	coordinatorMutex sync.Mutex
	coordinatorLease *lease // nil until this is the coordinator
	caller           uint64 // with calls, it makes a callID
	calls            atomic.Uint64
	window           *semaphore.Weighted // of chunks
	expected         atomic.Pointer[workerSet]
}

// The errors of a job that cannot go on.
var (
	// ErrMissing marks a hub or a worker that did not come within the wait.
	ErrMissing = errors.New("gave up waiting")
	// ErrBusy marks a job that has another coordinator.
	ErrBusy = errors.New("another coordinator is running it")
	// ErrClosed is the error of a call on a job that has been closed.
	ErrClosed = errors.New("the job is closed")
)

const (
	// A lease is renewed this many times per TTL, so that it survives a few lost renewals.
	heartbeatsPerLease = 5
	// The pause before looking again for something that is missing.
	retryPause = 50 * time.Millisecond
	// The pause between dials of a hub that is gone.
	reconnectPause = 250 * time.Millisecond
	// A request to the hub that takes longer is taken as lost.
	attemptTimeout = 5 * time.Second
	// Three nodes survive the loss of one.
	clusterReplicas = 3
	// A shorter wait is not logged.
	minLoggedWait = time.Second
)

// Connect joins a job, and waits for the hub if it is not there yet. The context bounds
// only the joining. A lost connection is made again for as long as Wait allows.
func Connect(ctx context.Context, options Options) (*Job, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	j := &Job{
		options: options, id: token(options.Job), caller: rand.Uint64(),
		window: semaphore.NewWeighted(window / chunkSize),
	}
	j.ctx, j.cancel = context.WithCancelCause(context.Background())
	err = j.dial(ctx)
	if err == nil {
		err = j.open(ctx)
	}
	if err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

// Close ends the job's calls and services, gives up its leases and disconnects. Checkpoints stay.
func (j *Job) Close() {
	j.enterMutex.Lock()
	j.cancel(ErrClosed)
	j.enterMutex.Unlock()
	j.background.Wait()
	j.conn.Close()
}

// enter adds to the work that Close waits for, unless the job has ended.
func (j *Job) enter() bool {
	j.enterMutex.Lock()
	defer j.enterMutex.Unlock()
	if j.ctx.Err() != nil {
		return false
	}
	j.background.Add(1)
	return true
}

func (j *Job) dial(ctx context.Context) error {
	settings, err := j.options.access()
	if err != nil {
		return err
	}
	settings = append(settings, j.reconnectOptions()...)
	return j.retry(ctx, "the hub at "+j.options.URL, func(context.Context) (err error) {
		j.conn, err = nats.Connect(j.options.URL, settings...)
		var network *net.OpError
		switch {
		case err == nil, errors.Is(err, nats.ErrNoServers), errors.Is(err, io.EOF),
			errors.As(err, &network) && network.Op != "remote error":
			return err
		case errors.Is(err, nats.ErrAuthorization):
			return iterate.Invalid("the hub at %s refused the token or credentials", j.options.URL)
		}
		return iterate.Invalid("cannot connect to the hub at %s: %v", j.options.URL, err)
	})
}

// reconnectOptions returns the client's settings for a connection that breaks.
func (j *Job) reconnectOptions() []nats.Option {
	var outage *time.Timer // the client calls its handlers one at a time
	over := func() {
		if outage != nil {
			outage.Stop()
		}
	}
	return []nats.Option{
		nats.Name("admm"), nats.Timeout(attemptTimeout), nats.PingInterval(DefaultLease),
		nats.NoCallbacksAfterClientClose(),
		// Nothing is kept to be sent later, when it would be stale.
		nats.MaxReconnects(-1), nats.ReconnectWait(reconnectPause), nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(*nats.Conn, error) {
			j.logf("lost the hub; reconnecting")
			over()
			outage = time.AfterFunc(j.options.Wait, func() { j.cancel(j.newTimeoutError("the hub at " + j.options.URL)) })
		}),
		nats.ReconnectHandler(func(*nats.Conn) {
			over()
			j.logf("reconnected to the hub")
		}),
		nats.ClosedHandler(func(conn *nats.Conn) {
			over()
			j.cancel(fmt.Errorf("the hub at %s closed the connection: %w", j.options.URL, conn.LastError()))
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { j.logf("the hub: %v", err) }),
	}
}

func (j *Job) open(ctx context.Context) (err error) {
	if limit := j.conn.MaxPayload(); limit < 2*chunkSize {
		return iterate.Invalid("the hub's max_payload is %d bytes, and must be at least %d", limit, 2*chunkSize)
	}
	j.streams, err = jetstream.New(j.conn)
	if err != nil {
		return err
	}
	if j.options.Replicas == 0 && j.conn.ConnectedClusterName() != "" {
		j.options.Replicas = clusterReplicas
	}
	return j.retry(ctx, "JetStream", func(ctx context.Context) (err error) {
		if enabled, _ := j.conn.ConnectedServerJetStream(); !enabled && j.conn.IsConnected() && j.conn.ConnectedClusterName() == "" {
			return iterate.Invalid("the server at %s does not run JetStream", j.options.URL)
		}
		j.leases, err = j.leaseBucket(ctx, j.options.Lease)
		if err != nil {
			return err
		}
		status, err := j.leases.Status(ctx)
		if err == nil {
			j.ttl = max(status.TTL(), MinLease)
		}
		return err
	})
}

func (j *Job) heartbeatInterval() time.Duration { return j.ttl / heartbeatsPerLease }

func (j *Job) subject(holder string) string { return "admm." + j.id + "." + holder }

func (j *Job) logf(format string, args ...any) {
	j.logMutex.Lock()
	defer j.logMutex.Unlock()
	if j.options.Notes != nil && j.ctx.Err() == nil {
		j.options.Notes(fmt.Sprintf(format, args...))
	}
}

// deriveContext returns a child of ctx that is also canceled with the job.
func (j *Job) deriveContext(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if j.ctx.Err() != nil {
		cancel(context.Cause(j.ctx))
	}
	stop := context.AfterFunc(j.ctx, func() { cancel(context.Cause(j.ctx)) })
	return ctx, func() { stop(); cancel(nil) }
}

func (j *Job) newTimeoutError(what string) error {
	return fmt.Errorf("%w, after %v, for %s", ErrMissing, j.options.Wait, what)
}

// notFoundError is the error of an attempt that did not find what it names.
type notFoundError string

func (a notFoundError) Error() string { return string(a) }

// retry calls attempt until it succeeds, returns ErrInvalid or ErrBusy, or Options.Wait has elapsed.
// The timeout doubles after each attempt that times out.
func (j *Job) retry(ctx context.Context, what string, attempt func(context.Context) error) error {
	ctx, cancel := j.deriveContext(ctx)
	defer cancel()
	startTime, limit, lastLogged := time.Now(), min(j.options.Lease, attemptTimeout), ""
	for ctx.Err() == nil {
		bounded, cancel := context.WithTimeout(ctx, limit)
		err := attempt(bounded)
		if bounded.Err() != nil {
			limit *= 2
		}
		cancel()
		if err == nil || errors.Is(err, iterate.ErrInvalid) || errors.Is(err, ErrBusy) {
			return err
		}
		awaited, waited := fmt.Sprintf("%s (%v)", what, err), time.Since(startTime)
		if named, ok := errors.AsType[notFoundError](err); ok {
			awaited = string(named)
		}
		switch {
		case ctx.Err() != nil:
		case waited >= j.options.Wait:
			return j.newTimeoutError(awaited)
		case awaited != lastLogged && waited >= min(minLoggedWait, j.options.Wait/2):
			lastLogged = awaited
			j.logf("waiting for %s", awaited)
		}
		// A long wait is looked at less often, and is overrun by at most a tenth.
		sleep(ctx, min(max(waited/10, retryPause), minLoggedWait))
	}
	return context.Cause(ctx)
}

// sleep reports whether the context outlived the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}
