package cluster

import (
	"errors"
	"fmt"
	"testing"

	"github.com/admm/admm"
)

func TestAMissingShardIsNamedDuringAJobAndWhenItResumes(t *testing.T) {
	r := newFixture(t)
	lost := r.serve("b.csv", echo)
	r.serve("a.csv", echo)
	job := r.join(withShortWait)
	_, err := job.Await(t.Context(), 3)
	expectError(t, err, `1 of 3 shards, with "a.csv", "b.csv" here`)
	remotes := must(job.Await(t.Context(), 2))
	if got := fmt.Sprint(remotes); got != "[a.csv b.csv]" {
		t.Error(got)
	}
	kill(lost)
	_, during := remotes[1].Exchange(t.Context(), nil)
	job.Close()
	_, resumed := r.join(withShortWait).Await(t.Context(), 2)
	for _, err := range []error{during, resumed} {
		expectError(t, err, `shard "b.csv"`)
		if !errors.Is(err, ErrMissing) {
			t.Error(err)
		}
	}
	r.waitForLog(`waiting for shard "b.csv"`)
}

func TestAnExtraShardIsAnErrorWheneverItComes(t *testing.T) {
	r := newFixture(t)
	r.serve("a", newConstantHandler("a"))
	r.serve("b", newConstantHandler("b"))
	job := r.join()
	_, err := job.Await(t.Context(), 1)
	expectError(t, err, `2 shards, not 1: "a", "b"`)
	r.expect(must(job.AwaitNames(t.Context(), "b"))[0], nil, []byte("b"))
	_, err = job.AwaitNames(t.Context(), "b", "b")
	expectError(t, err, "named twice")

	remotes := must(job.Await(t.Context(), 2))
	if err := job.Confirm(t.Context()); err != nil {
		t.Error(err)
	}
	r.serve("c", echo)
	expectError(t, job.Confirm(t.Context()), `"a", "b", "c"`)
	<-job.ctx.Done()
	_, err = remotes[0].Exchange(t.Context(), nil)
	expectError(t, err, `"a", "b", "c"`)
}

func TestAnotherVersionOrKindIsRejectedByName(t *testing.T) {
	r := newFixture(t)
	job := r.join()
	newer := job.newLease(workerKey("new"), record{Kind: kindShard, Name: "new"})
	newer.Version++
	go func() { _ = job.serve(t.Context(), newer, echo) }()
	_, err := job.Await(t.Context(), 1)
	expectError(t, err, `worker "new" speaks version 2`)
	r.serve("a", echo)
	_, err = job.Participant(t.Context(), "a")
	expectError(t, err, `worker "a" serves a shard, not a participant`)
}

func TestAStandbyWithDifferentDataIsRejected(t *testing.T) {
	r := newFixture(t)
	first := r.serve("a", echo)
	remote := must(r.join().Await(t.Context(), 1))[0]
	other := r.join()
	expectError(t, other.Serve(t.Context(), "a", "other rows", echo), `named "a" have different data`)
	first.Close()
	go func() { _ = other.Serve(t.Context(), "a", "other rows", echo) }()
	_, err := remote.Exchange(t.Context(), nil)
	expectError(t, err, `named "a" have different data`)
	if !errors.Is(err, admm.ErrInvalid) {
		t.Error(err)
	}
}

func TestNamesAreOnlyText(t *testing.T) {
	r, names := newFixture(t), []string{"a", "A", "*", ">", "a.b c\r\n", "../é"}
	named := func(name string) func(*Options) { return func(o *Options) { o.Job = name } }
	for _, name := range names {
		r.serve(name, newConstantHandler(name), named(name))
	}
	for _, name := range names {
		remote := must(r.join(named(name)).Await(t.Context(), 1))[0]
		r.expect(remote, nil, []byte(name))
		if remote.String() != name {
			t.Errorf("%q became %q", name, remote)
		}
	}
	expectError(t, r.join().Serve(t.Context(), "", "", echo), "needs a name")
}
