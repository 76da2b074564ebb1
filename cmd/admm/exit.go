package main

import (
	"errors"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
)

// The exit statuses. With exitFailure and exitInvalid there is a message and no result.
const (
	exitSolved      = 0
	exitFailure     = 1
	exitInvalid     = 2
	exitInfeasible  = 3
	exitUnbounded   = 4
	exitUnfinished  = 5
	exitInterrupted = 130
)

// exitStatus returns the exit status for the error of a command.
func exitStatus(err error) int {
	_, participant := errors.AsType[*couple.ParticipantError](err)
	switch {
	case err == nil:
		return exitSolved
	case participant: // whatever its own cause
		return exitFailure
	case errors.Is(err, admm.ErrInvalid):
		return exitInvalid
	case errors.Is(err, admm.ErrInfeasible):
		return exitInfeasible
	case errors.Is(err, admm.ErrUnbounded):
		return exitUnbounded
	case errors.Is(err, admm.ErrIterationLimit), errors.Is(err, admm.ErrTimeLimit), errors.Is(err, admm.ErrNumerical),
		errors.Is(err, admm.ErrDiverged):
		return exitUnfinished
	case errors.Is(err, admm.ErrInterrupted):
		return exitInterrupted
	default:
		return exitFailure
	}
}
