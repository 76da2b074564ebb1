package kernel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Threads returns requested if it is positive, and otherwise GOMAXPROCS.
func Threads(requested int) int {
	if requested > 0 {
		return requested
	}
	return runtime.GOMAXPROCS(0)
}

// Team forks and joins goroutines. It never spins, and keeps none between calls.
// Its zero value is ready. It runs one call at a time, and must not be copied.
type Team struct {
	job     func(worker, i int)
	n       int
	next    atomic.Int64
	joined  sync.WaitGroup
	helpers []func()
	failure atomic.Pointer[string] // the first panic of a job
}

// Run calls job(worker, i) for each i below n, starting them in that order, and
// returns when all have ended. Calls that overlap differ in worker, which is below
// threads. A fork pays only for about 200 µs of work or more. A job's panic is raised
// again in the caller once the others have ended, so that the caller can recover it.
//
// Run allocates only when it first meets a thread count. A closure or method value
// allocates where it is made, so keep job in a field.
func (t *Team) Run(threads, n int, job func(worker, i int)) {
	threads = min(threads, n)
	if threads <= 1 {
		for i := range n {
			job(0, i)
		}
		return
	}
	for len(t.helpers) < threads-1 {
		worker := len(t.helpers) + 1
		t.helpers = append(t.helpers, func() {
			defer t.joined.Done()
			t.work(worker)
		})
	}
	t.job, t.n = job, n
	t.next.Store(0)
	t.joined.Add(threads - 1)
	for _, helper := range t.helpers[:threads-1] {
		go helper()
	}
	t.work(0)
	t.joined.Wait()
	if failure := t.failure.Swap(nil); failure != nil {
		panic(*failure)
	}
}

func (t *Team) work(worker int) {
	defer func() {
		if cause := recover(); cause != nil {
			t.next.Store(int64(t.n))
			t.failure.CompareAndSwap(nil, new(fmt.Sprintf("%v\n\n%s", cause, debug.Stack())))
		}
	}()
	for {
		i := int(t.next.Add(1)) - 1
		if i >= t.n {
			return
		}
		t.job(worker, i)
	}
}
