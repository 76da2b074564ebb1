package presolve

import (
	"math"

	"github.com/admm/admm/internal/kernel"
)

// reduceRow compares constraint i's bounds with the range that the variables'
// bounds give it. Empty and free rows are the simplest cases.
func (r *Reduction) reduceRow(i int) {
	if !kernel.IsFinite(r.lower[i]) && !kernel.IsFinite(r.upper[i]) {
		r.drop(i, step{kind: slackRow})
		return
	}
	if r.original.Compliance[i] != 0 {
		return
	}
	minActivity, maxActivity := r.activityRange(i)
	switch {
	case minActivity > r.upper[i]+r.slack(i, +1):
		r.conflictRow, r.conflictSign = i, +1
	case maxActivity < r.lower[i]-r.slack(i, -1):
		r.conflictRow, r.conflictSign = i, -1
	case r.length[i] == 0 || minActivity >= r.lower[i] && maxActivity <= r.upper[i]:
		r.drop(i, step{kind: slackRow})
	case minActivity >= r.upper[i]:
		r.removeForcingRow(i, +1)
	case maxActivity <= r.lower[i]:
		r.removeForcingRow(i, -1)
	case r.length[i] == 1:
		r.makeBound(i)
	}
}

func (r *Reduction) activityRange(i int) (minActivity, maxActivity float64) {
	p := r.original
	index, value := p.At.Column(i - p.N)
	for k, j := range index {
		a := value[k]
		switch {
		case a == 0 || r.removed[j]:
			continue
		case p.Compliance[j] != 0:
			return math.Inf(-1), math.Inf(1)
		case a > 0:
			minActivity, maxActivity = minActivity+a*r.lower[j], maxActivity+a*r.upper[j]
		default:
			minActivity, maxActivity = minActivity+a*r.upper[j], maxActivity+a*r.lower[j]
		}
		if maxActivity-minActivity > math.MaxFloat64 && !kernel.IsFinite(minActivity) && !kernel.IsFinite(maxActivity) {
			break
		}
	}
	return minActivity, maxActivity
}

func (r *Reduction) drop(i int, s step) {
	s.row = int32(i)
	r.steps = append(r.steps, s)
	r.removed[i] = true
	index, _ := r.original.At.Column(i - r.original.N)
	for _, j := range index {
		r.stale[j] = true
	}
}

// removeForcingRow removes a row that can reach its bound, of the given sign, only with
// every variable at a bound.
func (r *Reduction) removeForcingRow(i int, sign float64) {
	r.drop(i, step{kind: forcingRow, coefficient: sign, variable: r.length[i]})
	index, value := r.original.At.Column(i - r.original.N)
	for k, j := range index {
		switch {
		case value[k] == 0 || r.removed[j]:
		case sign*value[k] > 0:
			r.fix(int(j), r.lower[j])
		default:
			r.fix(int(j), r.upper[j])
		}
	}
}

// makeBound turns a row with one variable into bounds on it.
func (r *Reduction) makeBound(i int) {
	p := r.original
	index, value := p.At.Column(i - p.N)
	k := 0
	for value[k] == 0 || r.removed[index[k]] {
		k++
	}
	j, a := index[k], value[k]
	lower, upper := r.lower[i]/a, r.upper[i]/a
	if a < 0 {
		lower, upper = upper, lower
	}
	if p.Compliance[j] != 0 || lower > math.MaxFloat64 || upper < -math.MaxFloat64 {
		return
	}
	r.drop(i, step{
		kind: boundRow, variable: j, coefficient: a, setLower: lower > r.lower[j], setUpper: upper < r.upper[j],
	})
	// The division may round the new bound just past the opposite one.
	r.lower[j], r.upper[j] = min(max(lower, r.lower[j]), r.upper[j]), max(min(upper, r.upper[j]), r.lower[j])
	rows, _ := p.A.Column(int(j))
	for _, row := range rows {
		r.stale[p.N+int(row)] = true
	}
}
