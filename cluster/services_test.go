package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
	"github.com/admm/admm/fit"
	"github.com/admm/admm/prox"
)

func randomRows(seed int) (*mat.Dense, []float64) {
	const rows, columns = 40, 5
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	x, y := mat.NewDense(rows, columns, nil), make([]float64, rows)
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	for i := range y {
		if x.At(i, 0)+random.NormFloat64() > 0 {
			y[i] = 1
		}
	}
	return x, y
}

func TestRemoteShardedFitMatchesLocal(t *testing.T) {
	r := newFixture(t)
	job := r.join()
	near, far := fit.Sharded{}, fit.Sharded{Checkpoint: job.Checkpoint()}
	for i := range 3 {
		x, y := randomRows(i)
		shard := func() *fit.LocalShard { return must(fit.NewShard(fmt.Sprint(i), fit.Data{X: x, Y: y}, fit.Folds{}, 1)) }
		near.Shards = append(near.Shards, shard())
		r.serve(fmt.Sprint(i), shard().Exchange)
	}
	for _, remote := range must(job.Await(t.Context(), 3)) {
		far.Shards = append(far.Shards, remote)
	}
	options := fit.Options{Loss: fit.Loss{Family: fit.Logistic}}
	expected, got := must(near.Fit(t.Context(), 0.01, options)), must(far.Fit(t.Context(), 0.01, options))
	if got.Objective != expected.Objective || far.Rounds != near.Rounds {
		t.Errorf("%v in %d rounds, expected %v in %d", got.Objective, far.Rounds, expected.Objective, near.Rounds)
	}
}

func TestRemoteConsensusMatchesLocal(t *testing.T) {
	r := newFixture(t)
	job := r.join()
	var near []admm.Block
	for i := range 3 {
		near = append(near, must(admm.NewLeastSquares(randomRows(i))))
		go func() { _ = job.ServeBlock(t.Context(), fmt.Sprint(i), "", must(admm.NewLeastSquares(randomRows(i)))) }()
	}
	solve := func(blocks []admm.Block) *admm.Result {
		return must(admm.Solve(t.Context(), admm.Consensus{Blocks: blocks, G: prox.L1{Lambda: 2}},
			admm.Options{Threads: 3}))
	}
	if expected, got := solve(near), solve(must(job.Blocks(t.Context(), 3))); !slices.Equal(got.Z, expected.Z) || got.Objective != expected.Objective {
		t.Errorf("%v at %v, expected %v at %v", got.Objective, got.Z, expected.Objective, expected.Z)
	}
}

// mirror has every optional interface, and answers with what it was given.
type mirror struct{ accuracy float64 }

func (m *mirror) SetAccuracy(relative float64) { m.accuracy = relative }
func (m *mirror) Size() int                    { return 3 }
func (m *mirror) Value(x []float64) float64    { return x[1] }

func (m *mirror) Prox(_ context.Context, x, v []float64, rho float64) error {
	x[0], x[1], x[2] = x[0]+v[0], rho, m.accuracy
	return nil
}

func (m *mirror) ProxDiagonal(ctx context.Context, x, v, rho []float64) error {
	return m.Prox(ctx, x, v, rho[2])
}

func (m *mirror) Minimize(ctx context.Context, x, linearTerm []float64) error {
	return m.Prox(ctx, x, linearTerm, 0)
}

func TestARemoteBlockHasTheInterfacesOfItsOwn(t *testing.T) {
	for capabilities := range canValue {
		if got := (&servedBlock{block: (&remoteBlock{capabilities: capabilities}).withCapabilities()}).capabilities(); got != capabilities|canValue {
			t.Errorf("abilities %b became %b", capabilities, got)
		}
	}
	job, ctx := newFixture(t).join(), t.Context()
	go func() { _ = job.ServeBlock(ctx, "a", "", &mirror{}) }()
	block, x, v := must(job.Blocks(ctx, 1))[0], []float64{1, 0, 0}, []float64{10, 20, 30}
	check := func(err error, expected ...float64) {
		t.Helper()
		if err != nil || !slices.Equal(x, expected) {
			t.Errorf("%v, %v; expected %v", x, err, expected)
		}
	}
	check(block.Prox(ctx, x, v, 2), 11, 2, 0)
	block.(admm.InexactBlock).SetAccuracy(0.5)
	check(block.(admm.DiagonalBlock).ProxDiagonal(ctx, x, v, []float64{4, 5, 6}), 21, 6, 0.5)
	check(block.(admm.Minimizer).Minimize(ctx, x, v), 31, 0, 0.5)
	if size, value := block.(admm.Sizer).Size(), block.(admm.Valuer).Value(v); size != 3 || value != 20 {
		t.Errorf("size %d, value %v", size, value)
	}
	expectError(t, block.Prox(ctx, x[:2], v[:2], 1), "3 variables, not 2")
}

// clock gives its advances as its objective, and fails a Prox.
type clock struct{ advances float64 }

func (c *clock) Log() string { return "no feasible point" }

func (c *clock) Call(_ context.Context, request couple.Request) (couple.Answer, error) {
	switch request.Op {
	case couple.Advance:
		c.advances++
	case couple.Prox:
		return couple.Answer{}, admm.ErrInfeasible
	}
	return couple.Answer{Values: request.Values, Objective: &c.advances}, nil
}

func TestARemoteParticipantRespondsFailsAndAdvances(t *testing.T) {
	r, ctx := newFixture(t), t.Context()
	serve := func() *Job {
		job := r.join()
		go func() { _ = job.ServeParticipant(ctx, "clock", "", &clock{}) }()
		return job
	}
	first := serve()
	p, evaluate := must(r.join().Participant(ctx, "clock")), couple.Request{
		Op: couple.Evaluate, Values: couple.Fields{"t": {1, 2}},
	}
	for step := range 2 {
		if got := must(p.Call(ctx, evaluate)); *got.Objective != float64(step) || !slices.Equal(got.Values["t"], evaluate.Values["t"]) {
			t.Errorf("step %d: %+v", step, got)
		}
		must(p.Call(ctx, couple.Request{Op: couple.Advance}))
	}
	_, err := p.Call(ctx, couple.Request{Op: couple.Prox})
	if log := p.(interface{ Log() string }).Log(); !errors.Is(err, admm.ErrInfeasible) || log != "no feasible point" {
		t.Errorf("%v, with the log %q", err, log)
	}
	first.Close()
	serve()
	_, err = p.Call(ctx, evaluate)
	expectError(t, err, "state at time step 3 is lost")
}

func TestAnAdvanceIsNeitherRepeatedNorMadeWithoutItsAnswer(t *testing.T) {
	c := &clock{}
	s, advance := &servedParticipant{Participant: c}, participantRequest{
		Request: couple.Request{Op: couple.Advance}, ID: "2", After: "1",
	}
	_, err := s.handleRequest(t.Context(), advance)
	expectError(t, err, "is lost")
	evaluate := participantRequest{Request: couple.Request{Op: couple.Evaluate}, ID: "1"}
	for _, q := range []participantRequest{evaluate, advance, advance} {
		must(s.handleRequest(t.Context(), q))
	}
	if c.advances != 1 {
		t.Errorf("it advanced %v times", c.advances)
	}
	_, err = s.handleRequest(t.Context(), evaluate)
	expectError(t, err, "another run")
}
