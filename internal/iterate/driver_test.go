package iterate

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
)

// entrywise is a map that acts on each entry alone, and stops when the move is short.
type entrywise struct {
	residual func(i int, x float64) float64
	length   float64
	err      error
}

func (m *entrywise) Step(_ context.Context, residual, state []float64) error {
	for i, x := range state {
		residual[i] = m.residual(i, x)
	}
	m.length = floats.Norm(residual, 2)
	return m.err
}

func (m *entrywise) CheckTermination(_ context.Context, p *Progress) Status {
	p.Primal = m.length
	if m.length < 1e-10 {
		return Converged
	}
	return Running
}

// slowLinear has its fixed point at (1, 2, ...), and rates from 0.5 to nearly 1.
func slowLinear() *entrywise {
	return &entrywise{residual: func(i int, x float64) float64 { return (float64(i+1) - x) * math.Pow(4, -float64(i)-0.5) }}
}

func run(t *testing.T, m FixedPointMap, state []float64, limits Limits, s Scheme) (*Driver, Status) {
	t.Helper()
	d := new(Driver)
	d.Begin(limits)
	status, err := d.Run(t.Context(), m, state, s)
	if err != nil {
		t.Fatal(err)
	}
	return d, status
}

func TestRelaxationScalesTheResidual(t *testing.T) {
	state := []float64{0}
	if _, status := run(t, slowLinear(), state, Limits{MaxIterations: 1},
		Scheme{Relaxation: 1.5}); status != IterationLimit || state[0] != 0.75 {
		t.Errorf("%s at %v", status, state)
	}
}

// On a linear map Anderson's method is GMRES, which ends after n steps.
func TestAndersonSolvesALinearMapInAboutNSteps(t *testing.T) {
	state := make([]float64, 4)
	d, status := run(t, slowLinear(), state, Limits{MaxIterations: 1000}, Scheme{Memory: 10})
	if status != Converged || d.Iterations() > 8 || !floats.EqualApprox(state, []float64{1, 2, 3, 4}, 1e-7) {
		t.Errorf("%s after %d steps at %v", status, d.Iterations(), state)
	}
}

// The secant method, which Anderson's is in one dimension, flies off on an arctangent.
func TestTheSafeguardTamesAnOvershoot(t *testing.T) {
	state := []float64{40}
	m := &entrywise{residual: func(_ int, x float64) float64 { return -math.Atan(x) }}
	if _, status := run(t, m, state, Limits{MaxIterations: 200}, Scheme{Memory: 3}); status != Converged {
		t.Errorf("%s at %v", status, state)
	}
}

func TestARestoredRunTakesTheSameSteps(t *testing.T) {
	scheme, whole, parted := Scheme{Memory: 2}, make([]float64, 5), make([]float64, 5)
	run(t, slowLinear(), whole, Limits{MaxIterations: 12}, scheme)
	first, _ := run(t, slowLinear(), parted, Limits{MaxIterations: 5}, scheme)
	saved, err := json.Marshal(first.Save())
	var history History
	if err := errors.Join(err, json.Unmarshal(saved, &history)); err != nil {
		t.Fatal(err)
	}
	var second Driver
	second.Begin(Limits{MaxIterations: 12})
	second.Restore(history)
	if status, _ := second.Resume(t.Context(), slowLinear(), parted, scheme); status != IterationLimit ||
		!slices.Equal(whole, parted) {
		t.Errorf("%s at %v; want %v", status, parted, whole)
	}
}

func TestEveryTerminationStatusIsNamed(t *testing.T) {
	broken := errors.New("broken")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx    context.Context
		method *entrywise
		limits Limits
		status Status
		err    error
	}{
		{cancelled, slowLinear(), Limits{}, Interrupted, nil},
		{t.Context(), &entrywise{residual: func(int, float64) float64 { return 1 }}, Limits{TimeLimit: time.Millisecond}, TimeLimit, nil},
		{t.Context(), &entrywise{residual: func(int, float64) float64 { return math.NaN() }}, Limits{}, NumericalError, nil},
		{t.Context(), &entrywise{residual: func(int, float64) float64 { return 1 }, err: broken}, Limits{}, NumericalError, broken},
	} {
		var d Driver
		d.Begin(c.limits)
		if status, err := d.Run(c.ctx, c.method, []float64{0}, Scheme{Memory: 2}); status != c.status ||
			!errors.Is(err, c.err) {
			t.Errorf("got %s, %v; want %s, %v", status, err, c.status, c.err)
		}
	}
}

// seeker is a penalty whose balance lies at 1e4.
type seeker struct{ rho float64 }

func (s *seeker) Groups() int                   { return 1 }
func (s *seeker) ComputeRatios(ratio []float64) { ratio[0] = 1e4 / s.rho }
func (s *seeker) Rescale(_ context.Context, factor, _ []float64) error {
	s.rho *= factor[0]
	return nil
}

// Halving the logarithmic distance gives 1e2, 1e3, 10^3.5, and then 10^3.75, which is near enough.
func TestPenaltyConvergesTowardResidualBalance(t *testing.T) {
	tuner, drift := &seeker{1}, &entrywise{residual: func(int, float64) float64 { return 1 }}
	run(t, drift, []float64{0}, Limits{MaxIterations: 500},
		Scheme{Penalty: PenaltyRule{Updater: tuner, UpdateInterval: 5, Power: 0.5}})
	if got := math.Log10(tuner.rho); math.Abs(got-3.75) > 1e-9 {
		t.Errorf("ρ ended at 10^%g", got)
	}
}
