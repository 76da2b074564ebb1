package denoise

import "gonum.org/v1/gonum/mat"

// A smoother solves the Newton equations of trend filtering, for a diagonal compliance c:
//
//	x + Dᵀ(u + du) = y,   Dx = h + c·du
//
// A banded factorization of DDᵀ + c loses all its digits on a long piece, where the
// condition number is the length to the power 2·order + 2. This is dynamic programming
// instead. The state sᵢ = (xᵢ, Δxᵢ, Δ²xᵢ) moves by sᵢ₊₁ = Asᵢ + e·(Dx)ᵢ, where A adds to
// each entry the next and e is the last unit vector. The cost from i on is ½sᵀPs − bᵀs.
// A lower order uses the last order+1 entries of the same state.
//
// Every vector is as long as y. Past the end of Dx, c and h are zero.
type smoother struct {
	order  int
	seen   [3]float64 // x = seenᵀs
	stages []stage
	first  mat.Cholesky // of P at the first point
}

// A stage is Pe after one move, with d = 1/(1 + c·eᵀPe) and k = c·d.
type stage struct{ p0, p1, p2, d, k float64 }

func newSmoother(n, order int) *smoother {
	s := &smoother{order: order, stages: make([]stage, n)}
	s.seen[MaxOrder-order] = 1
	return s
}

// factor runs the Riccati recursion P ← Aᵀ(P − k·PeeᵀP)A + seen·seenᵀ, and reports whether P stayed definite.
func (s *smoother) factor(c []float64) bool {
	var p00, p01, p02, p11, p12, p22 float64
	for i := len(c) - 1; i >= 0; i-- {
		d := 1 / (1 + c[i]*p22)
		k := c[i] * d
		s.stages[i] = stage{p02, p12, p22, d, k}
		p00, p01, p11 = p00-k*(p02*p02), p01-k*(p02*p12), p11-k*(p12*p12)
		p02, p12, p22 = d*p02, d*p12, d*p22
		p22 = (p11 + s.seen[2]) + (2*p12 + p22)
		p12 = (p01 + p02) + (p11 + p12)
		p11 = (p00 + s.seen[1]) + (2*p01 + p11)
		p00, p01, p02 = p00+s.seen[0], p00+p01, p01+p02
	}
	p := mat.NewSymDense(3, []float64{p00, p01, p02, p01, p11, p12, p02, p12, p22})
	return s.first.Factorize(p.SliceSym(MaxOrder-s.order, 3))
}

// solve stores x and du.
func (s *smoother) solve(x, du, y, u, h []float64) {
	var b0, b1, b2 float64
	for i := len(y) - 1; i >= 0; i-- {
		t := &s.stages[i]
		du[i] = b2 - u[i] - t.p2*h[i]
		move := t.d*h[i] + t.k*(b2-u[i])
		b0, b1, b2 = b0-t.p0*move, b1-t.p1*move, t.d*b2+t.p2*(t.k*u[i]-t.d*h[i])
		b0, b1, b2 = b0+s.seen[0]*y[i], b0+(b1+s.seen[1]*y[i]), b1+(b2+s.seen[2]*y[i])
	}
	state := []float64{b0, b1, b2}
	used := mat.NewVecDense(s.order+1, state[MaxOrder-s.order:])
	_ = s.first.SolveVecTo(used, used) // it warns of a condition number that is only the entries' scale
	s0, s1, s2 := state[0], state[1], state[2]
	for i := range y {
		t := &s.stages[i]
		x[i] = s.seen[0]*s0 + s.seen[1]*s1 + s.seen[2]*s2
		s0, s1 = s0+s1, s1+s2
		residual := (du[i] - t.p2*s2) - (t.p0*s0 + t.p1*s1)
		du[i] = t.d * residual
		s2 += h[i] + t.k*residual
	}
}
