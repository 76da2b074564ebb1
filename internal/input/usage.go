package input

import (
	"fmt"

	"github.com/admm/admm"
)

// A UsageError is a flag that does not suit the input.
type UsageError string

// Usagef returns a [UsageError] with a formatted message.
func Usagef(format string, args ...any) error { return UsageError(fmt.Sprintf(format, args...)) }

func (e UsageError) Error() string { return string(e) }
func (e UsageError) Unwrap() error { return admm.ErrInvalid }
