package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/admm/admm/internal/iterate"
)

// protocolVersion covers the messages, and those of the services within them. A lease's
// record and the response to a ping are the same in every version.
const protocolVersion = 1

// kind is what a lease is held for.
type kind string

const (
	kindShard       kind = "shard"
	kindBlock       kind = "block"
	kindParticipant kind = "participant"
	kindCoordinator kind = "coordinator"
)

const (
	coordinatorKey = "coordinator"
	workerPrefix   = "worker."
)

func workerKey(name string) string { return workerPrefix + token(name) }

// record is the value of a lease.
type record struct {
	Version  int    `json:"version"`
	Kind     kind   `json:"kind"`
	Name     string `json:"name"`
	Identity string `json:"identity"`
	// Holder is random for each process that asks for the lease, and ends its subject.
	Holder   string `json:"holder"`
	revision uint64
}

// match returns an error unless the holder of r can replace the holder of expected.
func (r record) match(expected record) error {
	switch {
	case r.Version != expected.Version:
		return iterate.Invalid("worker %q speaks version %d of the protocol, and this program version %d", r.Name,
			r.Version, expected.Version)
	case r.Kind != expected.Kind:
		return iterate.Invalid("worker %q serves a %s, not a %s", r.Name, r.Kind, expected.Kind)
	case r.Identity != expected.Identity:
		return iterate.Invalid("two workers named %q have different data", r.Name)
	}
	return nil
}

func (j *Job) leaseBucket(ctx context.Context, ttl time.Duration) (jetstream.KeyValue, error) {
	name := "admm-leases-" + j.id
	bucket, err := j.streams.KeyValue(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return j.streams.CreateKeyValue(ctx, jetstream.KeyValueConfig{
			Bucket: name, Description: j.options.Job, TTL: ttl, Replicas: j.options.Replicas,
		})
	}
	return bucket, err
}

// holder reads a lease. The record of a free one is zero.
func (j *Job) holder(ctx context.Context, key string) (r record, err error) {
	entry, err := j.leases.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return r, nil
	}
	if err != nil {
		return r, err
	}
	r.revision = entry.Revision()
	if err := json.Unmarshal(entry.Value(), &r); err != nil {
		return r, fmt.Errorf("a lease cannot be read: %w", err)
	}
	return r, nil
}

// ping asks a lease's holder for an empty response. The error is [nats.ErrNoResponders] at
// once if the holder has no connection, as after its death.
func (j *Job) ping(ctx context.Context, r record) error {
	ctx, cancel := context.WithTimeout(ctx, j.ttl/2)
	defer cancel()
	_, err := j.conn.RequestWithContext(ctx, j.subject(r.Holder), nil)
	return err
}

// lease is one process's claim to a key. Only valid may be called from several goroutines.
type lease struct {
	job *Job
	key string
	record
	// until is counted from before the request that renewed, so it is never later than the hub's.
	until atomic.Pointer[time.Time]
}

func (j *Job) newLease(key string, r record) *lease {
	r.Version, r.Holder = protocolVersion, rand.Text()
	l := &lease{job: j, key: key, record: r}
	l.until.Store(new(time.Time))
	return l
}

func (l *lease) valid() bool { return time.Now().Before(*l.until.Load()) }

// claim renews the lease, or acquires it if it is free. Otherwise it returns the current holder's record.
func (l *lease) claim(ctx context.Context) (currentHolder *record, err error) {
	ctx, cancel := context.WithTimeout(ctx, l.job.ttl/2)
	defer cancel()
	currentHolder, err = l.tryClaim(ctx)
	if err != nil {
		l.revision = 0 // a write may have landed unheard, so the next try reads first
	}
	return currentHolder, err
}

func (l *lease) tryClaim(ctx context.Context) (currentHolder *record, err error) {
	if l.revision != 0 && l.write(ctx, l.revision) == nil {
		return nil, nil
	}
	found, err := l.job.holder(ctx, l.key)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		// The hub may have come back without its store.
		_, reopened := l.job.leaseBucket(ctx, l.job.ttl)
		return nil, errors.Join(err, reopened)
	case err != nil:
		return nil, err
	case found.revision != 0 && found.Holder != l.Holder:
		l.revision = 0
		l.until.Store(new(time.Time))
		return &found, nil
	}
	return nil, l.write(ctx, found.revision)
}

// write takes the lease if it is still at the revision, which is 0 for a free one.
func (l *lease) write(ctx context.Context, revision uint64) error {
	value, err := json.Marshal(l.record)
	if err != nil {
		return err
	}
	until := time.Now().Add(l.job.ttl)
	if revision == 0 {
		revision, err = l.job.leases.Create(ctx, l.key, value)
	} else {
		revision, err = l.job.leases.Update(ctx, l.key, value, revision)
	}
	if err == nil {
		l.revision = revision
		l.until.Store(&until)
	}
	return err
}

// release frees the lease at once. If that fails, it lapses.
func (l *lease) release() {
	l.until.Store(new(time.Time))
	ctx, cancel := context.WithTimeout(context.Background(), l.job.heartbeatInterval())
	defer cancel()
	if found, err := l.job.holder(ctx, l.key); err == nil && found.Holder == l.Holder {
		_ = l.job.leases.Delete(ctx, l.key, jetstream.LastRevision(found.revision))
	}
}
