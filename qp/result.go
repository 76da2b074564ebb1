package qp

import (
	"time"

	"github.com/admm/admm"
)

// Result is the outcome of a solve.
//
//   - Optimal: Px + q + AᵀY + Z = 0. Y (rows) and Z (variables) are positive at
//     an upper bound and negative at a lower one.
//   - Infeasible: (Y, Z) is a Farkas vector, AᵀY + Z = 0, whose nonzero entries are
//     the rows and bounds that conflict. It is zero where Crossed names the cause.
//   - Unbounded: X is a ray along which the objective improves for ever.
//   - Any other status: the best iterate.
type Result struct {
	Status  admm.Status
	X, Y, Z []float64
	// Objective includes the soft terms. It is NaN for Infeasible and Unbounded.
	Objective float64
	// Primal, Dual and Gap are the relative errors on the original data. Optimal
	// means that none exceeds the tolerance.
	Primal, Dual, Gap float64

	// Violation is how far Ax − Cy lies above each row's upper bound, or if negative, below its lower
	// one. It is zero on conic rows, and empty for Infeasible and Unbounded. X itself always keeps its hard bounds.
	Violation []float64

	// CrossedRows and CrossedBounds list the rows and the variables whose lower
	// bound exceeds their upper one.
	CrossedRows, CrossedBounds []int
	// Notes are remarks on the data that did not stop the solve.
	Notes []string

	Method         Method  // the method that took the last step
	Stages         []Stage // the methods and recovery steps that ran, in order
	Iterations     int
	Factorizations int
	// SetupTime covers presolve, scaling and analysis, and SolveTime all the rest.
	SetupTime, SolveTime time.Duration
}
