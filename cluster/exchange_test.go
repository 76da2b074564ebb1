package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/admm/admm"
)

func randomBytes(size int) []byte {
	message := make([]byte, size)
	must(rand.NewChaCha8([32]byte{byte(size)}).Read(message))
	return message
}

func TestMessagesOfEverySizeArriveIntact(t *testing.T) {
	r := newFixture(t)
	r.serve("a", func(_ context.Context, request []byte) ([]byte, error) {
		slices.Reverse(request)
		return request, nil
	})
	remote := must(r.join().Await(t.Context(), 1))[0]
	for _, size := range []int{0, 1, shortMessage, shortMessage + 1, chunkSize - 1, chunkSize, chunkSize + 1,
		2*chunksPerWorker*chunkSize + 7} {
		expected := randomBytes(size)
		slices.Reverse(expected)
		r.expect(remote, randomBytes(size), expected)
	}
}

func TestAnOversizedResultIsRejected(t *testing.T) {
	for _, result := range [][]byte{nil, {resultLong, 255, 255, 255, 127}, {resultLong, 1}, {resultFailed}, {99}} {
		if _, _, err := unpackResult(result); err == nil {
			t.Errorf("%v was accepted", result)
		}
	}
}

func TestChunksMayComeTwiceAndOutOfOrderButNotFromFarAhead(t *testing.T) {
	message, a := randomBytes(2*chunkSize+5), newAssembly(nil)
	a.add(1000, []byte{1})
	if cap(a.message) > 0 {
		t.Errorf("one byte took %d", cap(a.message))
	}
	for _, i := range []int{2, 0, 0, 1} {
		if a.isComplete(len(message)) {
			t.Errorf("it is whole before chunk %d", i)
		}
		a.add(i, chunkOf(message, i))
	}
	if !a.isComplete(len(message)) || !slices.Equal(a.message, message) {
		t.Error("it differs")
	}
}

func TestErrorsKeepTheirTextAndKind(t *testing.T) {
	r, kinds := newFixture(t), []error{admm.ErrInvalid, admm.ErrInfeasible, admm.ErrUnbounded}
	r.serve("a", func(_ context.Context, request []byte) ([]byte, error) {
		return nil, fmt.Errorf("row 7: %w", kinds[request[0]])
	})
	remote := must(r.join().Await(t.Context(), 1))[0]
	for i, expected := range kinds {
		_, err := remote.Exchange(t.Context(), []byte{byte(i)})
		expectError(t, err, "row 7: "+expected.Error())
		for _, other := range kinds {
			if errors.Is(err, other) != (other == expected) {
				t.Errorf("%v against %v", err, other)
			}
		}
	}
}

func TestACallLongerThanTheLeaseAndTheWaitRunsOnce(t *testing.T) {
	r := newFixture(t)
	var runs atomic.Int32
	r.serve("a", func(ctx context.Context, request []byte) ([]byte, error) {
		runs.Add(1)
		sleep(ctx, 4*testLease)
		return request, nil
	})
	r.expect(must(r.join(withShortWait).Await(t.Context(), 1))[0], randomBytes(chunkSize), randomBytes(chunkSize))
	if runs.Load() != 1 {
		t.Errorf("it ran %d times", runs.Load())
	}
}

// newBlockingHandler answers an empty request only by ending with its context, and echoes any other.
func newBlockingHandler(started chan<- struct{}) Handler {
	return func(ctx context.Context, request []byte) ([]byte, error) {
		if len(request) > 0 {
			return request, nil
		}
		close(started)
		<-ctx.Done()
		return nil, ctx.Err()
	}
}

func TestACancelledCallLeavesTheWorkerFree(t *testing.T) {
	r, started := newFixture(t), make(chan struct{})
	r.serve("a", newBlockingHandler(started))
	remote := must(r.join().Await(t.Context(), 1))[0]
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-started; cancel() }()
	if _, err := remote.Exchange(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	r.expect(remote, []byte("next"), []byte("next"))
}

