package couple

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
)

const (
	// The fields are rescaled once their ratios of size to scale differ by more than this factor.
	maxScaleSpread = 30
	// A field's error is relative to at least this fraction of its initial size.
	minSizeRatio = 1e-9
	// Growth by this factor is reported as divergence. It is large because the acceleration can recover from
	// distant iterates.
	divergenceFactor = 1e60
)

// fixedPoint is the Gauss-Seidel iteration between evaluators. A round calls them stage by stage. The state is the
// inputs of the feedback dependencies, each divided by its field's scale.
type fixedPoint struct {
	driver       *iterate.Driver
	options      Options
	stages       [][]*participantState
	dependencies []*dependency
	feedback     []*dependency

	state, scale, initialSize []float64 // scale and initialSize are indexed like feedback
	started                   bool
	averager                  noiseAverager
}

func newFixedPoint(driver *iterate.Driver, g *couplingGraph, o Options) (*fixedPoint, error) {
	dependencies, err := g.buildDependencies()
	if err != nil {
		return nil, err
	}
	s := &fixedPoint{driver: driver, options: o, dependencies: dependencies, stages: g.buildStages(dependencies)}
	for _, d := range dependencies {
		if d.feedback {
			s.feedback = append(s.feedback, d)
			s.scale = append(s.scale, norm(d.to.value))
			s.initialSize = append(s.initialSize, 0)
			s.state = append(s.state, d.to.value...)
		}
	}
	s.averager.fixedPoint = s
	return s, nil
}

// run iterates until termination. A later call resumes from the last inputs and acceleration history.
func (s *fixedPoint) run(ctx context.Context) (status admm.Status, err error) {
	scheme := iterate.Scheme{
		Memory:    andersonMemory(len(s.state)),
		Unguarded: true,
		Penalty:   iterate.PenaltyRule{Updater: s, Power: 1, Trusted: true},
	}
	s.averager.resetAverages()
	s.computeState(s.state, func(d *dependency) []float64 { return d.to.value })
	if s.started {
		s.driver.Carry()
		status, err = s.driver.Resume(ctx, s, s.state, scheme)
	} else {
		status, err = s.driver.Run(ctx, s, s.state, scheme)
	}
	s.started = status != iterate.SwitchMethod
	if !s.started {
		return s.driver.RunLoop(ctx, &s.averager)
	}
	return status, err
}

func (s *fixedPoint) computeState(state []float64, values func(*dependency) []float64) {
	for i, d := range s.feedback {
		for k, v := range values(d) {
			state[k] = v / cmp.Or(s.scale[i], 1)
		}
		state = state[len(d.to.value):]
	}
}

// runRound calls each evaluator once. updateInput sets an input from the values supplied in this round.
func (s *fixedPoint) runRound(ctx context.Context, updateInput func(*dependency)) error {
	for _, stage := range s.stages {
		for _, d := range s.dependencies {
			if !d.feedback && slices.Contains(stage, d.to.participant) {
				d.transferValues()
				updateInput(d)
			}
		}
		err := runConcurrently(ctx, stage, s.options.Threads, func(ctx context.Context, m *participantState) error {
			r := Request{Op: Evaluate, Values: Fields{}}
			for _, p := range m.inputs {
				r.Values[p.name] = p.value
			}
			return m.solve(ctx, r)
		})
		if err != nil {
			return err
		}
	}
	for _, d := range s.feedback {
		d.transferValues()
	}
	return nil
}

// Step implements [iterate.FixedPointMap].
func (s *fixedPoint) Step(ctx context.Context, residual, state []float64) error {
	rest := state
	for i, d := range s.feedback {
		floats.ScaleTo(d.to.value, s.scale[i], rest[:len(d.to.value)])
		d.clip(d.to.value)
		rest = rest[len(d.to.value):]
	}
	if err := s.runRound(ctx, func(d *dependency) { copy(d.to.value, d.supplied) }); err != nil {
		return err
	}
	for i, d := range s.feedback {
		s.scale[i] = cmp.Or(s.scale[i], norm(d.supplied)) // the field has been zero until now
	}
	s.computeState(residual, func(d *dependency) []float64 { return d.supplied })
	floats.Sub(residual, state)
	return nil
}

// CheckTermination implements [iterate.FixedPointMap]. Each feedback field's output must match its input. The other
// fields are copied within the round, and have no residual.
func (s *fixedPoint) CheckTermination(_ context.Context, p *iterate.Progress) admm.Status {
	p.Method, p.Objective = "fixed point", math.NaN()
	for i, d := range s.feedback {
		d.size = max(floats.Norm(d.to.value, 2), floats.Norm(d.supplied, 2))
		s.initialSize[i] = cmp.Or(s.initialSize[i], d.size)
		if !(d.size <= divergenceFactor*s.initialSize[i]) {
			return admm.Diverged
		}
		d.size = max(d.size, minSizeRatio*s.initialSize[i])
		d.error = relativeResidual(floats.Distance(d.to.value, d.supplied, 2), d.size)
		p.Primal = max(p.Primal, d.error)
	}
	if s.averager.shouldStartAveraging(s.options.Tolerance) {
		return iterate.SwitchMethod
	}
	if p.Primal <= s.options.Tolerance && !s.averager.isNoiseAboveTolerance(s.options.Tolerance) {
		return admm.Converged
	}
	return iterate.Running
}

// Groups implements [iterate.PenaltyUpdater]. The penalties are the fields' scales.
func (s *fixedPoint) Groups() int { return len(s.feedback) }

// ComputeRatios implements [iterate.PenaltyUpdater]. Only the scales' ratios matter to the acceleration,
// so fields that grow together, as on the way out of an unstable map, keep their history.
func (s *fixedPoint) ComputeRatios(ratio []float64) {
	minRatio, maxRatio := math.Inf(1), 0.0
	for i, d := range s.feedback {
		ratio[i] = 1
		if s.scale[i] > 0 {
			ratio[i] = d.size / s.scale[i]
			minRatio, maxRatio = min(minRatio, ratio[i]), max(maxRatio, ratio[i])
		}
	}
	if maxRatio <= maxScaleSpread*minRatio {
		for i := range ratio {
			ratio[i] = 1
		}
	}
}

// Rescale implements [iterate.PenaltyUpdater].
func (s *fixedPoint) Rescale(_ context.Context, factor, state []float64) error {
	floats.Mul(s.scale, factor)
	s.computeState(state, func(d *dependency) []float64 { return d.supplied })
	return nil
}
