// Package admm is the alternating direction method of multipliers and its family,
// for your own functions. It solves
//
//	minimize f(x) + g(z) + ½yᵀCy   subject to   Ax + Bz − c = Cy
//
// where y is the multiplier, and the compliance C is zero for a hard constraint.
//
// Each function is a [Block]: one from package prox, a [Quadratic], a
// [LeastSquares] or a [Smooth] term, a model from package qp, or your own. Put them in a [Problem], a
// [Consensus] or a [Sharing], and call [Solve]. The penalty ρ is found automatically.
package admm