func TestAStandbyTakesOverInTheMiddleOfACall(t *testing.T) {
	for name, stop := range map[string]func(*Job){"killed": kill, "closed": (*Job).Close} {
		t.Run(name, func(t *testing.T) {
			r, started := newFixture(t), make(chan struct{})
			first := r.serve("a", newBlockingHandler(started))
			r.serve("a", newConstantHandler("standby"))
			go func() { <-started; stop(first) }()
			r.expect(must(r.join().Await(t.Context(), 1))[0], nil, []byte("standby"))
			r.waitForLog(`taken over "a"`)
		})
	}
}

func TestAPausedWorkerIsSilentUntilItHasTheLeaseAgain(t *testing.T) {
	r := newFixture(t)
	var gate sync.RWMutex
	var runs atomic.Int32
	r.serve("a", func(context.Context, []byte) ([]byte, error) {
		runs.Add(1)
		return []byte("first"), nil
	}, r.connectViaRelay(&gate))
	standby := r.serve("a", newConstantHandler("standby"))
	remote := must(r.join().Await(t.Context(), 1))[0]
	gate.Lock()
	r.expect(remote, nil, []byte("standby"))
	gate.Unlock() // the first now reads the requests that were queued
	time.Sleep(testLease)
	r.expect(remote, nil, []byte("standby"))
	if runs.Load() != 0 {
		t.Error("it worked without the lease")
	}
	standby.Close()
	r.expect(remote, nil, []byte("first"))
}

func TestACallOutlivesARestartOfTheHub(t *testing.T) {
	for name, kept := range map[string]bool{"with its store": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			r, started, restarted := newFixture(t), make(chan struct{}), make(chan struct{})
			r.serve("a", func(_ context.Context, request []byte) ([]byte, error) {
				close(started) // a second run would panic
				<-restarted
				return request, nil
			})
			remote := must(r.join().Await(t.Context(), 1))[0]
			if !kept {
				r.store = t.TempDir()
			}
			go func() { <-started; r.restartHub(r.store); close(restarted) }()
			r.expect(remote, randomBytes(3*chunkSize), randomBytes(3*chunkSize))
		})
	}
}

func TestAWorkerTimesOutOnAnUnreachableHub(t *testing.T) {
	r := newFixture(t)
	job := r.join(withShortWait)
	_ = r.hub.Close()
	if err := job.Serve(t.Context(), "a", "", echo); !errors.Is(err, ErrMissing) {
		t.Error(err)
	}
}

func TestOneCoordinatorAtATimeAndTheNextGetsInAtOnce(t *testing.T) {
	r, started := newFixture(t), make(chan struct{})
	r.Lease = time.Hour
	r.serve("a", newBlockingHandler(started))
	first := r.join()
	remote := must(first.Await(t.Context(), 1))[0]
	go func() { _, _ = remote.Exchange(t.Context(), nil) }()
	<-started
	if _, err := r.join().Await(t.Context(), 1); !errors.Is(err, ErrBusy) {
		t.Error(err)
	}
	kill(first)
	for r.hub.server.NumClients() > 2 {
		time.Sleep(time.Millisecond)
	}
	r.expect(must(r.join().Await(t.Context(), 1))[0], []byte("mine"), []byte("mine"))
}

func TestAPausedCoordinatorYieldsToItsSuccessor(t *testing.T) {
	r := newFixture(t)
	var gate sync.RWMutex
	r.serve("a", echo)
	first := r.join(r.connectViaRelay(&gate))
	stale := must(first.Await(t.Context(), 1))[0]
	gate.Lock()
	fresh := must(r.join().Await(t.Context(), 1))[0]
	gate.Unlock()
	if _, err := stale.Exchange(t.Context(), nil); !errors.Is(err, ErrBusy) {
		t.Error(err)
	}
	r.expect(fresh, []byte("mine"), []byte("mine"))
}
