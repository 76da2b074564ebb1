package admm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/internal/validate"
	"github.com/admm/admm/sparse"
)

// ErrNotProximal is the error of a block that fails [CheckProx].
var ErrNotProximal = errors.New("not a proximal step")

// CheckProx tests whether the block's Prox is the proximal step of a convex function,
// and of its own Value if it has one, on variables of the given size. Zero takes the
// size from a [Sizer]. If x is the step at v, then g = ρ(v − x) is a subgradient at x, so
//
//   - f(w) ≥ f(x) + gᵀ(w − x) at every w, of which it tries other results and points near x;
//   - (g − g′)ᵀ(x − x′) ≥ 0 for any two steps, which at equal ρ is firm nonexpansiveness;
//   - the step at x + g/ρ′ is x again for every ρ′, also in a [DiagonalBlock].
//
// The step must also be finite, repeat itself, and leave v alone. A failure is
// [ErrNotProximal], and shows the counterexample. The trials are random but the same
// on every run, so passing is evidence and not proof.
func CheckProx(ctx context.Context, block Block, size int) error {
	return ProxCheck{}.Run(ctx, block, size)
}

// ProxCheck holds the options of [CheckProx], for blocks that are costly or inexact.
type ProxCheck struct {
	// Trials is the number of random v and ρ. Zero means 200. Each takes four steps, or
	// five of a [DiagonalBlock]. After a failure, up to four more runs look for its cause.
	Trials int
	// Tolerance is the error allowed in x, relative to ‖v‖ + ‖x‖, and in a value. Zero
	// means 1e-6. An [InexactBlock] is asked for a thousandth of it.
	Tolerance float64
	// Center is a typical v, or nil for zero. Radius is a typical distance of an entry
	// from it, and Penalty a typical ρ. Zero means 1.
	Center          []float64
	Radius, Penalty float64
	// Spread is the factor by which distances and ρ vary either way. Zero means 1000.
	Spread float64
}

const (
	// Each step is compared with this many earlier ones.
	checkMemory = 16
	// A second ρ is within this factor of the first, which bounds how errors in x grow.
	checkPenaltyRatio = 4
	// Each step's value is compared with those at this many points near it.
	checkNeighbors = 24
	// An inexact block's accuracy need not be that of x, so SetAccuracy gets this fraction of the tolerance.
	checkAccuracyRatio = 1e-3
	// A counterexample shows this many entries of a vector.
	checkShownEntries = 6
)

// Run is [CheckProx] with these options.
func (c ProxCheck) Run(ctx context.Context, block Block, size int) error {
	if block == nil {
		return iterate.Invalid("the block is nil")
	}
	size = cmp.Or(size, ownSize(block))
	c.Trials, c.Tolerance = cmp.Or(c.Trials, 200), cmp.Or(c.Tolerance, 1e-6)
	c.Radius, c.Penalty, c.Spread = cmp.Or(c.Radius, 1), cmp.Or(c.Penalty, 1), cmp.Or(c.Spread, 1e3)
	if err := c.validate(size, ownSize(block)); err != nil {
		return err
	}
	if inexact, ok := block.(InexactBlock); ok {
		inexact.SetAccuracy(checkAccuracyRatio * c.Tolerance)
	}
	first := proxTrials{ProxCheck: c, ctx: ctx, block: block, x: make([]float64, size)}
	first.diagonal, _ = block.(DiagonalBlock)
	err := first.run()
	if !first.suspectPenalty {
		return err
	}
	for _, mistake := range proxMistakes {
		again := proxTrials{ProxCheck: c, ctx: ctx, block: block, x: first.x, proxMistake: mistake}
		if again.run() == nil {
			return fmt.Errorf("%w\n%s", err, mistake.hint)
		}
	}
	return err
}

