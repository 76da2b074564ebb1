package qp_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
)

// This file knows the cones from their definitions alone, and never projects.

var everyCone = []qp.Cone{
	{Kind: qp.SecondOrder, Size: 5}, {Kind: qp.Rotated, Size: 4},
	{Kind: qp.Exponential, Size: 3}, {Kind: qp.DualExponential, Size: 3},
	{Kind: qp.Power, Size: 3, Alpha: 0.3}, {Kind: qp.DualPower, Size: 3, Alpha: 0.8},
	{Kind: qp.Semidefinite, Size: 10},
}

// eachPacked visits a semidefinite cone's entries, with the factor of each.
func eachPacked(c qp.Cone, visit func(k, i, j int, factor float64)) {
	for i, k := 0, 0; k < c.Size; i++ {
		for j := 0; j < i; j, k = j+1, k+1 {
			visit(k, i, j, math.Sqrt2)
		}
		visit(k, i, i, 1)
		k++
	}
}

// center returns a point at least 1 inside both the cone and its dual.
func center(c qp.Cone) []float64 {
	e := make([]float64, c.Size)
	switch c.Kind {
	case qp.Semidefinite:
		eachPacked(c, func(k, i, j int, _ float64) { e[k] = float64(max(1-(i-j), 0)) })
	case qp.Exponential, qp.DualExponential:
		e = v{2.6, 1.6, -1.6}
	case qp.SecondOrder:
		e[0] = 2
	default:
		e[0], e[1] = 2, 2
	}
	return e
}

// holds reports whether s is in the cone once it moves toward the center by slack.
func holds(c qp.Cone, s []float64, slack float64) bool {
	s = floats.AddScaledTo(make([]float64, c.Size), s, slack, center(c))
	switch a := c.Alpha; c.Kind {
	case qp.SecondOrder:
		return s[0] >= floats.Norm(s[1:], 2)
	case qp.Rotated:
		return s[0] >= 0 && 2*s[0]*s[1] >= floats.Dot(s[2:], s[2:])
	case qp.Exponential:
		return s[1] > 0 && s[0] >= s[1]*math.Exp(s[2]/s[1])
	case qp.DualExponential:
		return s[2] < 0 && s[0] >= -s[2]*math.Exp(s[1]/s[2]-1)
	case qp.Power:
		return math.Pow(s[0], a)*math.Pow(s[1], 1-a) >= math.Abs(s[2])
	case qp.DualPower:
		return math.Pow(s[0]/a, a)*math.Pow(s[1]/(1-a), 1-a) >= math.Abs(s[2])
	}
	m := mat.NewSymDense(c.Order(), nil)
	eachPacked(c, func(k, i, j int, factor float64) { m.SetSym(i, j, s[k]/factor) })
	return new(mat.Cholesky).Factorize(m)
}

// touching returns orthogonal points on the boundaries of the cone and of its dual.
func touching(rng *rand.Rand, c qp.Cone) (s, d []float64) {
	p, q, r := math.Exp(rng.NormFloat64()/2), math.Exp(rng.NormFloat64()/2), rng.NormFloat64()
	u := normals(rng, c.Size, 1)
	minus := floats.ScaleTo(make([]float64, c.Size), -1, u)
	switch a := c.Alpha; c.Kind {
	case qp.SecondOrder:
		u[0] = floats.Norm(u[1:], 2)
		minus[0] = u[0]
		return u, minus
	case qp.Rotated:
		u[0], u[1] = p, floats.Dot(u[2:], u[2:])/(2*p)
		minus[0], minus[1] = u[1], u[0]
		return u, minus
	case qp.Exponential:
		return v{p * math.Exp(r), p, p * r}, v{q * math.Exp(-r), q * (r - 1), -q}
	case qp.Power:
		mean, sign := math.Pow(p, a)*math.Pow(q, 1-a), math.Copysign(1, r)
		return v{p, q, sign * mean}, v{a * mean / p, (1 - a) * mean / q, -sign}
	case qp.DualExponential, qp.DualPower:
		d, s = touching(rng, c.Dual())
		return s, d
	}
	var eigen mat.EigenSym
	var basis mat.Dense
	n := c.Order()
	eigen.Factorize(mat.NewSymDense(n, normals(rng, n*n, 1)), true)
	eigen.VectorsTo(&basis)
	s, d = make([]float64, c.Size), make([]float64, c.Size)
	for l := range n {
		eachPacked(c, func(k, i, j int, factor float64) {
			[][]float64{s, d}[l%2][k] += factor * (p + float64(l)) * basis.At(i, l) * basis.At(j, l)
		})
	}
	return s, d
}

