// Package fit fits sparse and robust linear models. It minimizes
//
//	weighted mean loss + λ Σ factor·(α‖β‖₁ + (1 − α)/2·‖β‖²)
//
// over the coefficients β and an intercept that is not penalized, at one λ ([Fit]),
// along a path ([Path]), or with λ chosen by cross-validation ([CrossValidate]).
// [Sharded] does the same for rows that lie on several machines.
// Every fit carries its duality gap, which bounds its distance from the optimum.
package fit