func (c ProxCheck) validate(size, own int) error {
	switch {
	case size <= 0 || size > sparse.MaxSize:
		return iterate.Invalid("the size is %d; it must lie between 1 and %d", size, sparse.MaxSize)
	case own != 0 && own != size:
		return iterate.Invalid("the size is %d, but the block's own is %d", size, own)
	case c.Trials < 0:
		return iterate.Invalid("Trials is %d; it may not be negative", c.Trials)
	case !(c.Tolerance > 0 && c.Tolerance < 1):
		return iterate.Invalid("Tolerance is %g; it must lie between 0 and 1", c.Tolerance)
	case !(min(c.Radius, c.Penalty, c.Spread) > 0 && kernel.IsFinite(c.Radius*c.Penalty*c.Spread)):
		return iterate.Invalid("Radius, Penalty and Spread are %g, %g and %g; each must be positive and finite",
			c.Radius, c.Penalty, c.Spread)
	case c.Center != nil:
		return validate.Vector("Center", c.Center, size)
	}
	return nil
}

// proxMistake is a common mistake. A block that makes it passes when it is given
// undo(ρ) for ρ, or if onlyOne is set, when every ρ is 1.
type proxMistake struct {
	undo    func(rho float64) float64
	onlyOne bool
	hint    string
}

var proxMistakes = []proxMistake{
	{undo: func(rho float64) float64 { return 1 / rho },
		hint: "It passes with 1/ρ in place of ρ. Does it have λ·ρ for λ/ρ, or take ρ for a step size?"},
	{undo: func(rho float64) float64 { return rho / 2 },
		hint: "It is the step of half its Value. Is a ½ missing, from Value or from the penalty (ρ/2)‖x − v‖²?"},
	{undo: func(rho float64) float64 { return rho * 2 },
		hint: "It is the step of twice its Value. Is a ½ missing from the function in Prox?"},
	{onlyOne: true, hint: "It passes at ρ = 1 alone. Does it ignore ρ, or keep a factorization for an old one?"},
}

// proxSample is a step x at v, with the subgradient g that it implies.
type proxSample struct {
	v, x, g    []float64
	rho, value float64
	slack      float64 // the error allowed in x
	valueSlack float64 // and what follows from it in value
}

func (s proxSample) String() string {
	return fmt.Sprintf("at ρ = %.6g and v = %s, Prox gives x = %s", s.rho, formatEntries(s.v), formatEntries(s.x))
}

func formatEntries(v []float64) string {
	if len(v) <= checkShownEntries {
		return fmt.Sprintf("%.6g", v)
	}
	return strings.TrimSuffix(formatEntries(v[:checkShownEntries]), "]") + " …]"
}

// proxTrials is one run of the trials.
type proxTrials struct {
	ProxCheck
	proxMistake
	ctx      context.Context
	block    Block
	diagonal DiagonalBlock // or nil
	random   *rand.Rand
	x        []float64 // the last result
	earlier  []proxSample
	// suspectPenalty is set after a failure that a proxMistake could explain.
	suspectPenalty bool
}

func (t *proxTrials) run() error {
	t.random = rand.New(rand.NewPCG(1, 1))
	for range t.Trials {
		if err := t.trial(); err != nil {
			return err
		}
	}
	return nil
}

func notProximal(format string, args ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{ErrNotProximal}, args...)...)
}

// drawFactor returns a factor between 1/spread and spread, uniform in its logarithm.
func (t *proxTrials) drawFactor(spread float64) float64 {
	return math.Pow(spread, 2*t.random.Float64()-1)
}

// drawPointNear returns a point whose entries are about radius from the center's. Nil is zero.
func (t *proxTrials) drawPointNear(center []float64, radius float64) []float64 {
	w := make([]float64, len(t.x))
	copy(w, center)
	for i := range w {
		w[i] += radius * t.random.NormFloat64()
	}
	return w
}

