package couple

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/kernel"
)

const (
	// Targets differ from the initial values by about this fraction of a field's size, to stay in the solver's
	// valid range.
	checkTargetOffset = 0.1
	// The entries of ρ lie within this factor of the field's curvature.
	checkPenaltySpread = 3
	// A curvature estimate is clamped to within this factor of the ρ of its two steps.
	checkCurvatureRange = 1e6
)

// proxStep is the solution x of a Prox request, with the subgradient g = ρ(target − x) that it implies.
type proxStep struct {
	Answer
	target, rho, gradient Fields
	slack                 map[string]float64 // the error allowed in each value of a field
}

func (c *participantCheck) requestProx(ctx context.Context, target, rho Fields) (proxStep, error) {
	a, err := c.sendRequest(ctx, Request{Op: Prox, Target: target, Rho: rho})
	if err != nil {
		return proxStep{}, err
	}
	a.Noise = nil
	s := proxStep{Answer: a, target: target, rho: rho, slack: map[string]float64{}}
	s.gradient = target.mapped(func(name string, i int, t float64) float64 {
		return rho[name][i] * (t - a.Values[name][i])
	})
	for name, t := range target {
		s.slack[name] = checkMargin * c.tolerance * (rootMeanSquare(t) + rootMeanSquare(a.Values[name]))
	}
	return s, nil
}

// rootMeanSquare returns the root of the mean square.
func rootMeanSquare(v []float64) float64 { return floats.Norm(v, 2) / math.Sqrt(float64(len(v))) }

// checkMinimizer runs the tests of [admm.CheckProx] in six calls. The first two estimate each field's size and
// curvature, since the solution is sensitive to ρ only near that curvature.
func (c *participantCheck) checkMinimizer(ctx context.Context, known Fields) error {
	start, size := c.initialValues(c.Shares, known), map[string]float64{}
	for name, v := range start {
		size[name] = cmp.Or(rootMeanSquare(v), 1)
	}
	first, err := c.requestProx(ctx, start, start.mapped(func(name string, _ int, _ float64) float64 {
		return 1 / (size[name] * size[name])
	}))
	if err != nil || c.Model {
		return err
	}
	for name := range size {
		size[name] = max(size[name], rootMeanSquare(first.Values[name]))
	}
	near := func(name string, _ int, v float64) float64 {
		return v + checkTargetOffset*size[name]*(0.5+c.random.Float64())
	}
	second, err := c.requestProx(ctx, start.mapped(near), first.rho)
	if err != nil {
		return err
	}
	curvature := first.estimateCurvature(second)
	randomPenalty := func(name string, _ int, _ float64) float64 {
		return curvature[name] * math.Pow(checkPenaltySpread, 2*c.random.Float64()-1)
	}
	third, err := c.requestProx(ctx, second.Values.mapped(near), start.mapped(randomPenalty))
	if err != nil {
		return err
	}
	return c.compareSteps(ctx, first, second, third)
}

// estimateCurvature returns each field's ‖Δg‖/‖Δx‖ between two steps at one ρ.
func (s proxStep) estimateCurvature(other proxStep) map[string]float64 {
	curvature := map[string]float64{}
	for name, rho := range s.rho {
		k := floats.Distance(s.gradient[name], other.gradient[name], 2) / floats.Distance(s.Values[name], other.Values[name], 2)
		if curvature[name] = rho[0]; kernel.IsFinite(k) {
			curvature[name] = min(max(k, rho[0]/checkCurvatureRange), rho[0]*checkCurvatureRange)
		}
	}
	return curvature
}

