package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
)

// coordinate makes this the job's one coordinator, until the job is closed.
func (j *Job) coordinate(ctx context.Context) error {
	j.coordinatorMutex.Lock()
	defer j.coordinatorMutex.Unlock()
	if j.coordinatorLease != nil {
		return nil
	}
	l := j.newLease(coordinatorKey, record{Kind: kindCoordinator})
	subscription, err := j.conn.Subscribe(j.subject(l.Holder), func(m *nats.Msg) { _ = m.Respond(nil) })
	if err != nil {
		return err
	}
	err = j.retry(ctx, "the coordinator's lease", l.acquire)
	if err != nil || !j.enter() {
		_ = subscription.Unsubscribe() // it fails only if the connection is closed
		return errors.Join(err, context.Cause(j.ctx))
	}
	j.coordinatorLease = l
	j.background.Go(j.monitorMembership)
	go func() {
		defer j.background.Done()
		defer l.release()
		for pause := j.heartbeatInterval(); sleep(j.ctx, pause); {
			currentHolder, err := l.claim(j.ctx)
			pause = j.heartbeatInterval()
			if err != nil {
				pause = min(pause, reconnectPause)
			} else if currentHolder != nil {
				j.cancel(j.newBusyError())
			}
		}
	}()
	return nil
}

func (j *Job) newBusyError() error { return fmt.Errorf("job %q: %w", j.options.Job, ErrBusy) }

// acquire claims the lease, without waiting for it to expire if its holder is disconnected.
// If that holder is still running, it fails at its next renewal.
func (l *lease) acquire(ctx context.Context) error {
	currentHolder, err := l.claim(ctx)
	if currentHolder == nil {
		return err
	}
	switch err := l.job.ping(ctx, *currentHolder); {
	case err == nil:
		return l.job.newBusyError()
	case errors.Is(err, nats.ErrNoResponders):
		return l.write(ctx, currentHolder.revision)
	}
	return notFoundError("the lease of an earlier coordinator to lapse")
}
