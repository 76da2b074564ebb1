package cluster

import (
	"bytes"
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"
)

const testLease = 500 * time.Millisecond

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is a hub and the options of a job on it.
type fixture struct {
	testing.TB
	Options
	hub   *Hub
	store string
	notes *sync.Map
}

func newFixture(t testing.TB) *fixture {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	r := &fixture{TB: t, store: t.TempDir(), notes: new(sync.Map)}
	r.hub = must(StartHub(HubOptions{Store: r.store}))
	t.Cleanup(func() { _ = r.hub.Close() })
	r.Options = Options{URL: r.hub.URL(), Token: r.hub.Token(), Job: "test", Lease: testLease, Wait: 20 * time.Second,
		CheckpointEvery: time.Nanosecond, Notes: func(note string) { r.notes.Store(note, true) }}
	return r
}

func (r *fixture) address() string { return strings.TrimPrefix(r.hub.URL(), "nats://") }

func (r *fixture) restartHub(store string) {
	address := r.address()
	_ = r.hub.Close()
	r.hub = must(StartHub(HubOptions{Listen: address, Store: store, Token: r.Token}))
}

func (r *fixture) join(changes ...func(*Options)) *Job {
	options := r.Options
	for _, change := range changes {
		change(&options)
	}
	job := must(Connect(r.Context(), options))
	r.Cleanup(job.Close)
	return job
}

func withShortWait(o *Options) { o.Wait = 3 * testLease }

// serve starts a worker with its own connection, and returns once it has the lease or stands by.
func (r *fixture) serve(name string, handler Handler, changes ...func(*Options)) *Job {
	ready := make(chan struct{})
	signalReady := sync.OnceFunc(func() { close(ready) })
	job := r.join(append(changes, func(o *Options) { o.Notes = func(string) { signalReady() } })...)
	go func() { _ = job.Serve(r.Context(), name, "", handler) }()
	<-ready
	return job
}

func (r *fixture) waitForLog(part string) {
	r.Helper()
	for startTime, found := time.Now(), false; !found; time.Sleep(10 * time.Millisecond) {
		r.notes.Range(func(note, _ any) bool {
			found = strings.Contains(note.(string), part)
			return !found
		})
		if time.Since(startTime) > r.Wait {
			r.Fatalf("no log message contains %q", part)
		}
	}
}

func (r *fixture) expect(remote *Remote, request, expected []byte) {
	r.Helper()
	if got, err := remote.Exchange(r.Context(), request); err != nil || !bytes.Equal(got, expected) {
		r.Errorf("%s answered %d bytes, %.20q, %v; expected %d bytes, %.20q", remote, len(got), got, err,
			len(expected), expected)
	}
}

// kill ends a job as a crash would, with its leases still held.
func kill(job *Job) {
	job.conn.Close()
	job.cancel(ErrClosed)
}

func echo(_ context.Context, request []byte) ([]byte, error) { return request, nil }

func newConstantHandler(reply string) Handler {
	return func(context.Context, []byte) ([]byte, error) { return []byte(reply), nil }
}

func expectError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, expected one with %q", err, part)
	}
}

// gated passes nothing on while its gate is locked.
type gated struct {
	io.Writer
	gate *sync.RWMutex
}

func (g gated) Write(p []byte) (int, error) {
	g.gate.RLock()
	defer g.gate.RUnlock()
	return g.Writer.Write(p)
}

// connectViaRelay connects by a relay. To the hub, a client behind a locked gate is a paused process.
func (r *fixture) connectViaRelay(gate *sync.RWMutex) func(*Options) {
	listener, hub := must(net.Listen("tcp", "127.0.0.1:0")), r.address()
	go func() {
		near := must(listener.Accept())
		far := must(net.Dial("tcp", hub))
		_ = listener.Close()
		go func() { _, _ = io.Copy(gated{near, gate}, far); _ = near.Close() }()
		_, _ = io.Copy(gated{far, gate}, near)
		_ = far.Close()
	}()
	return func(o *Options) { o.URL = listener.Addr().String() }
}
