package newton

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm/internal/iterate"
)

const (
	// Dense data beyond this many values comes from main memory, where one pass can
	// check several λ at the cost of one. Their dual points should stay in cache.
	cachedValues, batchValues = 1 << 21, 6000
	// A unit joins the working set when it is this near to leaving zero.
	nearness = 0.9
	// A λ that has been through this many working sets is going in circles.
	maxRounds = 200
	// The path is continued in a line for at most this many times its last step.
	longestExtrapolation = 1.5
)

// attempt is a solution on the working set, with what its check over all variables needs.
type attempt struct {
	Solution
	status iterate.Status
	u      mapValue
	// Whether u is the certifier's, and the constraints hold.
	certified bool
}

// LargestLambda returns the smallest λ at which the penalized variables stay at zero,
// taking each unit's L1 weight as at least the fraction floor of its whole weight.
func (s *Solver) LargestLambda(ctx context.Context, floor float64) float64 {
	if s.exact {
		return 0
	}
	s.resetSet()
	s.set.penalty.Pin(s.set.theta)
	s.check([]attempt{s.attempt(ctx, math.SmallestNonzeroFloat64*1e100)})
	s.resetSet()
	return s.Penalty.LargestLambda(s.theta, s.correlation, floor)
}

// Path solves at each λ in turn. After any other status than Optimal, the last
// solution is the iterate at which it stopped.
func (s *Solver) Path(ctx context.Context, lambdas []float64) (path []Solution, status iterate.Status) {
	if s.exact {
		for _, lambda := range lambdas {
			path = append(path, s.solution(lambda, s.all, s.theta, s.null))
		}
		return path, iterate.Optimal
	}
	if s.checked == 0 {
		s.resetSet()
		s.apply(s.at, s.set.variables, s.set.theta)
		s.refresh()
		s.correlateAll([]mapValue{s.dualPoint()})
		s.adopt(0, s.dualPoint())
	}
	for batch, rounds := 1, 0; len(path) < len(lambdas); {
		pending := lambdas[len(path):min(len(path)+batch, len(lambdas))]
		s.growSet(pending[len(pending)-1], nearness)
		var attempts []attempt
		recent := slices.Clone(path[max(len(path)-2, 0):])
		for k, lambda := range pending {
			if k > 0 || rounds == 0 {
				s.extrapolate(recent, lambda)
			}
			attempts = append(attempts, s.attempt(ctx, lambda))
			if attempts[len(attempts)-1].status != iterate.Optimal {
				break
			}
			recent = append(recent, attempts[k].Solution)
		}
		passed := s.check(attempts)
		for _, a := range attempts[:passed] {
			path, rounds = append(path, a.Solution), 0
		}
		if passed == len(attempts) {
			batch = min(batch+1+batch/2, s.largestBatch())
			continue
		}
		failed := attempts[passed]
		rounds++
		if rounds > maxRounds {
			failed.status = iterate.NumericalError
		}
		if failed.status != iterate.Optimal &&
			(failed.status != iterate.NumericalError || rounds > maxRounds || !s.violated(failed.Lambda)) {
			return append(path, failed.Solution), failed.status
		}
		batch = max(1, min(batch, passed+2)*2/3)
	}
	return path, iterate.Optimal
}

// extrapolate moves the working set, which stands at the last of the recent solutions,
// along the line through the last two. The lasso's path is linear in λ between its
// changes of support. A variable that would pass zero stops there.
func (s *Solver) extrapolate(recent []Solution, lambda float64) {
	if len(recent) < 2 || s.isNonsmooth() || s.A.Rows > 0 {
		return
	}
	before, last, w := recent[len(recent)-2], recent[len(recent)-1], &s.set
	length := (lambda - last.Lambda) / (last.Lambda - before.Lambda)
	if !(length > 0 && length <= longestExtrapolation) {
		return
	}
	s.earlier = slices.Grow(s.earlier[:0], len(s.theta))[:len(s.theta)]
	for k, v := range before.Variables {
		s.earlier[v] = before.Values[k]
	}
	for a, v := range w.variables {
		next := w.theta[a] + length*(w.theta[a]-s.earlier[v])
		if next*w.theta[a] <= 0 {
			next = 0
		}
		w.theta[a] = w.penalty.Clip(int32(a), next)
	}
	clear(s.earlier)
}

func (s *Solver) largestBatch() int {
	if s.Design.Entries() < cachedValues || s.Design.Sparse() {
		return 1
	}
	return max(1, batchValues/len(s.at.rows))
}

// violated reports whether a unit outside the working set would leave zero.
func (s *Solver) violated(lambda float64) bool {
	before := len(s.set.variables)
	s.growSet(lambda, 1)
	return len(s.set.variables) != before
}

func (s *Solver) solution(lambda float64, variables []int32, theta []float64, objective float64) Solution {
	found := Solution{Lambda: lambda, Objective: objective, Iterations: s.driver.Iterations()}
	for a, x := range theta {
		if x != 0 {
			found.Variables, found.Values = append(found.Variables, variables[a]), append(found.Values, x)
		}
	}
	return found
}

func (s *Solver) attempt(ctx context.Context, lambda float64) attempt {
	s.restart()
	a := attempt{status: s.solveSet(ctx, lambda)}
	a.certified = a.status == iterate.Optimal
	if !a.certified {
		s.refresh()
		s.setGap(ctx)
		s.project(context.WithoutCancel(ctx))
		a.certified = s.Violation(s.at.constraints) == 0
	}
	a.u, a.Solution = s.certifier.u.clone(), s.solution(lambda, s.set.variables, s.set.theta, s.certifier.objective)
	return a
}

// correlateAll correlates every column with each class of each dual point, in one pass.
func (s *Solver) correlateAll(points []mapValue) {
	var vectors [][]float64
	for _, u := range points {
		vectors = slices.AppendSeq(vectors, slices.Chunk(u.rows, s.Design.N))
	}
	for len(s.byColumn) < len(vectors) {
		s.byColumn = append(s.byColumn, make([]float64, len(s.Design.Columns)))
	}
	s.Design.Correlate(s.byColumn, vectors, s.threads)
	s.checked++
}

// adopt takes the correlations of the pass's dual point number k, which is u.
func (s *Solver) adopt(k int, u mapValue) {
	byColumn := s.byColumn[k*s.Loss.Classes():]
	for v, at := range s.Variables {
		s.correlation[v] = byColumn[at.Class][at.Column]
		if s.A.Rows > 0 {
			s.correlation[v] += s.constraintCorrelation(int32(v), u)
		}
	}
}

// check gives each attempt its gap over all the variables, up to the first that
// fails. It returns how many passed, and leaves the solver at the last that it saw.
func (s *Solver) check(attempts []attempt) (passed int) {
	points := make([]mapValue, len(attempts))
	for k, a := range attempts {
		points[k] = a.u
	}
	s.correlateAll(points)
	for passed < len(attempts) {
		a := &attempts[passed]
		s.adopt(passed, a.u)
		clear(s.theta)
		for k, v := range a.Variables {
			s.theta[v] = a.Values[k]
		}
		s.Penalty.Lambda, a.Gap = a.Lambda, math.Inf(1)
		if a.certified {
			a.Gap = max(s.gap(s.Penalty, s.theta, s.correlation, a.u, a.Objective, true), 0)
		}
		if !(a.Gap <= s.tolerance) || a.status == iterate.Unbounded {
			break
		}
		passed++
	}
	for a, v := range s.set.variables {
		s.set.theta[a] = s.theta[v]
	}
	return passed
}
