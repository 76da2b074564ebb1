package couple

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/kernel"
)

// MaxValues bounds the numbers in all the fields of one participant.
const MaxValues = 1 << 26

// participantState is a participant in a run.
type participantState struct {
	Member
	Description
	journal Journal
	usage   Usage
	// inputs are the fields of its requests, and outputs those of its responses. A minimizer's are the same.
	inputs, outputs []*port
	last            Answer
}

// port is one participant's copy of a field.
type port struct {
	participant *participantState
	name        string
	points      Points
	value       []float64
	noise       []float64 // of an output's last value, or nil
}

func (m *participantState) minimizes() bool { return len(m.Shares) > 0 }

// Ask makes one call, with the member's deadline and retries, and returns an answer that
// has passed its checks. Unless the request is Describe, d is the member's description.
// The error is a [*ParticipantError].
func (m Member) Ask(ctx context.Context, d Description, r Request) (Answer, error) {
	for tries := 0; ; tries++ {
		answer, err := m.callWithTimeout(ctx, r)
		if err == nil {
			err = d.checkAnswer(r, answer)
		}
		if err == nil {
			return answer, nil
		}
		if tries < m.Retries && r.Op != Advance && ctx.Err() == nil && statusFromError(err) == "" {
			continue
		}
		if tries > 0 {
			err = fmt.Errorf("%w (the last of %d tries)", err, tries+1)
		}
		failure := &ParticipantError{Name: m.Name, Err: fmt.Errorf("%s: %w", r.Op, err)}
		if logger, ok := m.Participant.(interface{ Log() string }); ok {
			failure.Log = logger.Log()
		}
		return Answer{}, failure
	}
}

func (m Member) callWithTimeout(ctx context.Context, r Request) (Answer, error) {
	if m.Timeout == 0 {
		return m.Participant.Call(ctx, r)
	}
	bounded, cancel := context.WithTimeout(ctx, m.Timeout)
	defer cancel()
	answer, err := m.Participant.Call(bounded, r)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("no answer within its deadline of %v", m.Timeout)
	}
	return answer, err
}

// statusFromError returns Infeasible or Unbounded if err reports that status for the participant's own problem,
// and otherwise the empty status.
func statusFromError(err error) admm.Status {
	for _, status := range []admm.Status{admm.Infeasible, admm.Unbounded} {
		if errors.Is(err, status.Err()) {
			return status
		}
	}
	return ""
}

// solve makes a solver call, or replays it from the journal, and stores the response in the participant's ports.
func (m *participantState) solve(ctx context.Context, r Request) (err error) {
	var answer Answer
	replayed := false
	if m.journal != nil {
		answer, replayed = m.journal.Recall(m.Name, m.usage.Calls, r)
	}
	if replayed && m.checkAnswer(r, answer) == nil {
		m.usage.Recalled++
	} else if answer, err = m.callAndSave(ctx, r); err != nil {
		return err
	}
	m.usage.Calls++
	m.last = answer
	for _, p := range m.outputs {
		copy(p.value, answer.Values[p.name])
		p.noise = answer.Noise[p.name]
	}
	return nil
}

func (m *participantState) callAndSave(ctx context.Context, r Request) (Answer, error) {
	started := time.Now()
	answer, err := m.Ask(ctx, m.Description, r)
	m.usage.Time += time.Since(started)
	if err != nil || m.journal == nil {
		return answer, err
	}
	return answer, m.journal.Save(m.Name, m.usage.Calls, r, answer)
}

// runConcurrently runs job for each participant, at most threads at a time. An error cancels the other calls,
// unless a journal would store their responses.
func runConcurrently(
	ctx context.Context, members []*participantState, threads int, job func(context.Context, *participantState) error,
) error {
	if len(members) == 1 {
		return job(ctx, members[0])
	}
	group, linked := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(threads, -1))
	for _, m := range members {
		if m.journal != nil && !m.Model {
			group.Go(func() error { return job(ctx, m) })
		} else {
			group.Go(func() error { return job(linked, m) })
		}
	}
	return group.Wait()
}

func (d Description) checkAnswer(r Request, a Answer) error {
	switch r.Op {
	case Describe:
		return a.check()
	case Prox:
		if a.Objective != nil && !kernel.IsFinite(*a.Objective) {
			return fmt.Errorf("its objective is %g", *a.Objective)
		}
		return checkFields("values", a.Values, d.Shares, true)
	case Evaluate:
		for name, noise := range a.Noise {
			if len(noise) > 0 && slices.Min(noise) < 0 {
				return fmt.Errorf("its noise for %q has the negative standard error %g", name, slices.Min(noise))
			}
		}
		return cmp.Or(checkFields("values", a.Values, d.Outputs, true), checkFields("noise", a.Noise, d.Outputs, false))
	}
	return nil
}

// checkFields reports the first by name of the fields that are missing, of the wrong size or not finite.
func checkFields(key string, fields Fields, sizes map[string]int, required bool) (first error) {
	firstName := ""
	for name, size := range sizes {
		v, given := fields[name]
		var err error
		if !given && required {
			err = fmt.Errorf("its %q lacks the field %q", key, name)
		} else if given && len(v) != size {
			err = fmt.Errorf("its %q for %q has length %d, but the field's size is %d", key, name, len(v), size)
		} else if i := slices.IndexFunc(v, func(x float64) bool { return !kernel.IsFinite(x) }); i >= 0 {
			err = fmt.Errorf("its %q for %q has %g at index %d", key, name, v[i], i)
		}
		if err != nil && (first == nil || name < firstName) {
			first, firstName = err, name
		}
	}
	return first
}

func (d Description) check() error {
	total := 0
	for _, sizes := range []map[string]int{d.Shares, d.Inputs, d.Outputs} {
		for _, name := range sortedKeys(sizes) {
			size := sizes[name]
			if size < 1 || size > MaxValues-total {
				return fmt.Errorf("it gives %q the size %d; a size is at least 1, and all together at most %d",
					name, size, MaxValues)
			}
			total += size
			if points, given := d.Points[name]; given && len(points) != size {
				return fmt.Errorf("it gives %d points for %q, whose size is %d", len(points), name, size)
			}
		}
		if err := checkFields("start", d.Start, sizes, false); err != nil {
			return err
		}
	}
	for _, name := range append(sortedKeys(d.Start), sortedKeys(d.Points)...) {
		if d.Shares[name]+d.Inputs[name]+d.Outputs[name] == 0 {
			return fmt.Errorf("it gives a start or points for %q, which is not one of its fields", name)
		}
	}
	return nil
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }
