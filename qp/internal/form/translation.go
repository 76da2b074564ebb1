package form

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/extended"
)

// Translation moves the origin of x to an iterate, so that the problem is one for the correction. Its vectors are
// the iterate's residuals in extended precision. This is iterative refinement, as Gleixner, Steffy and Wolter
// apply it to linear programs.
type Translation struct {
	Problem *Problem
	origin  []float64
}

// NewTranslation returns p in the variables x − origin.
func NewTranslation(p *Problem, origin []float64) *Translation {
	moved := *p
	moved.Q, moved.Lower, moved.Upper = slices.Clone(p.Q), slices.Clone(p.Lower), slices.Clone(p.Upper)
	objective := extended.Float{High: p.Constant}
	for j, x := range origin {
		gradient := addColumnProduct(extended.Float{}, p.P, j, origin)
		objective = objective.AddScaled(x/2, gradient).AddProduct(x, p.Q[j])
		moved.Q[j] = gradient.AddProduct(1, p.Q[j]).Round()
		moved.Lower[j] -= x
		moved.Upper[j] -= x
	}
	moved.Constant = objective.Round()
	for i := p.N; i < p.N+p.M; i++ {
		activity := addColumnProduct(extended.Float{}, p.At, i-p.N, origin)
		for _, bound := range [...]*float64{&moved.Lower[i], &moved.Upper[i]} {
			if kernel.IsFinite(*bound) {
				*bound = extended.Float{High: *bound}.Subtract(activity).Round()
			}
		}
	}
	return &Translation{Problem: &moved, origin: slices.Clone(origin)}
}

// Expand stores in full the source's point for one of Problem.
func (t *Translation) Expand(full, small Point) {
	full.Set(small)
	floats.Add(full.X, t.origin)
}

// ExpandFarkas does the same for a Farkas vector.
func (t *Translation) ExpandFarkas(full, small []float64) { copy(full, small) }

// ExpandRay does the same for a ray.
func (t *Translation) ExpandRay(full, small []float64) { copy(full, small) }

// Restrict is the inverse of [Translation.Expand].
func (t *Translation) Restrict(small, full Point) {
	small.Set(full)
	floats.Sub(small.X, t.origin)
}
