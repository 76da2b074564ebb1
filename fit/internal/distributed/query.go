// Package distributed fits a penalized loss whose rows lie in shards. In each round it puts one
// query to every shard, and adds up their replies in order. A query holds all that its reply
// depends on, so any copy of a shard gives the same one.
//
// Where the Hessian of the variables in play is affordable, it is each shard's penalty, and
// the consensus step is a proximal Newton step. Otherwise it is consensus ADMM under the
// Hessians' diagonals. Both stop on the duality gap over all shards, and on nothing else.
package distributed

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/fit/internal/design"
	"github.com/admm/admm/fit/internal/loss"
	"github.com/admm/admm/fit/internal/newton"
	"github.com/admm/admm/internal/kernel"
)

// Query asks about the loss at θ. Its vectors have all the columns for each class in turn.
type Query struct {
	Theta []float64
	// Smoothing is the curvature 1/(compliance + 1/ρ) that a piecewise loss gets, given as ρ. Zero is none.
	Smoothing float64
	// Set and Free list the variables whose Hessians are requested.
	Set, Free []int32
	Diagonal  bool
	// With Lengths, the only question is the smoothed loss at each θ + length·Direction.
	// Without, a Direction is tested for whether it separates the classes.
	Direction, Lengths []float64
	// With a Metric h, it also asks for the x that minimizes the loss + ½Σh(x − Goal)².
	// The slopes are then those at x.
	Metric, Goal []float64
	// Shift moves the slopes as that step would, to first order.
	Shift []float64
}

// Reply answers a [Query]. With u minus the smoothed loss's slope, the loss is at
// least Dual − Correlationᵀθ everywhere, and at least Floor.
type Reply struct {
	Value, Smoothed, Dual, Floor float64
	Terms, Curvature             float64 // ‖u‖₁, and the sum of the rows' curvatures
	Blunting                     float64 // the smoothing error: what smoothing adds to the gap
	Correlation                  []float64
	// Set and Free are lower triangles, row by row.
	Set, Free, Diagonal []float64
	Along, X            []float64
	Separates           bool
}

// The local step is solved to this fraction of its own length, and so tightens as the shards agree.
// Near a kink a short step says little about the slope, which must itself be accurate.
const localAccuracy, nonsmoothAccuracy = 1e-3, 1e-8

// Shard answers queries about its own rows.
type Shard struct {
	loss loss.Loss
	rows *newton.Rows
	size int
	f    []float64
}

// NewShard takes a loss whose weights are the rows' fractions of all shards' weight.
func NewShard(d *design.Design, l loss.Loss, threads int) *Shard {
	return &Shard{
		loss: l, rows: newton.NewRows(d, l, threads), size: l.Classes() * len(d.Columns),
		f: make([]float64, l.Classes()*d.N),
	}
}

// HandleQuery computes the reply to q.
func (s *Shard) HandleQuery(ctx context.Context, q Query) (r Reply, err error) {
	if err := q.check(s.size); err != nil {
		return r, err
	}
	if smoother := s.loss.Smoother(); smoother != nil && q.Smoothing > 0 {
		smoother.Smooth(q.Smoothing)
	}
	s.rows.Predict(s.f, q.Theta)
	if q.Lengths != nil {
		r.Along = s.along(q)
		return r, nil
	}
	r.Correlation = make([]float64, s.size)
	if q.Smoothing > 0 || q.Metric != nil {
		r.Value = s.loss.Value(s.f)
	}
	if q.Metric != nil {
		r.X, err = s.minimize(ctx, q)
		if err != nil {
			return r, err
		}
		s.rows.Predict(s.f, r.X)
	}
	err = s.differentiate(ctx, q, &r)
	return r, err
}

// differentiate completes a reply with the slopes at the predictions.
func (s *Shard) differentiate(ctx context.Context, q Query, r *Reply) (err error) {
	var derivatives *loss.Derivatives
	r.Smoothed, derivatives = s.rows.Differentiate(r.Correlation, s.f)
	if q.Smoothing > 0 {
		r.Blunting = s.loss.Value(s.f) + kernel.Dot(derivatives.U, s.f) - s.loss.Dual(derivatives.U, 1)
	} else if q.Metric == nil {
		r.Value = r.Smoothed
	}
	if q.Shift != nil {
		s.rows.Predict(s.f, q.Shift)
		s.rows.Shift(r.Correlation, s.f)
	}
	r.Dual, r.Floor = s.loss.Dual(derivatives.U, 1), s.loss.Dual(derivatives.U, 0)
	r.Terms, r.Curvature = floats.Norm(derivatives.U, 1), kernel.Dot(derivatives.Root, derivatives.Root)
	r.Set, err = s.rows.Hessian(ctx, q.Set)
	if err != nil {
		return err
	}
	r.Free, err = s.rows.Hessian(ctx, q.Free)
	if err != nil {
		return err
	}
	if q.Diagonal {
		r.Diagonal = s.rows.Diagonal()
	}
	if q.Direction != nil {
		s.rows.Predict(s.f, q.Direction)
		r.Separates = s.loss.Separates(s.f)
	}
	return nil
}