// compareSteps asks for s again at another ρ, for a step near s, and for the first step again.
func (c *participantCheck) compareSteps(ctx context.Context, first, second, s proxStep) error {
	// Adjacent entries change in opposite directions, so no single number can stand for ρ.
	rho := s.rho.mapped(func(_ string, i int, r float64) float64 {
		return r * math.Pow(checkPenaltySpread, float64(1-i%2*2))
	})
	same, err := c.requestProx(ctx, s.gradient.mapped(func(name string, i int, g float64) float64 {
		return s.Values[name][i] + g/rho[name][i]
	}), rho)
	if err != nil {
		return err
	}
	perturb := func(name string, i int, t float64) float64 { return t + checkTargetOffset*(t-s.Values[name][i]) }
	neighbor, err := c.requestProx(ctx, s.target.mapped(perturb), s.rho)
	if err != nil {
		return err
	}
	again, err := c.requestProx(ctx, first.target, first.rho)
	if err != nil {
		return err
	}
	const hint = "Does it keep state, or stop its own iteration early?"
	repeatErr := c.checkRepeatability(c.Shares, second.target, first.Answer, again.Answer, hint)
	if err := cmp.Or(repeatErr, c.checkPenaltyInvariance(s, same)); err != nil {
		return err
	}
	steps := []proxStep{first, second, s, same, neighbor}
	for _, test := range []func(a, b proxStep) error{c.checkMonotonicity, c.checkSubgradient} {
		for _, a := range steps {
			for _, b := range steps {
				if err := test(a, b); err != nil {
					return err
				}
			}
		}
	}
	c.Proximal = true
	c.addCoverageWarnings(s, second)
	return nil
}

// checkPenaltyInvariance tests that the step at x + g/ρ′ is x again.
func (c *participantCheck) checkPenaltyInvariance(s, same proxStep) error {
	for _, name := range sortedKeys(s.target) {
		x, again := s.Values[name], same.Values[name]
		if floats.Distance(x, again, 2) > (s.slack[name]+same.slack[name])*math.Sqrt(float64(len(x))) {
			i := maxDifferenceIndex(x, again)
			return c.fail(admm.ErrNotProximal, "%s[%d] is %.9g at the target %.9g and rho %.6g, "+
				"and %.9g at %.9g and %.6g, though both requests have the same minimizer. "+
				"Does it use each entry of rho, as the weight in ½ρ(v − target)², and anew in each call?",
				name, i, x[i], s.target[name][i], s.rho[name][i], again[i], same.target[name][i], same.rho[name][i])
		}
	}
	return nil
}

// linearChange returns gᵀ(w − x) for the other step's w, and how far the errors allowed can move that.
func (s proxStep) linearChange(other proxStep) (predicted, slack float64) {
	for _, name := range sortedKeys(s.gradient) {
		dx := s.slack[name] + other.slack[name]
		for i, g := range s.gradient[name] {
			difference := other.Values[name][i] - s.Values[name][i]
			predicted += g * difference
			slack += math.Abs(g)*dx + s.rho[name][i]*s.slack[name]*(math.Abs(difference)+dx)
		}
	}
	return predicted, slack
}

// checkMonotonicity tests (g − g′)ᵀ(x − x′) ≥ 0.
func (c *participantCheck) checkMonotonicity(a, b proxStep) error {
	up, slackUp := a.linearChange(b)
	down, slackDown := b.linearChange(a)
	if up+down > slackUp+slackDown {
		return c.fail(admm.ErrNotProximal, "no convex objective gives two of its answers: with g = ρ(target − v), "+
			"(g − g′)ᵀ(v − v′) is %.6g, below zero. Is a sign wrong, or the objective not convex?", -up-down)
	}
	return nil
}

// checkSubgradient tests f(w) ≥ f(x) + gᵀ(w − x).
func (c *participantCheck) checkSubgradient(a, b proxStep) error {
	if a.Objective == nil || b.Objective == nil {
		return nil
	}
	predicted, slack := a.linearChange(b)
	if change := *b.Objective - *a.Objective; change < predicted-slack-c.tolerance*(math.Abs(*a.Objective)+math.Abs(*b.Objective)) {
		return c.fail(admm.ErrNotProximal, "between two answers its objective changes by %.6g, "+
			"but their values imply at least %.6g. "+
			"Does the objective include the penalty, or is a ½ missing from either?", change, predicted)
	}
	return nil
}

// addCoverageWarnings reports what the tests cannot detect: ρ has no effect on values that equal their target, or
// that are the same for two targets.
func (c *participantCheck) addCoverageWarnings(s, other proxStep) {
	if s.Objective == nil {
		c.Notes = append(c.Notes, "it gives no objective, so a constant factor on rho would go unseen")
	}
	for _, name := range sortedKeys(s.target) {
		x := s.Values[name]
		if min(floats.Distance(x, s.target[name], 2), floats.Distance(x, other.Values[name], 2)) <= s.slack[name]*math.Sqrt(float64(len(x))) {
			c.Notes = append(c.Notes, fmt.Sprintf("its %q was constant or followed the target, "+
				"which says little of its use of rho; a start of the field's usual size may help", name))
		}
	}
}
