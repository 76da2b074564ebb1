package tableshard

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/tablefit"
	"github.com/admm/admm/table"
)

// A remoteShard is the coordinator's end of a [Shard].
type remoteShard struct {
	fit.Shard // the worker
	request   tableRequest
	plan      []byte
	// sent says that the plan has gone out, and resent counts how often it had to again.
	sent   bool
	resent int
}

// Exchange carries a message of the fit.
func (s *remoteShard) Exchange(ctx context.Context, message []byte) ([]byte, error) {
	reply, err := s.sendRequest(ctx, message)
	return reply.Fit, err
}

func (s *remoteShard) sendRequest(ctx context.Context, message []byte) (reply tableReply, err error) {
	r := s.request
	r.Fit = message
	if !s.sent {
		r.Plan, s.sent = s.plan, true
	}
	text, err := encodeMessage(r)
	if err == nil {
		text, err = s.Shard.Exchange(ctx, text)
	}
	if err == nil {
		err = decodeMessage(text, &reply)
	}
	switch {
	case reply.Refusal != "":
		err = input.UsageError(reply.Refusal)
	case reply.LacksPlan && r.Plan == nil:
		s.sent, s.resent = false, s.resent+1
		return s.sendRequest(ctx, message)
	}
	return reply, err
}

// A RemoteTable is the shards of one table, in the order of their names.
type RemoteTable struct {
	fit.Sharded
	all  []*remoteShard
	plan tablePlan
}

// NewRemoteTable sorts the workers by name. It sends no request.
func NewRemoteTable(workers []fit.Shard) *RemoteTable {
	t := new(RemoteTable)
	for _, worker := range workers {
		t.all = append(t.all, &remoteShard{Shard: worker, request: tableRequest{Version: tableProtocol}})
	}
	slices.SortFunc(t.all, func(a, b *remoteShard) int { return table.CompareNames(a.String(), b.String()) })
	return t
}

// CountExchanges counts the rounds, and each plan that was sent again as one more.
func (t *RemoteTable) CountExchanges() int {
	count := t.Rounds
	for _, s := range t.all {
		count += s.resent
	}
	return count
}

// queuePlan encodes t.plan and attaches it to each shard's next request.
func (t *RemoteTable) queuePlan() error {
	plan, err := encodeMessage(t.plan)
	key := sha256.Sum256(plan)
	for _, s := range t.all {
		s.plan, s.request.Key, s.sent = plan, key, false
	}
	return err
}

// broadcastPlan sends t.plan to every shard concurrently, and returns the replies in the order of t.all.
func (t *RemoteTable) broadcastPlan(ctx context.Context) ([]tableReply, error) {
	if err := t.queuePlan(); err != nil {
		return nil, err
	}
	replies := make([]tableReply, len(t.all))
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range t.all {
		group.Go(func() (err error) {
			replies[i], err = s.sendRequest(ctx, nil)
			if err != nil {
				return &fit.ShardError{Name: s.String(), Err: err}
			}
			return nil
		})
	}
	t.Rounds++
	return replies, group.Wait()
}

// InferSchema requests each shard's schemaSummary under r, and infers the schema from the merged summaries.
func (t *RemoteTable) InferSchema(ctx context.Context, r ReadOptions) (*table.Schema, error) {
	t.plan.Reading = r
	replies, err := t.broadcastPlan(ctx)
	if err != nil {
		return nil, err
	}
	var notes []string
	merged, seen := replies[0].Survey.Summary, map[contentChecksum]string{}
	for i, reply := range replies {
		s, prefix := reply.Survey, fmt.Sprintf("shard %s: ", t.all[i])
		if s.Summary == nil {
			return nil, errors.New(prefix + "its reply has no schema summary")
		}
		for _, file := range s.Files {
			if duplicate, found := seen[file.Content]; found {
				return nil, input.Usagef("%s%s is the same as %s, whose rows would count twice", prefix, file.Path, duplicate)
			}
			seen[file.Content] = fmt.Sprintf("%s of shard %s", file.Path, t.all[i])
		}
		for _, note := range s.Notes {
			notes = append(notes, prefix+note)
		}
		t.all[i].request.Files = ComputeDigest(s.Files)
		if prefixLocations(s.Summary, prefix); i == 0 {
			continue
		}
		if err := merged.Merge(s.Summary); err != nil {
			return nil, err
		}
	}
	return tablefit.InferSchema(merged, r.Loss, notes)
}

// prefixLocations makes messages name the shard, since files on two machines may have one name.
func prefixLocations(s *table.Summary, prefix string) {
	s.File = prefix + s.File
	for _, y := range append(slices.Clip(s.Columns), s.Target) {
		for _, cell := range []*table.Cell{y.FirstWord, y.FirstMissing} {
			if cell != nil {
				cell.File = prefix + cell.File
			}
		}
	}
}

// NegotiateSchema has the shards encode their rows with schema, plans the folds, and adds each shard that has a
// positive row weight to t.Shards.
func (t *RemoteTable) NegotiateSchema(ctx context.Context, schema *table.Schema, search *tablefit.Search) (tablefit.Description, error) {
	bare := *schema
	bare.Notes, t.plan.Schema = nil, &bare
	replies, err := t.broadcastPlan(ctx)
	if err != nil {
		return tablefit.Description{}, err
	}
	var sum rowCounts
	for i, reply := range replies {
		c := reply.Census
		t.all[i].request.Place = shardPosition{i, sum.Rows}
		if c.Weighs {
			t.Shards = append(t.Shards, t.all[i])
		}
		sum.Rows, sum.Dropped, sum.Imputed = sum.Rows+c.Rows, sum.Dropped+c.Dropped, sum.Imputed+c.Imputed
		sum.Keys = keepSmallestKeys(append(sum.Keys, c.Keys...))
	}
	switch {
	case t.Shards == nil:
		return tablefit.Description{}, input.Usagef("every row of every shard has the weight 0")
	case search.FoldColumn != "" && len(sum.Keys) > maxFoldKeys:
		return tablefit.Description{}, input.Usagef("--fold-column: across workers it may have at most %d values; --fold-groups takes any number", maxFoldKeys)
	case search.FoldColumn != "":
		t.plan.Folds = foldPlan{Count: len(sum.Keys), Keys: sum.Keys}
	case search.IsCrossValidated():
		t.plan.Folds = foldPlan{
			Count:     search.GetFoldCount(),
			TimeOrder: search.TimeOrder,
			Rows:      sum.Rows,
			Keys:      sum.Keys,
		}
	}
	if t.plan.Folds.Count > maxFoldKeys {
		return tablefit.Description{}, input.Usagef("--cv: across workers there may be at most %d folds", maxFoldKeys)
	}
	d := tablefit.DescribeTable(schema, sum.Rows, sum.Dropped, sum.Imputed)
	d.StandardDeviation = func(j int) float64 { return math.Sqrt(t.Variances[j]) }
	return d, t.queuePlan()
}
