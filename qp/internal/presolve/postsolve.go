package presolve

import (
	"slices"

	"github.com/admm/admm/qp/internal/form"
)

type stepKind uint8

const (
	fixedVariable stepKind = iota
	slackRow               // holds everywhere, so its multiplier is zero
	boundRow               // became the bounds of variable
	// forcingRow fixed the variables of the steps that follow it. Its variable
	// field counts them, and its coefficient is the sign of its bound.
	forcingRow
)

// step records one reduction.
type step struct {
	kind               stepKind
	setLower, setUpper bool
	row, variable      int32
	coefficient        float64
}

// Expand stores in full the original problem's point for the smaller problem's.
func (r *Reduction) Expand(full, small form.Point) {
	if r.Problem == r.original {
		full.Set(small)
		return
	}
	copy(full.X, r.value)
	r.scatter(full.X, small.X)
	clear(full.Y)
	r.scatter(full.Y, small.Y)
	r.undo(full.Y, full.X)
}

// ExpandFarkas does the same for an infeasibility certificate.
func (r *Reduction) ExpandFarkas(full, small []float64) {
	r.ExpandRay(full, small)
	r.undo(full, nil)
}

// ExpandRay does the same for a ray, along which the removed variables stand still.
func (r *Reduction) ExpandRay(full, small []float64) {
	if r.Problem == r.original {
		copy(full, small)
		return
	}
	clear(full)
	r.scatter(full, small)
}

func (r *Reduction) scatter(full, small []float64) {
	for k, v := range small {
		full[r.kept[k]] = v
	}
}

// HasConflict reports whether presolve met a row whose bound the variables' bounds make unattainable.
func (r *Reduction) HasConflict() bool { return r.conflictSign != 0 }

// Conflict reports the same. If so, it stores in y the rows' part of the smaller problem's certificate.
func (r *Reduction) Conflict(y []float64) bool {
	if !r.HasConflict() {
		return false
	}
	clear(y)
	at := r.conflictRow
	for _, removed := range r.removed[:r.conflictRow] {
		if removed {
			at--
		}
	}
	y[at] = r.conflictSign
	return true
}

// undo restores the removed multipliers, last step first, keeping the gradient
// zero at each stage. A nil x leaves the objective out, as a certificate does.
func (r *Reduction) undo(y, x []float64) {
	p := r.original
	for k, s := range slices.Backward(r.steps) {
		switch s.kind {
		case fixedVariable:
			j := int(s.variable)
			y[j] = -form.Dot(p.A, j, y[p.N:])
			if x != nil {
				y[j] -= p.Q[j] + form.Dot(p.P, j, x)
			}
		case boundRow:
			if z := y[s.variable]; z > 0 && s.setUpper || z < 0 && s.setLower {
				y[s.row], y[s.variable] = z/s.coefficient, 0
			}
		case forcingRow:
			r.undoForcing(y, s, r.steps[k+1:][:s.variable])
		case slackRow:
		}
	}
}

// undoForcing gives a forcing row the smallest multiplier that lets each of its
// variables push on the bound where it sits.
func (r *Reduction) undoForcing(y []float64, row step, fixed []step) {
	coefficient := func(s step) float64 {
		return r.original.At.At(int(s.variable), int(row.row)-r.original.N)
	}
	sign, size := row.coefficient, 0.0
	for _, s := range fixed {
		size = max(size, sign*y[s.variable]/coefficient(s))
	}
	y[row.row] = sign * size
	for _, s := range fixed {
		a := coefficient(s)
		y[s.variable] -= a * y[row.row]
		if sign*a*y[s.variable] > 0 {
			y[s.variable] = 0
		}
	}
}

// Restrict stores in small the smaller problem's point for the original's.
// It moves the multipliers of rows that became bounds within full.
func (r *Reduction) Restrict(small, full form.Point) {
	if r.Problem == r.original {
		small.Set(full)
		return
	}
	for _, s := range r.steps {
		if s.kind == boundRow {
			full.Y[s.variable] += s.coefficient * full.Y[s.row]
		}
	}
	for k, i := range r.kept {
		small.Y[k] = full.Y[i]
		if k < len(small.X) {
			small.X[k] = full.X[i]
		}
	}
}