func (t *proxTrials) trial() error {
	radius, rho, ratio := t.Radius*t.drawFactor(t.Spread), t.Penalty*t.drawFactor(t.Spread), t.drawFactor(checkPenaltyRatio)
	if t.onlyOne {
		rho, ratio = 1, 1
	}
	s, err := t.sample(t.drawPointNear(t.Center, radius), rho)
	if err != nil {
		return err
	}
	neighbor, err := t.sample(t.drawPointNear(s.v, radius*t.random.Float64()), rho)
	if err != nil {
		return err
	}
	if err := t.step(s.v, rho, nil); err != nil {
		return err
	}
	if floats.Distance(t.x, s.x, 2) > 2*s.slack {
		return notProximal("%v, and later %s. Does it keep state, or leave some of x unwritten?", s, formatEntries(t.x))
	}
	for _, compare := range []func() error{
		func() error { return t.compare(s) },
		func() error { return t.compare(neighbor) },
		func() error { return t.checkSameResult(s, slices.Repeat([]float64{rho * ratio}, len(s.x)), false) },
	} {
		if err := compare(); err != nil {
			t.suspectPenalty = errors.Is(err, ErrNotProximal)
			return err
		}
	}
	if t.diagonal == nil {
		return nil
	}
	diagonalRho := make([]float64, len(s.x))
	for i := range diagonalRho {
		diagonalRho[i] = rho * t.drawFactor(checkPenaltyRatio)
	}
	return t.checkSameResult(s, diagonalRho, true)
}

// step leaves the block's result in t.x. It calls ProxDiagonal if diagonalRho is not nil.
func (t *proxTrials) step(v []float64, rho float64, diagonalRho []float64) (err error) {
	if err := t.ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", iterate.Ended(t.ctx).Err(), err)
	}
	given := slices.Clone(v)
	switch {
	case diagonalRho != nil:
		err = t.diagonal.ProxDiagonal(t.ctx, t.x, given, diagonalRho)
	case t.undo != nil:
		err = t.block.Prox(t.ctx, t.x, given, t.undo(rho))
	default:
		err = t.block.Prox(t.ctx, t.x, given, rho)
	}
	switch {
	case err != nil:
		return fmt.Errorf("the step failed at ρ = %.6g and v = %s: %w", rho, formatEntries(v), err)
	case !slices.Equal(given, v):
		return notProximal("it changed v from %s to %s. It must write only to x", formatEntries(v), formatEntries(given))
	case !kernel.IsFinite(kernel.MaxAbs(t.x)):
		return notProximal("%v: %w", proxSample{v: v, x: t.x, rho: rho}, ErrNotFinite)
	}
	return nil
}

// value is NaN where the block does not know it.
func (t *proxTrials) value(x []float64) float64 {
	if valuer, ok := t.block.(Valuer); ok {
		return valuer.Value(x)
	}
	return math.NaN()
}

func (t *proxTrials) sample(v []float64, rho float64) (proxSample, error) {
	if err := t.step(v, rho, nil); err != nil {
		return proxSample{}, err
	}
	s := proxSample{v: v, x: slices.Clone(t.x), g: make([]float64, len(v)), rho: rho, value: t.value(t.x)}
	floats.Scale(rho, floats.SubTo(s.g, v, s.x))
	s.slack = t.Tolerance * (floats.Norm(v, 2) + floats.Norm(s.x, 2))
	if math.IsInf(s.value, 0) {
		return s, notProximal("%v, where Value is %g. A set's Value must accept its own projection, rounding included", s, s.value)
	}
	// At a corner f is steeper than g says, so measure what an error in x can cost.
	s.valueSlack = t.Tolerance*math.Abs(s.value) + 2*s.slack*floats.Norm(s.g, 2)
	if change := math.Abs(t.value(t.drawPointNear(s.x, s.slack)) - s.value); kernel.IsFinite(change) {
		s.valueSlack += change
	}
	return s, nil
}

