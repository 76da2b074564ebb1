package prox

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
)

const (
	// A tiny operator takes about 5 ns an entry, and a fork pays from about 200 µs.
	parallelEntries = 40_000
	// A thread takes this many entries at a time, and checks the context between chunks.
	chunkEntries = 2048
)

// Batch is the sum Σₖ fₖ(xₖ) over consecutive pieces xₖ of one length: thousands of
// tiny operators at the cost of one call each. A large batch runs in parallel, so
// calls of Op for different k must not write to shared memory.
type Batch struct {
	// Size is the length of each piece. The variable's length is a multiple of it.
	Size int
	// Op stores in x the proximal step of fₖ at v. Both have length Size.
	Op func(k int, x, v []float64, rho float64)
	// Func is fₖ itself. It is optional, and serves only to report the objective.
	Func func(k int, x []float64) float64
	// Threads bounds the goroutines. Zero means GOMAXPROCS for a batch of 40,000
	// entries or more, and one for a smaller batch. Set it for costly operators.
	Threads int
}

func (f Batch) check(n int) error {
	switch {
	case f.Op == nil:
		return iterate.Invalid("prox.Batch.Op is nil")
	case f.Size <= 0 || n%f.Size != 0:
		return iterate.Invalid("prox.Batch.Size is %d; it must be positive and divide the variable's length, %d", f.Size, n)
	case f.Threads < 0:
		return iterate.Invalid("prox.Batch.Threads is %d; it may not be negative", f.Threads)
	}
	return nil
}

// batchCall is one step of a batch, which its threads share.
type batchCall struct {
	Batch
	ctx    context.Context
	x, v   []float64
	rho    float64
	pieces int // in a chunk
}

// batchTeam keeps what a fork would otherwise allocate.
type batchTeam struct {
	kernel.Team
	call batchCall
	job  func(worker, chunk int)
}

var batchTeams = sync.Pool{New: func() any {
	t := new(batchTeam)
	t.job = t.call.run
	return t
}}

// Prox implements [admm.Block].
func (f Batch) Prox(ctx context.Context, x, v []float64, rho float64) error {
	if err := cmp.Or(penalty{scalar: rho}.check("Batch", x, v), f.check(len(v))); err != nil {
		return err
	}
	threads, count := kernel.Threads(f.Threads), len(v)/f.Size
	if f.Threads == 0 && len(v) < parallelEntries {
		threads = 1
	}
	pieces := max(1, min(chunkEntries/f.Size, count/threads))
	t := batchTeams.Get().(*batchTeam)
	t.call = batchCall{f, ctx, x, v, rho, pieces}
	t.Run(threads, (count+pieces-1)/pieces, t.job)
	t.call = batchCall{}
	batchTeams.Put(t)
	return ctx.Err()
}

func (c *batchCall) run(_, chunk int) {
	if c.ctx.Err() != nil {
		return
	}
	op, size, x, v, rho := c.Op, c.Size, c.x, c.v, c.rho
	for k, end := chunk*c.pieces, min((chunk+1)*c.pieces, len(v)/size); k < end; k++ {
		from, to := k*size, (k+1)*size
		op(k, x[from:to:to], v[from:to:to], rho)
	}
}

// Value implements [admm.Valuer]. It is NaN without Func.
func (f Batch) Value(x []float64) float64 {
	if f.Func == nil || f.check(len(x)) != nil {
		return math.NaN()
	}
	sum := 0.0
	for k := range len(x) / f.Size {
		sum += f.Func(k, x[k*f.Size:(k+1)*f.Size])
	}
	return sum
}
