package inner

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

const (
	// The support's matrix gets this fraction of its diagonal added, since columns may be dependent.
	dependentColumns = 1e-11
	// A step that fails because of the groups' curvature is halved at most this many times.
	maxHalvings = 20
)

// support is the variables that may move a little either way, where the penalty is smooth.
type support struct {
	variables []int32
	// By variable: the interval in which that holds, the value, and the Newton step that remains.
	low, high, value, step []float64
	fullStep               bool // the last step met no end of an interval, and was not halved

	// By variable: its group is on the way to zero, and has the Hessian of a bound on its norm.
	vanishing []bool

	descent  []float64 // minus the gradient
	matrix   []float64
	cholesky dense.Cholesky
	// For each variable that was stopped, its index, and the response of all variables to its multiplier.
	stopped   []int
	responses []float64
}

// list finds the support, and stores minus the gradient in step.
func (t *support) list(s *Dense) {
	t.variables, t.low, t.high, t.value, t.step = t.variables[:0], t.low[:0], t.high[:0], t.value[:0], t.step[:0]
	p := s.penalty
	for _, u := range p.Units {
		size, slope := u.Norm(s.theta), p.Lambda*u.L2
		nonsmooth := p.Lambda*u.L1 > 0
		if nonsmooth && size == 0 {
			continue
		} else if nonsmooth {
			slope += p.Lambda * u.L1 / size
		}
		for v := u.From; v < u.To; v++ {
			x, low, high := s.theta[v], p.Lower[v], p.Upper[v]
			if nonsmooth && u.To == u.From+1 && x > 0 {
				low = max(low, 0)
			} else if nonsmooth && u.To == u.From+1 {
				high = min(high, 0)
			}
			if x > low && x < high {
				t.variables, t.low, t.high = append(t.variables, v), append(t.low, low), append(t.high, high)
				t.value, t.step = append(t.value, x), append(t.step, s.descent[v]-slope*x)
			}
		}
	}
}

// changed reports whether the support is another than at the last step.
func (t *support) changed(s *Dense) bool {
	before := slices.Clone(t.variables)
	t.list(s)
	return !slices.Equal(before, t.variables)
}

// factor factors the Hessian of the model plus the penalty, on the support.
func (t *support) factor(ctx context.Context, s *Dense) error {
	k, p := len(t.variables), s.penalty
	t.matrix = resized(t.matrix, k*k)
	units := p.Units
	for a, v := range t.variables {
		from, row := s.row(v), t.matrix[a*k:][:a+1]
		for b, w := range t.variables[:a+1] {
			row[b] = from[w]
		}
		for units[0].To <= v {
			units = units[1:]
		}
		u := units[0]
		row[a] += dependentColumns*row[a] + s.ridge[v] + p.Lambda*u.L2
		if u.To == u.From+1 || p.Lambda*u.L1 == 0 {
			continue
		}
		// The Hessian of ‖θ‖ is (I − θθᵀ/‖θ‖²)/‖θ‖. That of the quadratic above it is I/‖θ‖.
		size := u.Norm(s.theta)
		row[a] += p.Lambda * u.L1 / size * (1 + dependentColumns)
		for b := a; b >= 0 && t.variables[b] >= u.From && !t.vanishing[a]; b-- {
			row[b] -= p.Lambda * u.L1 / size * (t.value[a] / size) * (t.value[b] / size)
		}
	}
	return t.cholesky.Factor(ctx, &s.Workspace, dense.ByRows(k, k, t.matrix), 0)
}

// direct replaces step with the Newton step. A group that it would take past zero
// invalidates the step, which is then recomputed with such groups restricted to shrinking.
func (t *support) direct(ctx context.Context, s *Dense) error {
	t.vanishing, t.descent = resized(t.vanishing, len(t.variables)), append(t.descent[:0], t.step...)
	clear(t.vanishing)
	for {
		if err := t.factor(ctx, s); err != nil {
			return err
		}
		t.cholesky.Solve(t.step, t.descent)
		if !t.markVanishing(s) {
			return nil
		}
	}
}

// markVanishing marks the groups that the step takes past zero, and reports whether any is new.
func (t *support) markVanishing(s *Dense) (found bool) {
	to := 0
	for _, u := range s.penalty.Units {
		from := to
		for to < len(t.variables) && t.variables[to] < u.To {
			to++
		}
		if u.To == u.From+1 || from == to || s.penalty.Lambda*u.L1 == 0 || t.vanishing[from] {
			continue
		}
		if size := u.Norm(s.theta); size*size+kernel.Dot(t.value[from:to], t.step[from:to]) < 0 {
			for found = true; from < to; from++ {
				t.vanishing[from] = true
			}
		}
	}
	return found
}

// follow takes the Newton step. Each variable that reaches an end of its interval
// stays there, and the step goes on without it, at the cost of one solve.
func (t *support) follow() {
	k := len(t.variables)
	t.stopped, t.responses = t.stopped[:0], t.responses[:0]
	for {
		length, first, end := 1.0, -1, 0.0
		for a, step := range t.step {
			if next := t.value[a] + length*step; next < t.low[a] || next > t.high[a] {
				end = min(max(next, t.low[a]), t.high[a])
				length, first = max((end-t.value[a])/step, 0), a
			}
		}
		kernel.Axpy(length, t.step, t.value)
		t.fullStep = len(t.stopped) == 0
		if first < 0 {
			return
		}
		t.responses = append(t.responses, make([]float64, k)...)
		response := t.responses[len(t.stopped)*k:]
		response[first] = 1
		t.cholesky.Solve(response, response)
		for e, a := range t.stopped {
			earlier := t.responses[e*k:][:k]
			kernel.Axpy(-response[a]/earlier[a], earlier, response)
			response[a] = 0
		}
		t.value[first], t.stopped = end, append(t.stopped, first)
		t.fullStep = false
		if !(response[first] > 0) {
			return
		}
		floats.Scale(1-length, t.step)
		kernel.Axpy(-t.step[first]/response[first], response, t.step)
		t.step[first] = 0
	}
}

// solveOnSupport takes a Newton step on the support, as far as it lowers the objective.
func (s *Dense) solveOnSupport(ctx context.Context) error {
	t := &s.support
	t.list(s)
	if len(t.variables) == 0 {
		return nil
	}
	if err := t.direct(ctx, s); errors.Is(err, dense.ErrNotPositiveDefinite) {
		t.fullStep = true
		return nil // sweeps alone still descend
	} else if err != nil {
		return err
	}
	t.follow()
	t.fullStep = t.fullStep && !slices.Contains(t.vanishing, true)
	theta, descent, before := slices.Clone(s.theta), slices.Clone(s.descent), s.penalty.Value(s.theta)
	for range maxHalvings {
		gain := 0.0
		for a, v := range t.variables {
			s.set(v, min(max(t.value[a], t.low[a]), t.high[a]))
		}
		for _, v := range t.variables {
			gain += (s.theta[v] - theta[v]) * (descent[v] + s.descent[v]) / 2
		}
		if s.penalty.Value(s.theta)-gain <= before+1e-14*(before+math.Abs(gain)) {
			return nil
		}
		t.fullStep = false
		copy(s.theta, theta)
		copy(s.descent, descent)
		for a, v := range t.variables {
			t.value[a] = (t.value[a] + theta[v]) / 2
		}
	}
	return nil
}
