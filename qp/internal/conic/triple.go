package conic

import "github.com/admm/admm/internal/kernel"

// triple is a vector of a cone with three entries, and square a matrix by rows.
type (
	triple [3]float64
	square [3]triple
)

func (a triple) dot(b triple) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }

func (a triple) times(t float64) triple { return triple{t * a[0], t * a[1], t * a[2]} }

// plus returns a + t·b.
func (a triple) plus(t float64, b triple) triple {
	return triple{a[0] + t*b[0], a[1] + t*b[1], a[2] + t*b[2]}
}

func (a triple) cross(b triple) triple {
	return triple{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
}

func (m *square) apply(v triple) triple { return triple{m[0].dot(v), m[1].dot(v), m[2].dot(v)} }

func (m *square) applyTransposed(v triple) triple {
	return m[0].times(v[0]).plus(v[1], m[1]).plus(v[2], m[2])
}

// addOuter adds t·vvᵀ.
func (m *square) addOuter(t float64, v triple) {
	for i := range m {
		m[i] = m[i].plus(t*v[i], v)
	}
}

// updated is the symmetric matrix M + ggᵀ. The parts stay apart, since near a cone's boundary
// the second is so large that the sum would lose the first.
type updated struct {
	m square
	g triple
}

// solve returns (M + ggᵀ)⁻¹b by Cramer's rule, or false unless the determinant is positive.
func (f *updated) solve(b triple) (x triple, ok bool) {
	m := &f.m
	adjugate := square{m[1].cross(m[2]), m[2].cross(m[0]), m[0].cross(m[1])}
	determinant := m[0].dot(adjugate[0]) + f.g.dot(adjugate.apply(f.g))
	x = adjugate.apply(b).plus(1, m.apply(f.g.cross(b)).cross(f.g)).times(1 / determinant)
	return x, determinant > 0 && kernel.IsFinite(x[0]+x[1]+x[2])
}