func (q Query) check(size int) error {
	outside := func(v int32) bool { return v < 0 || int(v) >= size }
	wrong := func(v []float64) bool { return v != nil && len(v) != size }
	if len(q.Theta) != size || wrong(q.Direction) || wrong(q.Metric) || wrong(q.Shift) ||
		len(q.Goal) != len(q.Metric) || q.Lengths != nil && q.Direction == nil ||
		max(len(q.Set), len(q.Free)) > LargestSet || slices.ContainsFunc(q.Set, outside) ||
		slices.ContainsFunc(q.Free, outside) {
		return fmt.Errorf("the query does not fit the shard's %d variables", size)
	}
	return nil
}

func (s *Shard) along(q Query) (values []float64) {
	step, f := make([]float64, len(s.f)), make([]float64, len(s.f))
	s.rows.Predict(step, q.Direction)
	derivatives := loss.NewDerivatives(len(s.f)/s.loss.Classes(), s.loss.Classes())
	for _, length := range q.Lengths {
		values = append(values, s.loss.Smoothed(derivatives, floats.AddScaledTo(f, s.f, length, step)))
	}
	return values
}

// minimize takes the local step in the variables √h·(x − θ), in which its penalty is 1.
// A variable with h = 0 stays where it is.
func (s *Shard) minimize(ctx context.Context, q Query) ([]float64, error) {
	x, unit, center, step := make([]float64, s.size), make([]float64, s.size), make([]float64, s.size),
		make([]float64, s.size)
	for v, h := range q.Metric {
		if h > 0 {
			unit[v], center[v] = 1/math.Sqrt(h), math.Sqrt(h)*(q.Goal[v]-q.Theta[v])
		}
	}
	setPoint := func(step []float64) { floats.Add(floats.MulTo(x, unit, step), q.Theta) }
	local := admm.Smooth{Gradient: func(gradient, step []float64) {
		setPoint(step)
		s.rows.Predict(s.f, x)
		s.rows.Differentiate(gradient, s.f)
		floats.Mul(gradient, unit)
		floats.Scale(-1, gradient)
	}}
	local.SetAccuracy(localAccuracy)
	if q.Smoothing > 0 {
		local.SetAccuracy(nonsmoothAccuracy)
	}
	err := local.Prox(ctx, step, center, 1)
	setPoint(step)
	return x, err
}

// add adds another shard's reply. Each shard's own Diagonal and X are not summed.
func (r *Reply) add(other Reply) {
	r.Value += other.Value
	r.Smoothed += other.Smoothed
	r.Dual += other.Dual
	r.Floor += other.Floor
	r.Terms, r.Curvature, r.Separates = r.Terms+other.Terms, r.Curvature+other.Curvature, r.Separates && other.Separates
	r.Blunting += other.Blunting
	floats.Add(r.Correlation, other.Correlation)
	floats.Add(r.Set, other.Set)
	floats.Add(r.Free, other.Free)
	floats.Add(r.Along, other.Along)
}

// Check reports whether a reply has the shape that its query asked for.
func (r Reply) Check(q Query) error {
	expected := [6]int{len(q.Theta), triangle(len(q.Set)), triangle(len(q.Free)), 0, 0, len(q.Metric)}
	if q.Diagonal {
		expected[3] = len(q.Theta)
	}
	if q.Lengths != nil {
		expected = [6]int{4: len(q.Lengths)}
	}
	if got := [6]int{len(r.Correlation), len(r.Set), len(r.Free), len(r.Diagonal), len(r.Along), len(r.X)}; got != expected {
		return fmt.Errorf("its reply has the sizes %v, not %v", got, expected)
	}
	return nil
}

func triangle(k int) int { return k * (k + 1) / 2 }
