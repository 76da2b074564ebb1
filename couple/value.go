package couple

import (
	"context"
	"fmt"
	"math"

	"github.com/admm/admm"
)

// Minimizer makes a [Participant] of a proximal step.
type Minimizer struct {
	Shares map[string]int
	Start  Fields
	Points map[string]Points
	// Prox returns the v that minimizes its own objective + ½Σρᵢ(vᵢ − targetᵢ)², and
	// that own objective, or NaN if it is not known.
	Prox func(ctx context.Context, target, rho Fields) (v Fields, objective float64, err error)
	// Advance, where set, is called as each time step ends.
	Advance func(ctx context.Context) error
}

// Call implements [Participant].
func (m Minimizer) Call(ctx context.Context, r Request) (Answer, error) {
	if r.Op != Prox || m.Prox == nil {
		return handleCommonOp(ctx, r.Op, Description{Shares: m.Shares, Start: m.Start, Points: m.Points}, m.Advance)
	}
	values, objective, err := m.Prox(ctx, r.Target, r.Rho)
	if math.IsNaN(objective) {
		return Answer{Values: values}, err
	}
	return Answer{Values: values, Objective: &objective}, err
}

// FromBlock returns a minimizer whose one field is the block's variable.
func FromBlock(field string, size int, block admm.DiagonalBlock) Minimizer {
	x := make([]float64, max(size, 0))
	return Minimizer{Shares: map[string]int{field: size}, Prox: func(ctx context.Context, target, rho Fields) (Fields, float64, error) {
		err := block.ProxDiagonal(ctx, x, target[field], rho[field])
		if valuer, ok := block.(admm.Valuer); ok && err == nil {
			return Fields{field: x}, valuer.Value(x), nil
		}
		return Fields{field: x}, math.NaN(), err
	}}
}

// Evaluator makes a [Participant] of a function.
type Evaluator struct {
	Inputs, Outputs map[string]int
	Start           Fields
	Points          map[string]Points
	// Evaluate returns the outputs, and the standard errors of any that are random.
	Evaluate func(ctx context.Context, inputs Fields) (outputs, noise Fields, err error)
	// Advance, where set, is called as each time step ends.
	Advance func(ctx context.Context) error
}

// Call implements [Participant].
func (e Evaluator) Call(ctx context.Context, r Request) (Answer, error) {
	if r.Op != Evaluate || e.Evaluate == nil {
		return handleCommonOp(ctx, r.Op, Description{
			Inputs:  e.Inputs,
			Outputs: e.Outputs,
			Start:   e.Start,
			Points:  e.Points,
		}, e.Advance)
	}
	values, noise, err := e.Evaluate(ctx, r.Values)
	return Answer{Values: values, Noise: noise}, err
}

// handleCommonOp handles Describe and Advance, which are common to minimizers and evaluators.
func handleCommonOp(ctx context.Context, op Op, d Description, advance func(context.Context) error) (Answer, error) {
	switch {
	case op == Describe:
		return Answer{Description: d}, nil
	case op != Advance:
		return Answer{}, fmt.Errorf("it has no function for %q", op)
	case advance == nil:
		return Answer{}, nil
	}
	return Answer{}, advance(ctx)
}