// A conicCase is a model with every vector filled, and a solution or a certificate.
type conicCase struct {
	*qp.Model
	x, y      []float64
	objective float64
}

// plantedCones returns a model with the cones, three other rows and some bounds, around a
// chosen solution. Of repeated cones, some are slack and some are at their vertex.
func plantedCones(rng *rand.Rand, cones []qp.Cone, rank int) conicCase {
	const n = 12
	inf, x := math.Inf(1), normals(rng, n, 1)
	m := &qp.Model{Lower: filled(nil, n, -inf), Upper: filled(nil, n, inf), BoundCompliance: make([]float64, n)}
	// An equation, and a soft row that gives way by 0.5·2, stand before the cones.
	y, below := v{rng.NormFloat64(), 2}, v{0, inf}
	for k, c := range cones {
		s, d := touching(rng, c)
		switch k % 5 {
		case 2:
			s, d = center(c), make([]float64, c.Size)
		case 4:
			s, d = make([]float64, c.Size), center(c)
		}
		floats.Scale(-1, d)
		c.First = len(y)
		m.Cones, y, below = append(m.Cones, c), append(y, d...), append(below, s...)
	}
	y, below = append(y, 0), append(below, 1)
	m.A = dense(n, normals(rng, len(y)*n, 0.6)...)
	activity := times(m.A, x)
	m.RowLower, m.RowUpper = floats.SubTo(below, activity, below), filled(nil, len(y), inf)
	m.RowCompliance = make([]float64, len(y))
	m.RowUpper[0], m.RowUpper[1], m.RowCompliance[1] = activity[0], activity[1]-1, 0.5
	// A bound that pushes, a soft one that gives way by 0.25·4, and a slack one.
	m.Lower[0], m.Upper[1], m.BoundCompliance[1], m.Upper[2] = x[0], x[1]-1, 0.25, x[2]+1
	m.P = gram(rng, n, rank)
	curve := times(m.P, x)
	m.Q = times(m.A.T(), y)
	m.Q[0], m.Q[1] = m.Q[0]-1, m.Q[1]+4
	floats.Add(m.Q, curve)
	floats.Scale(-1, m.Q)
	return conicCase{m, x, y, floats.Dot(x, curve)/2 + floats.Dot(m.Q, x) + 0.5*2*2/2 + 0.25*4*4/2}
}

// verifyCones checks a result's status, and its optimality conditions or certificate at the tolerance.
func verifyCones(t *testing.T, m *qp.Model, r *qp.Result, expected admm.Status, tolerance float64) {
	t.Helper()
	if r == nil || r.Status != expected {
		t.Fatalf("expected %s, got %+v", expected, r)
	}
	activity := times(m.A, r.X)
	linear := *m // each conic row becomes an equation at its own activity, or a free row for a ray
	linear.RowLower, linear.RowUpper = slices.Clone(m.RowLower),
		slices.Clone(filled(m.RowUpper, len(activity), math.Inf(1)))
	for _, c := range m.Cones {
		s, d := slices.Clone(c.Of(activity)), floats.ScaleTo(make([]float64, c.Size), -1, c.Of(r.Y))
		primal, dual := true, true
		switch expected {
		case admm.Optimal:
			floats.Sub(s, c.Of(m.RowLower))
			primal = holds(c, s, tolerance*(1+floats.Norm(s, 2))) &&
				math.Abs(floats.Dot(s, d)) <= tolerance*(1+math.Abs(r.Objective))
			dual = holds(c.Dual(), d, tolerance*(1+floats.Norm(d, 2)))
			copy(c.Of(linear.RowLower), c.Of(activity))
			copy(c.Of(linear.RowUpper), c.Of(activity))
		case admm.Infeasible:
			dual = holds(c.Dual(), d, 1e-12*floats.Norm(r.Y, 2))
			copy(c.Of(linear.RowUpper), c.Of(m.RowLower))
		default:
			primal = holds(c, s, tolerance*math.Abs(floats.Dot(m.Q, r.X)))
			copy(c.Of(linear.RowLower), filled(nil, c.Size, math.Inf(-1)))
		}
		if !primal || !dual {
			t.Errorf("%s: %v has s = %v (%t) and −y = %v (%t)", expected, c, s, primal, d, dual)
		}
	}
	verify(t, &linear, r, expected.Err(), expected)
}

func solvedCones(t *testing.T, m *qp.Model, method qp.Method, expected admm.Status) *qp.Result {
	t.Helper()
	r, _ := qp.Solve(t.Context(), m, qp.Options{Method: method, MaxIterations: 50_000})
	verifyCones(t, m, r, expected, 1e-6)
	return r
}
