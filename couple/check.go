package couple

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/iterate"
)

// ErrNotRepeatable is the error of a member whose answer depends on more than its request.
var ErrNotRepeatable = errors.New("it does not repeat its answer")

const (
	// Two answers may each be off by the tolerance, and a change of ρ can magnify that.
	checkMargin = 10
	// Two random answers may differ by this many standard errors of their difference.
	checkErrors = 5
	// The relative perturbation of an evaluator's inputs in the second request.
	checkPerturbation = 0.01
)

// Finding is the result of [Check] for one participant.
type Finding struct {
	Name string
	Description
	// Calls counts its Prox and Evaluate requests.
	Calls int
	// Repeats and Proximal are set where that test was made and passed. Neither is made of a model file.
	Repeats, Proximal bool
	// Err is a [*ParticipantError], or nil if it passed. It matches [ErrNotRepeatable] or
	// [admm.ErrNotProximal], or else the member broke the protocol or could not answer.
	Err   error
	Notes []string
}

// Check calls each member alone, and finds whether it follows the protocol, repeats its
// answers and, if it minimizes, behaves like a proximal step. That takes six solver calls
// of a minimizer, three of an evaluator and one of a model file, so passing is evidence
// and not proof. It uses the options' Tolerance, TimeLimit and Threads.
//
// The error is the first finding's that has one, or else that of [Validate]. If the
// context ends, the error is that status's, and the findings are of the members that were done.
func Check(ctx context.Context, system System, options Options) ([]Finding, error) {
	options.Tolerance = cmp.Or(options.Tolerance, defaultTolerance)
	g := &couplingGraph{System: system}
	if err := cmp.Or(iterate.CheckOptions(options.Tolerance, options.TimeLimit, 0, options.Threads), g.registerMembers(nil)); err != nil {
		return nil, err
	}
	if options.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.TimeLimit)
		defer cancel()
	}
	checks := map[*participantState]*participantCheck{}
	for _, m := range g.members {
		checks[m] = &participantCheck{
			member:    m.Member,
			settings:  system.Fields,
			tolerance: options.Tolerance,
			random:    rand.New(rand.NewPCG(1, 1)),
		}
	}
	runChecks(ctx, g.members, checks, options.Threads)

	var findings []Finding
	var first error
	for _, m := range g.members {
		if c := checks[m]; c.done {
			findings, first = append(findings, c.Finding), cmp.Or(first, c.Err)
		}
	}
	if first == nil && ctx.Err() == nil {
		first = Validate(ctx, system)
	}
	if ctx.Err() != nil {
		first = iterate.Ended(ctx).Err()
	}
	return findings, first
}

// runChecks defers an evaluator until another has supplied the inputs for which it has no initial values, since a
// solver may reject zeros.
func runChecks(
	ctx context.Context, members []*participantState, checks map[*participantState]*participantCheck, threads int,
) {
	known := Fields{}
	each := func(members []*participantState, job func(*participantCheck, context.Context) error) {
		_ = runConcurrently(ctx, members, threads, func(ctx context.Context, m *participantState) error {
			c := checks[m]
			c.Err = job(c, ctx)
			c.done = ctx.Err() == nil && (c.Err != nil || c.Calls > 0)
			return nil // one's failure does not end the others' calls
		})
		for _, m := range members {
			maps.Copy(known, checks[m].Start)
			maps.Copy(known, checks[m].firstValues)
		}
	}
	each(members, (*participantCheck).describe)
	for waiting := slices.Clone(members); ctx.Err() == nil; {
		if waiting = slices.DeleteFunc(waiting, func(m *participantState) bool {
			return checks[m].done
		}); len(waiting) == 0 {
			return
		}
		ready := slices.DeleteFunc(slices.Clone(waiting), func(m *participantState) bool {
			return slices.ContainsFunc(sortedKeys(checks[m].Inputs), func(name string) bool {
				return checks[m].findStart(name, known) == nil
			})
		})
		if len(ready) == 0 {
			ready = waiting[:1]
		}
		each(ready, func(c *participantCheck, ctx context.Context) error { return c.solve(ctx, known) })
	}
}

// participantCheck is the check of one member.
type participantCheck struct {
	Finding
	member      Member
	settings    map[string]Field
	tolerance   float64
	random      *rand.Rand
	firstValues Fields // its first answer
	done        bool
}

