package iterate

import (
	"errors"
	"fmt"
	"time"
)

// Status says how an iteration ended. Its values are the words that the command prints.
type Status string

// The statuses. Only Optimal and Converged come with a nil error.
const (
	Running        Status = ""
	Optimal        Status = "optimal"
	Converged      Status = "converged"
	Infeasible     Status = "infeasible"
	Unbounded      Status = "unbounded"
	Diverged       Status = "diverged"
	IterationLimit Status = "iteration_limit"
	TimeLimit      Status = "time_limit"
	NumericalError Status = "numerical_error"
	Interrupted    Status = "interrupted"
)

// The errors of the other statuses, and of invalid input.
var (
	ErrInfeasible     = errors.New("the constraints cannot all hold")
	ErrUnbounded      = errors.New("the objective improves without limit")
	ErrDiverged       = errors.New("the iterates grew without limit: the objective is unbounded, or a block is not the proximal step of a convex function")
	ErrIterationLimit = errors.New("the iteration limit was reached")
	ErrTimeLimit      = errors.New("the time limit was reached")
	ErrNumerical      = errors.New("rounding errors stopped progress")
	ErrInterrupted    = errors.New("the solve was interrupted")
	ErrInvalid        = errors.New("invalid input")
)

// Err returns the error that goes with the status, which is nil for a converged solve.
func (s Status) Err() error {
	switch s {
	case Infeasible:
		return ErrInfeasible
	case Unbounded:
		return ErrUnbounded
	case Diverged:
		return ErrDiverged
	case IterationLimit:
		return ErrIterationLimit
	case TimeLimit:
		return ErrTimeLimit
	case NumericalError:
		return ErrNumerical
	case Interrupted:
		return ErrInterrupted
	default:
		return nil
	}
}

// Invalid returns an error that is [ErrInvalid], with the cause.
func Invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

// CheckOptions rejects values, after defaults, of the options that every solver has.
func CheckOptions(tolerance float64, timeLimit time.Duration, maxIterations, threads int) error {
	switch {
	case !(tolerance > 0 && tolerance < 1):
		return Invalid("Tolerance is %g; it must lie between 0 and 1", tolerance)
	case timeLimit < 0 || maxIterations < 0 || threads < 0:
		return Invalid("TimeLimit, MaxIterations and Threads may not be negative")
	}
	return nil
}
