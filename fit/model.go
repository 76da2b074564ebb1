package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/fit/internal/newton"
	"github.com/admm/admm/fit/internal/penalty"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

// task is validated data and options.
type task struct {
	Options
	x          Columns
	y, weights []float64
	classes    int
	units      [][]int32 // the columns of each group, and each other column alone
	a          *sparse.Matrix
}

func newTask(ctx context.Context, data Data, options Options) (t *task, err error) {
	t = &task{y: data.Y}
	t.x, t.weights, err = data.checked()
	if err != nil {
		return nil, err
	}
	t.Loss, err = options.Loss.withDefaults()
	if err != nil {
		return nil, err
	}
	t.classes, err = t.Loss.checkTarget(t.y)
	if err != nil {
		return nil, err
	}
	return t, t.configure(ctx, options)
}

// configure validates the options for a task that knows its size and its classes.
func (t *task) configure(ctx context.Context, options Options) (err error) {
	t.Options, err = options.withDefaults(len(t.x.Columns))
	if err != nil {
		return err
	}
	if t.classes*max(t.x.N, len(t.x.Columns)+1) > sparse.MaxSize/2 {
		return iterate.Invalid("%d classes are too many for data of this size", t.classes)
	}
	if err := t.listUnits(); err != nil {
		return err
	}
	return t.checkConstraints(ctx)
}

func (t *task) listUnits() error {
	p := len(t.x.Columns)
	columns, unitIndex := make([]int32, p), map[int]int{}
	t.units = make([][]int32, 0, p)
	for j := range columns {
		columns[j] = int32(j)
		if t.Groups != nil && t.Groups[j] >= 0 {
			if at, seen := unitIndex[t.Groups[j]]; seen {
				if first := int(t.units[at][0]); entry(t.Factors, j, 1) != entry(t.Factors, first, 1) {
					return iterate.Invalid("columns %d and %d are in one group, but have different factors", first, j)
				}
				t.units[at] = append(t.units[at], int32(j))
				continue
			}
			unitIndex[t.Groups[j]] = len(t.units)
		}
		t.units = append(t.units, columns[j:j+1:j+1])
	}
	return nil
}

// checkConstraints validates the limits on the coefficients, and checks that they are feasible.
func (t *task) checkConstraints(ctx context.Context) (err error) {
	p := len(t.x.Columns)
	t.a = sparse.Zero(0, p)
	if !sparse.IsNil(t.A) {
		t.a, err = sparse.From(t.A)
		if err != nil {
			return iterate.Invalid("A: %w", err)
		}
	}
	if t.a.Cols != p {
		return iterate.Invalid("A has %d columns, but X has %d", t.a.Cols, p)
	}
	if t.a.Rows+len(t.RowLower)+len(t.RowUpper) == 0 && (t.Lower == nil || t.Upper == nil) {
		return nil
	}
	_, err = qp.Solve(ctx, &qp.Model{
		A: t.a, RowLower: t.RowLower, RowUpper: t.RowUpper, Lower: t.Lower, Upper: t.Upper,
	}, qp.Options{Threads: t.Threads})
	if errors.Is(err, admm.ErrInfeasible) {
		return fmt.Errorf("%w: no coefficients meet all their bounds and linear constraints", admm.ErrInvalid)
	} else if errors.Is(err, admm.ErrInvalid) {
		return err
	}
	return nil
}

// standardization relates the solver's variables θ to the coefficients: βⱼ = θⱼ·scale[j].
// The solver sees each column less its center, and the target less its own.
type standardization struct {
	center, scale []float64 // a constant column has the scale 0
	target        float64
}