func (c *participantCheck) describe(ctx context.Context) error {
	answer, err := c.member.Ask(ctx, Description{}, Request{Op: Describe})
	c.Name, c.Description = c.member.Name, answer.Description
	return err
}

func (c *participantCheck) solve(ctx context.Context, known Fields) error {
	if len(c.Shares) > 0 {
		return c.checkMinimizer(ctx, known)
	}
	return c.checkEvaluator(ctx, known)
}

// sendRequest returns a copy of the response, which the next call does not overwrite.
func (c *participantCheck) sendRequest(ctx context.Context, r Request) (Answer, error) {
	c.Calls++
	a, err := c.member.Ask(ctx, c.Description, r)
	same := func(_ string, _ int, v float64) float64 { return v }
	a.Values, a.Noise = a.Values.mapped(same), a.Noise.mapped(same)
	if a.Objective != nil {
		a.Objective = new(*a.Objective)
	}
	if c.firstValues == nil {
		c.firstValues = a.Values
	}
	return a, err
}

// mapped returns a function of each value, which it calls in a fixed order.
func (f Fields) mapped(function func(name string, i int, v float64) float64) Fields {
	result := make(Fields, len(f))
	for _, name := range sortedKeys(f) {
		result[name] = make([]float64, len(f[name]))
		for i, v := range f[name] {
			result[name][i] = function(name, i, v)
		}
	}
	return result
}

// findStart returns the first values that are given or known for a field, on any mesh, or nil.
func (c *participantCheck) findStart(name string, known Fields) []float64 {
	for _, v := range [][]float64{c.settings[name].Start, c.Start[name], known[name]} {
		if len(v) > 0 {
			return v
		}
	}
	return nil
}

// initialValues returns each field's first values. Those of another size give their mean.
func (c *participantCheck) initialValues(sizes map[string]int, known Fields) Fields {
	fields := Fields{}
	for name, size := range sizes {
		if fields[name] = c.findStart(name, known); len(fields[name]) != size {
			fields[name] = slices.Repeat([]float64{floats.Sum(fields[name]) / float64(max(len(fields[name]), 1))}, size)
		}
	}
	return fields
}

func (c *participantCheck) checkEvaluator(ctx context.Context, known Fields) error {
	inputs := c.initialValues(c.Inputs, known).mapped(c.clip)
	perturbed := inputs.mapped(func(name string, i int, v float64) float64 {
		return c.clip(name, i, v*(1+checkPerturbation))
	})
	var answers []Answer
	for _, values := range []Fields{inputs, perturbed, inputs} {
		a, err := c.sendRequest(ctx, Request{Op: Evaluate, Values: values})
		if err != nil {
			return err
		}
		answers = append(answers, a)
	}
	return c.checkRepeatability(c.Outputs, nil, answers[0], answers[2], "Does it keep state, or is it random and gives no noise?")
}

// clip keeps an input within its field's bounds. Validate rejects bounds of the wrong size.
func (c *participantCheck) clip(name string, i int, v float64) float64 {
	if lower := c.settings[name].Lower; len(lower) > 0 {
		v = max(v, lower[i%len(lower)])
	}
	if upper := c.settings[name].Upper; len(upper) > 0 {
		v = min(v, upper[i%len(upper)])
	}
	return v
}

// checkRepeatability compares two answers to one request, whose target is nil for an evaluator.
func (c *participantCheck) checkRepeatability(sizes map[string]int, target Fields, a, b Answer, hint string) error {
	for _, name := range sortedKeys(sizes) {
		u, v := a.Values[name], b.Values[name]
		noise := math.Hypot(floats.Norm(a.Noise[name], 2), floats.Norm(b.Noise[name], 2))
		if floats.Distance(u, v, 2) > checkMargin*c.tolerance*(floats.Norm(u, 2)+floats.Norm(target[name], 2))+checkErrors*noise {
			i := maxDifferenceIndex(u, v)
			return c.fail(ErrNotRepeatable, "the same request gave %s[%d] = %.9g, and later %.9g. %s",
				name, i, u[i], v[i], hint)
		}
	}
	c.Repeats = true
	return nil
}

// maxDifferenceIndex returns the index at which u and v differ most.
func maxDifferenceIndex(u, v []float64) (index int) {
	for i := range u {
		if math.Abs(u[i]-v[i]) > math.Abs(u[index]-v[index]) {
			index = i
		}
	}
	return index
}

func (c *participantCheck) fail(kind error, format string, args ...any) error {
	return &ParticipantError{Name: c.Name, Err: fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))}
}
