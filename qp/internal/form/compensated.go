package form

import (
	"github.com/admm/admm/qp/internal/extended"
	"github.com/admm/admm/sparse"
)

func addColumnProduct(sum extended.Float, m *sparse.Matrix, j int, x []float64) extended.Float {
	index, value := m.Column(j)
	for k, i := range index {
		sum = sum.AddProduct(value[k], x[i])
	}
	return sum
}

// DotCompensated is [Dot] with its sum in extended precision.
func DotCompensated(m *sparse.Matrix, j int, x []float64) float64 {
	return addColumnProduct(extended.Float{}, m, j, x).Round()
}

// multiplyCompensated is [Problem.multiply] with sums in extended precision.
func (p *Problem) multiplyCompensated(r *Residual, pt Point) {
	for i := range p.M {
		r.Activity[p.N+i] = DotCompensated(p.At, i, pt.X)
	}
	objective := extended.Float{High: p.Constant}
	for j, x := range pt.X {
		gradient := addColumnProduct(extended.Float{}, p.P, j, pt.X)
		r.Px[j] = gradient.Round()
		objective = objective.AddScaled(x/2, gradient).AddProduct(x, p.Q[j])
		gradient = addColumnProduct(gradient, p.A, j, pt.Y[p.N:])
		r.Stationarity[j] = gradient.AddProduct(1, p.Q[j]).AddProduct(1, pt.Y[j]).Round()
	}
	r.Objective = objective.Round()
}

// ComputeCurvature returns dᵀPd, summed in extended precision.
func (p *Problem) ComputeCurvature(d []float64) float64 {
	var sum extended.Float
	for j, v := range d {
		sum = sum.AddScaled(v, addColumnProduct(extended.Float{}, p.P, j, d))
	}
	return sum.Round()
}
