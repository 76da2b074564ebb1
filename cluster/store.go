package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/admm/admm/internal/iterate"
)

// store is what a job keeps from one run to the next.
type store struct{ jetstream.ObjectStore }

func (j *Job) storeName() string { return "admm-store-" + j.id }

// withStore calls act on the job's store, with retries. Only the coordinator may call it.
func (j *Job) withStore(ctx context.Context, act func(context.Context, store) error) error {
	if err := j.coordinate(ctx); err != nil {
		return err
	}
	return j.retry(ctx, "the job's store", func(ctx context.Context) error {
		objects, err := j.streams.ObjectStore(ctx, j.storeName())
		if errors.Is(err, jetstream.ErrBucketNotFound) {
			objects, err = j.streams.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
				Bucket: j.storeName(), Description: j.options.Job, Replicas: j.options.Replicas,
			})
		}
		if err != nil {
			return err
		}
		if !j.coordinatorLease.valid() {
			return notFoundError("the coordinator's lease")
		}
		return act(ctx, store{objects})
	})
}

// write keeps a small value as the description of an empty object. That is one message,
// so it is stored atomically.
func (s store) write(ctx context.Context, name string, value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = s.Put(ctx, jetstream.ObjectMeta{Name: name, Description: string(text)}, nil)
	}
	return err
}

// read leaves the value as it is if none was written.
func (s store) read(ctx context.Context, name string, value any) error {
	info, err := s.GetInfo(ctx, name)
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(info.Description), value); err != nil {
		return iterate.Invalid("the entry %q in the job's store cannot be read: %v", name, err)
	}
	return nil
}

// Forget removes the job's checkpoints and worker list from the hub. Call it once the result is saved.
func (j *Job) Forget(ctx context.Context) error {
	return j.withStore(ctx, func(ctx context.Context, _ store) error {
		return j.streams.DeleteObjectStore(ctx, j.storeName())
	})
}

// Checkpoint keeps a job's progress on the hub. It is a fit.Checkpoint, and serves one call at a time.
//
// A key has two objects, which are written in turn, and an entry that says which one is
// complete. So a save that is cut short leaves the one before it.
type Checkpoint struct {
	job  *Job
	last time.Time
}

// Checkpoint returns the job's checkpoints. The first is due [Options.CheckpointEvery] from now.
func (j *Job) Checkpoint() *Checkpoint { return &Checkpoint{job: j, last: time.Now()} }

// slot names the object of a key's nth save.
func slot(key string, n int) string { return fmt.Sprintf("%s.%d", token(key), n%2) }

// Load returns what was last saved under the key, or nil.
func (c *Checkpoint) Load(ctx context.Context, key string) (content []byte, err error) {
	err = c.job.withStore(ctx, func(ctx context.Context, s store) (err error) {
		var saves int
		err = s.read(ctx, token(key), &saves)
		if err == nil && saves > 0 {
			content, err = s.GetBytes(ctx, slot(key, saves))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if content != nil {
		c.job.logf("resuming from a checkpoint")
	}
	return content, nil
}

// Save stores the content under the key if a checkpoint is due, and otherwise does not call it.
func (c *Checkpoint) Save(ctx context.Context, key string, content func() ([]byte, error)) error {
	if time.Since(c.last) < c.job.options.CheckpointEvery {
		return nil
	}
	data, err := content()
	if err != nil {
		return err
	}
	err = c.job.withStore(ctx, func(ctx context.Context, s store) error {
		var saves int
		if err := s.read(ctx, token(key), &saves); err != nil {
			return err
		}
		if _, err := s.PutBytes(ctx, slot(key, saves+1), data); err != nil {
			return err
		}
		return s.write(ctx, token(key), saves+1)
	})
	c.last = time.Now()
	return err
}
