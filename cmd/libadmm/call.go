package main

// #include "internal.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"unsafe"

	"github.com/admm/admm"
)

var errInternal = errors.New("internal error")

var statuses = []struct {
	err  error
	code C.int
}{
	{nil, C.ADMM_OK},
	{admm.ErrInvalid, C.ADMM_INVALID},
	{admm.ErrInfeasible, C.ADMM_INFEASIBLE},
	{admm.ErrUnbounded, C.ADMM_UNBOUNDED},
	{admm.ErrIterationLimit, C.ADMM_ITERATION_LIMIT},
	{admm.ErrTimeLimit, C.ADMM_TIME_LIMIT},
	{admm.ErrNumerical, C.ADMM_NUMERICAL_ERROR},
	{admm.ErrDiverged, C.ADMM_NUMERICAL_ERROR},
	{admm.ErrInterrupted, C.ADMM_INTERRUPTED},
}

// serve runs the body of an export, under the caller's means of stopping it. It turns
// the error, or a panic, into a status and a message.
func serve(call *C.admm_call, body func(ctx context.Context) error) (status C.int) {
	setMessage(call, "")
	defer func() {
		if cause := recover(); cause != nil {
			status = reportError(call, fmt.Errorf("%w: %v%s", errInternal, cause, formatPanicStack()))
		}
	}()
	ctx := context.Background()
	if call != nil && (call.cancel != nil || call.catch_sigint != 0) {
		var w *cancelableCall
		ctx, w = registerCall(call)
		defer w.unregister()
	}
	return reportError(call, body(ctx))
}

// formatPanicStack returns only the frames from the panic on, since call.message is too short for the full stack.
func formatPanicStack() string {
	_, frames, _ := strings.Cut(string(debug.Stack()), "\npanic(")
	return "\npanic(" + frames
}

func reportError(call *C.admm_call, err error) C.int {
	if err != nil {
		setMessage(call, err.Error())
	}
	for _, status := range statuses {
		if errors.Is(err, status.err) {
			return status.code
		}
	}
	return C.ADMM_INTERNAL_ERROR
}

// setMessage copies text to call.message, truncated at a character boundary.
func setMessage(call *C.admm_call, text string) {
	if call == nil {
		return
	}
	message := unsafe.Slice((*byte)(unsafe.Pointer(&call.message[0])), len(call.message))
	text = strings.ToValidUTF8(text[:min(len(text), len(message)-1)], "")
	message[copy(message, text)] = 0
}
