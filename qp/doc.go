// Package qp solves convex quadratic and linear programs, with hard or soft rows
// and bounds.
//
// Describe the problem as a [Model], from matrices or with a [Builder], and call
// [Solve]. For a sequence of similar problems, set up one [Solver] and update it.
//
// Every status is checked on the original data before it is returned: an optimum
// against the tolerance, row by row and variable by variable, and infeasibility and
// unboundedness against a certificate that the [Result] carries.
package qp
