package fit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/admm/admm/internal/iterate"
)

// Sharded is a table whose rows lie in shards. Its fits are those of all the rows together,
// with the gap certified over all shards. No row travels, and no solution comes from a subset of the shards.
//
// Its methods are the functions of the same names, except that their result is also nil
// after a [*ShardError] or a failure of the Checkpoint. It serves one call at a time.
type Sharded struct {
	Shards []Shard
	// Diagonal keeps to diagonal penalties, which send a few numbers for each column in a round.
	// Without it they are used only where full Hessians would be too large.
	Diagonal bool
	// Checkpoint, where set, lets the same call take up a fit that was cut short.
	Checkpoint Checkpoint
	// Watch is the progress callback. If set, it is called after each round.
	Watch func(Round)
	// Rounds counts the exchanges with the shards so far.
	Rounds int
	// Variances are the columns' weighted ones over all shards, after the first round of a call.
	Variances []float64
}

// Round is one exchange with all shards.
type Round struct {
	Number  int
	Slowest string
	Time    time.Duration
	// Bytes counts the requests and the replies.
	Bytes int
}

// ShardError says which shard failed.
type ShardError struct {
	Name string
	Err  error
}

// Error implements error.
func (e *ShardError) Error() string { return fmt.Sprintf("shard %s: %v", e.Name, e.Err) }

// Unwrap returns the cause.
func (e *ShardError) Unwrap() error { return e.Err }

// Fit fits the model at one λ.
func (s *Sharded) Fit(ctx context.Context, lambda float64, options Options) (*Result, error) {
	options.Lambdas = []float64{lambda}
	path, err := s.Path(ctx, options)
	if path == nil {
		return nil, err
	}
	return &path[0], err
}

// Path fits the model at each λ of the options.
func (s *Sharded) Path(ctx context.Context, options Options) ([]Result, error) {
	v, err := s.run(ctx, options, false)
	if v == nil {
		return nil, err
	}
	return v.Path, err
}

// CrossValidate fits a path to all the rows, and again without each of the shards' folds.
func (s *Sharded) CrossValidate(ctx context.Context, options Options) (*Validation, error) {
	return s.run(ctx, options, true)
}

func (s *Sharded) run(ctx context.Context, options Options, validate bool) (*Validation, error) {
	if len(s.Shards) == 0 {
		return nil, iterate.Invalid("there are no shards")
	}
	ctx, cancel := withLimit(ctx, options)
	defer cancel()
	c := &coordinator{Sharded: s}
	v, err := c.run(ctx, options, validate)
	if v == nil && ctx.Err() != nil {
		err = fmt.Errorf("before the first iterate: %w", iterate.Ended(ctx).Err())
	}
	return v, err
}

// round puts a request to every shard at once, and checks each reply.
func (s *Sharded) round(
	ctx context.Context, buildRequest func(shard int) request, check func(request, *reply) error,
) ([]reply, error) {
	replies, took := make([]reply, len(s.Shards)), make([]Round, len(s.Shards))
	group, ctx := errgroup.WithContext(ctx)
	for i, shard := range s.Shards {
		group.Go(func() error {
			r, started := buildRequest(i), time.Now()
			sent, err := encode(r)
			if err != nil {
				return err
			}
			received, err := shard.Exchange(ctx, sent)
			took[i] = Round{Slowest: shard.String(), Time: time.Since(started), Bytes: len(sent) + len(received)}
			if err == nil {
				err = gob.NewDecoder(bytes.NewReader(received)).Decode(&replies[i])
			}
			err = cmp.Or(err, check(r, &replies[i]))
			if err != nil {
				return &ShardError{shard.String(), err}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	s.Rounds++
	round := Round{Number: s.Rounds}
	for _, t := range took {
		round.Bytes += t.Bytes
		if t.Time >= round.Time {
			round.Slowest, round.Time = t.Slowest, t.Time
		}
	}
	if s.Watch != nil {
		s.Watch(round)
	}
	return replies, nil
}

var errShape = errors.New("its reply has the wrong size")
