package prox

import (
	"cmp"
	"context"
	"math"
)

// L1 is the function λ‖x‖₁, or in full the weighted elastic net
//
//	Σ wᵢ (λ|xᵢ| + ½·Ridge·xᵢ²)
//
// Its proximal step moves each entry λwᵢ/ρ toward zero, and entries nearer than
// that become exactly zero.
type L1 struct {
	Lambda, Ridge float64
	// Weights is nil for ones. A zero leaves its entry free, as an intercept needs.
	Weights []float64
}

func (f L1) check(n int) error {
	return cmp.Or(
		checkNotNegative("L1.Lambda", f.Lambda),
		checkNotNegative("L1.Ridge", f.Ridge),
		checkWeights("L1.Weights", f.Weights, n),
	)
}

// Prox implements [admm.Block].
func (f L1) Prox(_ context.Context, x, v []float64, rho float64) error {
	return f.step(x, v, penalty{scalar: rho})
}

// ProxDiagonal implements [admm.DiagonalBlock].
func (f L1) ProxDiagonal(_ context.Context, x, v, rho []float64) error {
	return f.step(x, v, penalty{diagonal: rho})
}

func (f L1) step(x, v []float64, rho penalty) error {
	if err := cmp.Or(rho.check("L1", x, v), f.check(len(v))); err != nil {
		return err
	}
	if rho.diagonal == nil && len(f.Weights) == 0 {
		threshold, shrink := f.Lambda/rho.scalar, rho.scalar/(rho.scalar+f.Ridge)
		for i, vi := range v {
			x[i] = shrink * softThreshold(vi, threshold)
		}
		return nil
	}
	for i, vi := range v {
		w, r := entry(f.Weights, i, 1), rho.at(i)
		x[i] = r / (r + w*f.Ridge) * softThreshold(vi, w*f.Lambda/r)
	}
	return nil
}

func softThreshold(v, threshold float64) float64 { return v - clamp(v, -threshold, threshold) }

// Value implements [admm.Valuer].
func (f L1) Value(x []float64) float64 {
	if f.check(len(x)) != nil {
		return math.NaN()
	}
	sum := 0.0
	for i, xi := range x {
		sum += entry(f.Weights, i, 1) * (f.Lambda*math.Abs(xi) + f.Ridge/2*xi*xi)
	}
	return sum
}

// Size implements [admm.Sizer].
func (f L1) Size() int { return len(f.Weights) }
