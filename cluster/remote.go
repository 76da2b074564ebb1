package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Remote is whichever worker holds a name. It is a fit.Shard.
type Remote struct {
	job *Job
	// first is the lease as it was found, which every later holder must match.
	first record

	callMutex sync.Mutex
	holder    string
	longest   int // of the replies so far
}

// String returns the worker's name.
func (r *Remote) String() string { return r.first.Name }

// Exchange returns the reply of the worker's [Handler], or its error, which keeps its text and
// whether it is admm.ErrInvalid, ErrInfeasible or ErrUnbounded. Each message may have up to
// [MaxMessage] bytes. Calls to one worker take turns.
//
// It waits for as long as a worker holds the lease. Once none has for the job's Wait, it
// fails with [ErrMissing].
func (r *Remote) Exchange(ctx context.Context, request []byte) ([]byte, error) {
	return r.ExchangeTo(ctx, nil, request)
}

// ExchangeTo is [Remote.Exchange] with a long reply written to buffer, if its capacity
// suffices. Pass the previous reply to avoid an allocation. buffer must not overlap request.
func (r *Remote) ExchangeTo(ctx context.Context, buffer, request []byte) ([]byte, error) {
	if err := checkSize("request", len(request)); err != nil {
		return nil, err
	}
	r.callMutex.Lock()
	defer r.callMutex.Unlock()
	j := r.job
	ctx, cancel := j.deriveContext(ctx)
	defer cancel()
	id := callID{j.caller, j.calls.Add(1)}
	for {
		t := transfer{Remote: r, id: id}
		reply, err := t.call(ctx, buffer, request)
		if ctx.Err() != nil {
			_ = j.conn.PublishMsg(frame{Op: opDrop, Call: id}.message(j.subject(r.holder), nil)) // the next call drops it too
			return nil, context.Cause(ctx)
		}
		if !errors.Is(err, errAgain) {
			return reply, err
		}
		if err := r.waitForHolder(ctx); err != nil {
			return nil, err
		}
	}
}

// waitForHolder waits until a worker holds the lease and responds.
func (r *Remote) waitForHolder(ctx context.Context) error {
	j := r.job
	return j.retry(ctx, fmt.Sprintf("the lease of %q", r), func(ctx context.Context) error {
		found, err := j.findLiveLease(ctx, workerKey(r.first.Name))
		switch {
		case err != nil:
			return err
		case found == nil:
			return notFoundError(fmt.Sprintf("%s %q", r.first.Kind, r))
		case found.Holder == r.holder:
			return nil
		}
		if err := found.match(r.first); err != nil {
			return err
		}
		r.holder = found.Holder
		j.logf("another worker has taken over %q", r)
		return nil
	})
}

// transfer is one try at a call, with one holder.
type transfer struct {
	*Remote
	id callID
}

func (t transfer) call(ctx context.Context, buffer, request []byte) ([]byte, error) {
	short := request
	if len(request) > shortMessage {
		short = nil
		if err := t.eachChunk(ctx, len(request), func(ctx context.Context, i int) error {
			_, err := t.sendRequest(ctx, opPut, i, chunkOf(request, i))
			return err
		}); err != nil {
			return nil, err
		}
	}
	result, err := t.sendRequest(ctx, opRun, len(request), short)
	if err != nil {
		return nil, err
	}
	reply, size, err := unpackResult(result)
	if err != nil || size == 0 {
		return reply, err
	}
	// The size that the worker reports is untrusted, so preallocate at most the longest message so far.
	if likely := min(size, max(len(request), t.longest)); cap(buffer) < likely {
		buffer = make([]byte, likely)
	}
	return t.fetch(ctx, newAssembly(buffer), size)
}

func (t transfer) fetch(ctx context.Context, reply *assembly, size int) ([]byte, error) {
	var replyMutex sync.Mutex
	if err := t.eachChunk(ctx, size, func(ctx context.Context, i int) error {
		chunk, err := t.sendRequest(ctx, opGet, i, nil)
		if err != nil {
			return err
		}
		if len(chunk) == 0 {
			return errAgain
		}
		replyMutex.Lock()
		defer replyMutex.Unlock()
		reply.add(i, chunk)
		return nil
	}); err != nil {
		return nil, err
	}
	if !reply.isComplete(size) {
		return nil, errMalformed
	}
	t.longest = max(t.longest, size)
	return reply.message, nil
}

// eachChunk moves the chunks of a message, several at once, within the job's window.
func (t transfer) eachChunk(ctx context.Context, size int, move func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(chunksPerWorker, chunkCount(size)) {
		group.Go(func() (err error) {
			for i := int(taken.Add(1)); i <= chunkCount(size) && err == nil; i = int(taken.Add(1)) {
				err = t.job.window.Acquire(ctx, 1)
				if err == nil {
					err = move(ctx, i-1)
					t.job.window.Release(1)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// sendRequest resends a request until a response arrives. It returns [errAgain] if the
// request fails or the lease holder cannot be confirmed.
func (t transfer) sendRequest(ctx context.Context, op byte, index int, body []byte) ([]byte, error) {
	j := t.job
	message := frame{op, t.id, uint32(index)}.message(j.subject(t.holder), body)
	for timeout := j.heartbeatInterval(); ; {
		// A coordinator that was paused must not disturb the calls of its successor.
		for !j.coordinatorLease.valid() {
			if !sleep(ctx, retryPause) {
				return nil, ctx.Err()
			}
		}
		bounded, cancel := context.WithTimeout(ctx, timeout)
		response, err := j.conn.RequestMsgWithContext(bounded, message)
		cancel()
		switch {
		case err == nil:
			return response.Data, nil
		case !errors.Is(err, context.DeadlineExceeded):
			sleep(ctx, retryPause)
			return nil, errAgain
		case !t.held(ctx):
			return nil, errAgain
		case op != opRun:
			// The link may only be slow, and a second copy of the chunk makes it slower.
			timeout = min(2*timeout, maxChunkTimeout)
		}
	}
}

// maxChunkTimeout is the time to transfer one window at 140 kB/s.
const maxChunkTimeout = 2 * time.Minute

// held reports whether the lease is known to be with the same holder.
func (t transfer) held(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, t.job.ttl)
	defer cancel()
	found, err := t.job.holder(ctx, workerKey(t.first.Name))
	return err == nil && found.Holder == t.holder
}