// compare tests s against the earlier steps and its own surroundings, and remembers it.
func (t *proxTrials) compare(s proxSample) error {
	for _, other := range t.earlier {
		if math.IsNaN(s.value) != math.IsNaN(other.value) {
			return notProximal("%v, where Value is %g, though it is %g at another result", s, s.value, other.value)
		}
		if err := cmp.Or(s.checkMonotonicity(other), t.checkSubgradient(s, other.x, other.value), t.checkSubgradient(other, s.x, s.value)); err != nil {
			return err
		}
	}
	t.earlier = append(t.earlier[max(0, len(t.earlier)+1-checkMemory):], s)
	for k := 0; k < checkNeighbors && !math.IsNaN(s.value); k++ {
		w := t.neighbor(s, k)
		if err := t.checkSubgradient(s, w, t.value(w)); err != nil {
			return err
		}
	}
	return nil
}

// neighbor returns a point near x: in turn along x − v, x, one axis and a random direction.
func (t *proxTrials) neighbor(s proxSample, k int) []float64 {
	// Lengths run from the size of the step down to where the tolerance would hide a gain.
	length := math.Pow(t.Tolerance, t.random.Float64()/2) * t.random.NormFloat64()
	size, w := max(kernel.MaxAbs(s.v), kernel.MaxAbs(s.x)), slices.Clone(s.x)
	switch k % 4 {
	case 0:
		floats.AddScaled(w, length/s.rho, s.g)
	case 1:
		floats.Scale(1+length, w)
	case 2:
		w[t.random.IntN(len(w))] += length * size
	default:
		return t.drawPointNear(w, length*size)
	}
	return w
}

// checkSubgradient tests f(w) ≥ f(x) + gᵀ(w − x), given f(w).
func (t *proxTrials) checkSubgradient(s proxSample, w []float64, value float64) error {
	displacement := floats.SubTo(make([]float64, len(w)), w, s.x)
	bound := s.value + floats.Dot(s.g, displacement)
	slack := s.valueSlack + s.rho*s.slack*floats.Norm(displacement, 2) +
		t.Tolerance*(math.Abs(value)+floats.Norm(s.g, 2)*floats.Norm(w, 2))
	if value < bound-slack {
		return notProximal("%v, so Value at w = %s must be at least f(x) + ρ(v − x)ᵀ(w − x) = %.9g, but it is %.9g",
			s, formatEntries(w), bound, value)
	}
	return nil
}

// checkMonotonicity tests (g − g′)ᵀ(x − x′) ≥ 0.
func (s proxSample) checkMonotonicity(other proxSample) error {
	product := 0.0
	for i := range s.x {
		product += (s.g[i] - other.g[i]) * (s.x[i] - other.x[i])
	}
	slackX, slackG := s.slack+other.slack, s.rho*s.slack+other.rho*other.slack
	if product < -(slackX*floats.Distance(s.g, other.g, 2) + slackG*(floats.Distance(s.x, other.x, 2)+slackX)) {
		return notProximal("%v, and %v. No convex function has both: with g = ρ(v − x), (g − g′)ᵀ(x − x′) is %.6g, below zero",
			s, other, product)
	}
	return nil
}

// checkSameResult tests that the step at x + g/ρ′ is x.
func (t *proxTrials) checkSameResult(s proxSample, rho []float64, diagonal bool) error {
	v := floats.DivTo(make([]float64, len(rho)), s.g, rho)
	floats.Add(v, s.x)
	name, shown, diagonalRho := "Prox", rho[:1], []float64(nil)
	if diagonal {
		name, shown, diagonalRho = "ProxDiagonal", rho, slices.Clone(rho)
	}
	// Starting from x itself would hide the error of an iterative block.
	copy(t.x, t.earlier[len(t.earlier)-1].x)
	if err := t.step(v, rho[0], diagonalRho); err != nil {
		return err
	}
	if floats.Distance(t.x, s.x, 2) > 2*checkPenaltyRatio*s.slack {
		return notProximal("%v, so %s at ρ′ = %s and x + ρ(v − x)/ρ′ = %s must give x too, but it gives %s",
			s, name, formatEntries(shown), formatEntries(v), formatEntries(t.x))
	}
	return nil
}
