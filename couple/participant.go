// Package couple finds the joint solution of separate solvers, from their
// responses on the fields that they have in common.
//
// A participant that minimizes something is a minimizer, and ADMM couples those. One
// that only computes outputs from inputs is an evaluator, and an accelerated fixed
// point couples those. Describe them as a [System], and call [Run].
package couple

import (
	"context"
	"encoding/json"
	"fmt"
)

// Participant is a solver, known by its answers. It is called from one goroutine at a
// time, must return when the context ends, and must not keep or change the request.
// The coupler is done with an answer before the next call.
//
// One that also has a method Log() string has that text added to its failures.
type Participant interface {
	// Call answers one request of the protocol.
	Call(ctx context.Context, request Request) (Answer, error)
}

// Fields holds arrays by name.
type Fields map[string][]float64

// Op is the kind of a request.
type Op string

// The requests.
const (
	// Describe asks for the [Description].
	Describe Op = "describe"
	// Prox asks for the Values v that minimize the participant's objective + ½Σρᵢ(vᵢ − targetᵢ)².
	Prox Op = "prox"
	// Evaluate asks for the outputs that follow from the inputs in Values.
	Evaluate Op = "evaluate"
	// Advance says to keep the last answer's state, and to move to the next time step.
	Advance Op = "advance"
)

// Request is a question to a participant. As JSON, with an id, it is a line of the protocol.
type Request struct {
	Op     Op     `json:"op"`
	Target Fields `json:"target,omitempty"`
	Rho    Fields `json:"rho,omitempty"`
	Values Fields `json:"values,omitempty"`
	// Project asks a model file to leave its objective out of a Prox.
	Project bool `json:"project,omitempty"`
}

// Answer is a participant's reply. Only the fields that the request asked for are read.
type Answer struct {
	Description
	Values Fields `json:"values,omitempty"`
	// Noise holds the standard errors of outputs that are random.
	Noise Fields `json:"noise,omitempty"`
	// Objective is a minimizer's own, without the penalty, or nil.
	Objective *float64 `json:"objective,omitempty"`
}

// Description gives the sizes of a participant's fields. A minimizer has Shares, and
// an evaluator has Inputs and Outputs.
type Description struct {
	Shares  map[string]int `json:"shares,omitempty"`
	Inputs  map[string]int `json:"inputs,omitempty"`
	Outputs map[string]int `json:"outputs,omitempty"`
	// Start holds first values, and Points where the values lie, for any of the fields.
	Start  Fields            `json:"start,omitempty"`
	Points map[string]Points `json:"points,omitempty"`
	// Model marks a model file. Its requests name only the variables that others share,
	// and it honours Project. Maximize says that its Objective is the negative of the file's.
	Model    bool `json:"model,omitempty"`
	Maximize bool `json:"maximize,omitempty"`
}

// Points holds the coordinates of each of a field's values.
type Points [][]float64

// UnmarshalJSON takes an array of points, or of plain numbers for points on a line.
func (p *Points) UnmarshalJSON(text []byte) error {
	var line []float64
	if json.Unmarshal(text, &line) != nil {
		return json.Unmarshal(text, (*[][]float64)(p))
	}
	*p = make(Points, len(line))
	for i := range line {
		(*p)[i] = line[i : i+1]
	}
	return nil
}

// ParticipantError says which participant failed.
type ParticipantError struct {
	Name string
	Err  error
	// Log is the end of what the participant has printed.
	Log string
}

// Error implements error.
func (e *ParticipantError) Error() string {
	if e.Log == "" {
		return fmt.Sprintf("participant %q: %v", e.Name, e.Err)
	}
	return fmt.Sprintf("participant %q: %v\nthe end of its log:\n%s", e.Name, e.Err, e.Log)
}

// Unwrap returns the cause.
func (e *ParticipantError) Unwrap() error { return e.Err }
