package admm

import "github.com/admm/admm/internal/iterate"

// Status says how a solve ended. Its values are the strings that the command prints.
type Status = iterate.Status

// The statuses. Only Optimal and Converged come with a nil error.
const (
	Optimal        = iterate.Optimal
	Converged      = iterate.Converged
	Infeasible     = iterate.Infeasible
	Unbounded      = iterate.Unbounded
	Diverged       = iterate.Diverged
	IterationLimit = iterate.IterationLimit
	TimeLimit      = iterate.TimeLimit
	NumericalError = iterate.NumericalError
	Interrupted    = iterate.Interrupted
)

// Use [errors.Is] to tell these apart. With every one but ErrInvalid, the result
// still carries the best iterate or the certificate.
var (
	ErrInfeasible     = iterate.ErrInfeasible
	ErrUnbounded      = iterate.ErrUnbounded
	ErrDiverged       = iterate.ErrDiverged
	ErrIterationLimit = iterate.ErrIterationLimit
	ErrTimeLimit      = iterate.ErrTimeLimit
	ErrNumerical      = iterate.ErrNumerical
	ErrInterrupted    = iterate.ErrInterrupted
	// ErrInvalid is the error for input that was rejected before any iteration.
	ErrInvalid = iterate.ErrInvalid
)

// Progress describes one iteration to the progress callback.
type Progress = iterate.Progress
