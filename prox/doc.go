// Package prox has the proximal operators of common functions and sets, as blocks
// for package admm, and the rules that combine them. The proximal step of f is
//
//	x = argmin f(x) + (ρ/2)‖x − v‖²
//
// A set stands for the function that is zero on it and +Inf elsewhere, whose step
// is the projection. Its Value accepts points that violate it only by rounding error.
//
// A bad parameter makes a step return an error that is [admm.ErrInvalid], and
// makes Value return NaN. A step allocates nothing once it has its scratch space.
package prox