// buildProblem returns the variables, the penalty and the constraints in the standardization f.
// The intercepts' column comes last, and is fixed at zero without intercept.
func (t *task) buildProblem(f standardization, intercept, constrained bool) newton.Problem {
	p, count := int32(len(t.x.Columns)), t.classes*(len(t.x.Columns)+1)
	pen := &penalty.Penalty{
		Units: make([]penalty.Unit, 0, count), Lower: make([]float64, 0, count), Upper: make([]float64, 0, count),
	}
	problem := newton.Problem{Penalty: pen, Variables: make([]newton.Variable, 0, count)}
	add := func(column, class int32, lower, upper float64) {
		problem.Variables = append(problem.Variables, newton.Variable{Column: column, Class: class})
		pen.Lower, pen.Upper = append(pen.Lower, lower), append(pen.Upper, upper)
	}
	for class := range int32(t.classes) {
		for _, unit := range t.units {
			from := int32(len(pen.Lower))
			for _, j := range unit {
				lower, upper := entry(t.Lower, int(j), math.Inf(-1)), entry(t.Upper, int(j), math.Inf(1))
				if scale := f.scale[j]; scale != 0 {
					add(j, class, lower/scale, upper/scale)
				} else if t.a.Start[j] < t.a.Start[j+1] || lower > 0 || upper < 0 {
					add(j, class, lower, upper) // it predicts nothing, but the limits may need it
				}
			}
			if factor, to := entry(t.Factors, int(unit[0]), 1), int32(len(pen.Lower)); to > from {
				pen.Units = append(pen.Units, penalty.Unit{
					From: from, To: to, L1: factor * (1 - t.Ridge) * math.Sqrt(float64(to-from)), L2: factor * t.Ridge,
				})
			}
		}
		pen.Units = append(pen.Units, penalty.Unit{From: int32(len(pen.Lower)), To: int32(len(pen.Lower) + 1)})
		if intercept {
			add(p, class, math.Inf(-1), math.Inf(1))
		} else {
			add(p, class, 0, 0)
		}
	}
	problem.A = sparse.Zero(0, len(problem.Variables))
	if constrained && t.a.Rows > 0 {
		t.constrain(&problem, f)
	}
	return problem
}

// constrain adds the linear constraints of each class, scaled to unit norm.
func (t *task) constrain(problem *newton.Problem, f standardization) {
	m, a := t.a.Rows, problem.A
	norms := make([]float64, m)
	t.a.DoNonZero(func(i, j int, v float64) { norms[i] = math.Hypot(norms[i], v*cmp.Or(f.scale[j], 1)) })
	a.Rows = m * t.classes
	for v, at := range problem.Variables {
		if int(at.Column) < t.a.Cols {
			rows, values := t.a.Column(int(at.Column))
			for k, i := range rows {
				a.Index = append(a.Index, at.Class*int32(m)+i)
				a.Value = append(a.Value, values[k]*cmp.Or(f.scale[at.Column], 1)/cmp.Or(norms[i], 1))
			}
		}
		a.Start[v+1] = int32(len(a.Index))
	}
	for i, norm := range norms {
		problem.Lower = append(problem.Lower, entry(t.RowLower, i, math.Inf(-1))/cmp.Or(norm, 1))
		problem.Upper = append(problem.Upper, entry(t.RowUpper, i, math.Inf(1))/cmp.Or(norm, 1))
	}
	problem.Lower, problem.Upper = slices.Repeat(problem.Lower, t.classes), slices.Repeat(problem.Upper, t.classes)
}

// result returns a solution on the data's own scale.
func (t *task) result(found newton.Solution, variables []newton.Variable, f standardization, status admm.Status) Result {
	p := len(t.x.Columns)
	r := Result{
		Status: status, Loss: t.Loss, Lambda: found.Lambda, Objective: found.Objective, Gap: found.Gap,
		Iterations: found.Iterations,
		Intercepts: slices.Repeat([]float64{f.target}, t.classes),
	}
	var coefficients sparse.Builder
	for k, v := range found.Variables {
		at, x := variables[v], found.Values[k]
		if j := int(at.Column); j < p {
			// Rounding must not put a coefficient past its bound.
			x = min(max(x*cmp.Or(f.scale[j], 1), entry(t.Lower, j, math.Inf(-1))), entry(t.Upper, j, math.Inf(1)))
			coefficients.Add(j, int(at.Class), x)
			x *= -f.center[j]
		}
		r.Intercepts[at.Class] += x
	}
	var err error
	r.Coefficients, err = coefficients.Matrix(p, t.classes)
	if err != nil {
		r.Status, r.Coefficients = admm.NumericalError, sparse.Zero(p, t.classes)
	}
	if t.classes > 1 {
		// A softmax ignores a common constant, so the intercepts are made to sum to zero.
		floats.AddConst(-floats.Sum(r.Intercepts)/float64(t.classes), r.Intercepts)
	}
	return r
}
