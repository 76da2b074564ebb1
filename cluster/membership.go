package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/admm/admm/internal/iterate"
)

// workerSet holds the leases of a job's workers, by key.
type workerSet map[string]record

// membershipKey is the store's key for the worker names of the job's last run. Hubs persist it.
const membershipKey = "roster"

// Leases are read this many at once, which hides the time of a round trip.
const parallelReads = 64

// Await returns the job's shards in the order of their names, once count of them are served.
// If fewer come within the job's Wait, it fails with [ErrMissing], and names those that an
// earlier run had. It fails with [ErrBusy] if the job has a coordinator.
//
// More than count is an error that lists them. One that comes later fails the job's calls as
// soon as it is seen: call [Job.Confirm] before trusting the result of a short job.
func (j *Job) Await(ctx context.Context, count int) ([]*Remote, error) {
	return j.awaitCount(ctx, kindShard, count)
}

// AwaitNames is [Job.Await] for the shards of these names, in this order. Other workers are ignored.
func (j *Job) AwaitNames(ctx context.Context, names ...string) ([]*Remote, error) {
	return j.awaitNames(ctx, kindShard, names)
}

// Confirm returns an error if a worker has joined beyond those that [Job.Await] or [Job.Blocks] returned.
func (j *Job) Confirm(ctx context.Context) error {
	return j.retry(ctx, "the leases", j.checkMembership)
}

func (j *Job) awaitCount(ctx context.Context, k kind, count int) ([]*Remote, error) {
	if count < 1 {
		return nil, iterate.Invalid("a job needs at least one %s, not %d", k, count)
	}
	if err := j.coordinate(ctx); err != nil {
		return nil, err
	}
	j.expected.Store(nil)
	var earlier []string
	if err := j.withStore(ctx, func(ctx context.Context, s store) error {
		return s.read(ctx, membershipKey, &earlier)
	}); err != nil {
		return nil, err
	}
	var found workerSet
	if err := j.retry(ctx, "the leases", func(ctx context.Context) (err error) {
		found, err = j.findNewWorkers(ctx, nil)
		if err != nil {
			return err
		}
		return found.check(k, count, earlier)
	}); err != nil {
		return nil, err
	}
	names := found.names()
	if !slices.Equal(names, earlier) {
		if err := j.withStore(ctx, func(ctx context.Context, s store) error {
			return s.write(ctx, membershipKey, names)
		}); err != nil {
			return nil, err
		}
	}
	j.expected.Store(&found)
	return j.remotes(found, names), nil
}

func (j *Job) awaitNames(ctx context.Context, k kind, names []string) ([]*Remote, error) {
	keys := make([]string, len(names))
	for i, name := range names {
		if err := checkName("worker", name); err != nil {
			return nil, err
		}
		keys[i] = workerKey(name)
		if slices.Contains(names[:i], name) {
			return nil, iterate.Invalid("%s %q is named twice", k, name)
		}
	}
	if err := j.coordinate(ctx); err != nil {
		return nil, err
	}
	var found workerSet
	if err := j.retry(ctx, "the leases", func(ctx context.Context) (err error) {
		found, err = j.findLiveLeases(ctx, keys)
		if err != nil {
			return err
		}
		return found.check(k, len(names), names)
	}); err != nil {
		return nil, err
	}
	return j.remotes(found, names), nil
}

func (j *Job) remotes(found workerSet, names []string) []*Remote {
	remotes := make([]*Remote, len(names))
	for i, name := range names {
		first := found[workerKey(name)]
		remotes[i] = &Remote{job: j, first: first, holder: first.Holder}
	}
	return remotes
}

func (r workerSet) names() (names []string) {
	for _, held := range r {
		names = append(names, held.Name)
	}
	slices.Sort(names)
	return names
}

// check returns nil if there are count workers of the kind. The likely names say which are missing.
func (r workerSet) check(k kind, count int, likely []string) error {
	names := r.names()
	for _, name := range names {
		held := r[workerKey(name)]
		if err := held.match(record{Version: protocolVersion, Kind: k, Identity: held.Identity}); err != nil {
			return err
		}
	}
	missing := slices.DeleteFunc(slices.Clone(likely), func(name string) bool { return r[workerKey(name)].Name == name })
	switch {
	case len(r) == count:
		return nil
	case len(r) > count:
		return iterate.Invalid("the job has %d %ss, not %d: %s", len(r), k, count, quoteNames(names))
	case len(likely) == count && len(missing) == count-len(r):
		return notFoundError(fmt.Sprintf("%s %s", k, quoteNames(missing)))
	case len(r) == 0:
		return notFoundError(fmt.Sprintf("%d of %d %ss", count, count, k))
	}
	return notFoundError(fmt.Sprintf("%d of %d %ss, with %s here", count-len(r), count, k, quoteNames(names)))
}

func quoteNames(names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = strconv.Quote(name)
	}
	return strings.Join(list, ", ")
}

// findLiveLease returns a lease if its holder is connected, and otherwise nil. One that is
// connected and slow to answer counts, until its lease lapses.
func (j *Job) findLiveLease(ctx context.Context, key string) (*record, error) {
	found, err := j.holder(ctx, key)
	if err != nil || found.revision == 0 {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, j.heartbeatInterval())
	defer cancel()
	if errors.Is(j.ping(ctx, found), nats.ErrNoResponders) {
		return nil, nil
	}
	return &found, nil
}

// findLiveLeases returns the leases among keys whose holders are connected.
func (j *Job) findLiveLeases(ctx context.Context, keys []string) (workerSet, error) {
	var group errgroup.Group
	group.SetLimit(parallelReads)
	records := make([]*record, len(keys))
	for i, key := range keys {
		group.Go(func() (err error) {
			records[i], err = j.findLiveLease(ctx, key)
			return err
		})
	}
	err, found := group.Wait(), workerSet{}
	for i, held := range records {
		if held != nil {
			found[keys[i]] = *held
		}
	}
	return found, err
}

// findNewWorkers returns the connected workers that are not in known. It asks the bucket's stream for its
// subjects, since listing keys takes a consumer, which may be placed on a node that is down.
func (j *Job) findNewWorkers(ctx context.Context, known workerSet) (workerSet, error) {
	stream, err := j.streams.Stream(ctx, "KV_"+j.leases.Bucket())
	if err != nil {
		return nil, err
	}
	prefix := "$KV." + j.leases.Bucket() + "."
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(prefix+workerPrefix+"*"))
	if err != nil {
		return nil, err
	}
	var keys []string
	for subject := range info.State.Subjects {
		if key := strings.TrimPrefix(subject, prefix); known[key].revision == 0 {
			keys = append(keys, key)
		}
	}
	return j.findLiveLeases(ctx, keys)
}

func (j *Job) checkMembership(ctx context.Context) error {
	expected := j.expected.Load()
	if expected == nil {
		return nil
	}
	all, err := j.findNewWorkers(ctx, *expected)
	if err != nil || len(all) == 0 || j.expected.Load() != expected {
		return err
	}
	maps.Copy(all, *expected)
	return iterate.Invalid("the job now has %d workers, not %d: %s", len(all), len(*expected), quoteNames(all.names()))
}

// monitorMembership cancels the job if an unexpected worker joins it.
func (j *Job) monitorMembership() {
	for sleep(j.ctx, j.heartbeatInterval()) {
		ctx, cancel := context.WithTimeout(j.ctx, j.ttl)
		if err := j.checkMembership(ctx); errors.Is(err, iterate.ErrInvalid) {
			j.cancel(err)
		}
		cancel()
	}
}
