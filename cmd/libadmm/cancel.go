package main

// #include "internal.h"
import "C"

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// Polling at this interval has no noticeable latency, and a negligible cost compared with a solve.
const pollInterval = 10 * time.Millisecond

// cancelableCall is a running call that its caller may stop.
type cancelableCall struct {
	flag   *int32
	sigint bool
	cancel context.CancelFunc
}

// One goroutine polls for all calls, since a timer for each would wake a thread for each small solve.
var watcher = struct {
	sync.Mutex
	calls           map[*cancelableCall]bool
	sigintCallCount int // the calls that catch SIGINT
	polling         bool
}{calls: map[*cancelableCall]bool{}}

// registerCall returns a context that is canceled when call.cancel is set, or on SIGINT if call.catch_sigint is set.
func registerCall(call *C.admm_call) (context.Context, *cancelableCall) {
	ctx, cancel := context.WithCancel(context.Background())
	w := &cancelableCall{(*int32)(unsafe.Pointer(call.cancel)), call.catch_sigint != 0, cancel}
	watcher.Lock()
	defer watcher.Unlock()
	watcher.calls[w] = true
	if w.sigint {
		watcher.sigintCallCount++
		if watcher.sigintCallCount == 1 {
			C.hold_sigint()
		}
	}
	w.checkCancellation()
	if !watcher.polling {
		watcher.polling = true
		go pollCancellation()
	}
	return ctx, w
}

func (w *cancelableCall) checkCancellation() {
	if w.flag != nil && atomic.LoadInt32(w.flag) != 0 || w.sigint && C.sigint_is_pending() != 0 {
		w.cancel()
	}
}

// unregister makes sure that the caller's flag is not read again.
func (w *cancelableCall) unregister() {
	w.cancel()
	watcher.Lock()
	defer watcher.Unlock()
	delete(watcher.calls, w)
	if w.sigint {
		watcher.sigintCallCount--
		if watcher.sigintCallCount == 0 {
			C.release_sigint()
		}
	}
}

func pollCancellation() {
	for again := true; again; {
		time.Sleep(pollInterval)
		watcher.Lock()
		for w := range watcher.calls {
			w.checkCancellation()
		}
		again = len(watcher.calls) > 0
		watcher.polling = again
		watcher.Unlock()
	}
}
