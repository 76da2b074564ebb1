package prox

import (
	"cmp"
	"context"
	"math"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/iterate"
)

// SecondOrderCone is the set x₀ ≥ ‖(x₁, x₂, ...)‖₂.
type SecondOrderCone struct {
	// Size, unless zero, puts each consecutive piece of that length in a cone of its own.
	Size int
}

func (s SecondOrderCone) pieces(n int) pieces {
	return pieces{"SecondOrderCone", cone.Cone{Kind: cone.SecondOrder, Size: cmp.Or(s.Size, n)}}
}

// Prox implements [admm.Block].
func (s SecondOrderCone) Prox(ctx context.Context, x, v []float64, rho float64) error {
	return s.pieces(len(v)).prox(ctx, x, v, rho)
}

// Value implements [admm.Valuer].
func (s SecondOrderCone) Value(x []float64) float64 { return s.pieces(len(x)).value(x) }

// RotatedCone is the set 2x₀x₁ ≥ ‖(x₂, x₃, ...)‖₂², with x₀, x₁ ≥ 0.
type RotatedCone struct {
	// Size, unless zero, puts each consecutive piece of that length in a cone of its own.
	Size int
}

func (s RotatedCone) pieces(n int) pieces {
	return pieces{"RotatedCone", cone.Cone{Kind: cone.Rotated, Size: cmp.Or(s.Size, n)}}
}

// Prox implements [admm.Block].
func (s RotatedCone) Prox(ctx context.Context, x, v []float64, rho float64) error {
	return s.pieces(len(v)).prox(ctx, x, v, rho)
}

// Value implements [admm.Valuer].
func (s RotatedCone) Value(x []float64) float64 { return s.pieces(len(x)).value(x) }

// ExponentialCone is the closure of x₀ ≥ x₁·exp(x₂/x₁), with x₁ > 0, for each consecutive triple.
type ExponentialCone struct {
	// Dual asks instead for the closure of x₀ ≥ −x₂·exp(x₁/x₂ − 1), with x₂ < 0.
	Dual bool
}

func (s ExponentialCone) pieces() pieces {
	return triples("ExponentialCone", cone.Cone{Kind: cone.Exponential}, s.Dual)
}

// Prox implements [admm.Block].
func (s ExponentialCone) Prox(ctx context.Context, x, v []float64, rho float64) error {
	return s.pieces().prox(ctx, x, v, rho)
}

// Value implements [admm.Valuer].
func (s ExponentialCone) Value(x []float64) float64 { return s.pieces().value(x) }

// PowerCone is the set x₀^α·x₁^(1−α) ≥ |x₂|, with x₀, x₁ ≥ 0, for each consecutive triple.
type PowerCone struct {
	// Alpha lies between 0 and 1.
	Alpha float64
	// Dual asks instead for (x₀/α)^α·(x₁/(1−α))^(1−α) ≥ |x₂|.
	Dual bool
}

func (s PowerCone) pieces() pieces {
	return triples("PowerCone", cone.Cone{Kind: cone.Power, Alpha: s.Alpha}, s.Dual)
}

// Prox implements [admm.Block].
func (s PowerCone) Prox(ctx context.Context, x, v []float64, rho float64) error {
	return s.pieces().prox(ctx, x, v, rho)
}

// Value implements [admm.Valuer].
func (s PowerCone) Value(x []float64) float64 { return s.pieces().value(x) }

// SemidefiniteCone is the set of symmetric, positive semidefinite matrices X. As for
// [LogDet], the variable holds all n² entries of X, row by row.
type SemidefiniteCone struct{}

// pack borrows the lower triangle of (V + Vᵀ)/2, in the layout of [cone.Semidefinite].
func (SemidefiniteCone) pack(v []float64) (*scratch, pieces, error) {
	n := int(math.Sqrt(float64(len(v))))
	if n*n != len(v) {
		return nil, pieces{}, iterate.Invalid("prox.SemidefiniteCone: the variable has %d entries, which do not fill a square matrix", len(v))
	}
	packed := acquireScratch(n * (n + 1) / 2)
	for i := range n {
		row := packed.data[i*(i+1)/2:]
		for j := range i {
			row[j] = v[i*n+j]/math.Sqrt2 + v[j*n+i]/math.Sqrt2
		}
		row[i] = v[i*n+i]
	}
	return packed, pieces{"SemidefiniteCone", cone.Cone{Kind: cone.Semidefinite, Size: len(packed.data)}}, nil
}

// Prox implements [admm.Block]. It drops the negative eigenvalues of (V + Vᵀ)/2.
func (s SemidefiniteCone) Prox(ctx context.Context, x, v []float64, rho float64) error {
	packed, p, err := s.pack(v)
	if err != nil {
		return err
	}
	defer packed.release()
	if err := cmp.Or(penalty{scalar: rho}.check(p.name, x, v), p.check(len(packed.data))); err != nil {
		return err
	}
	if err := p.project(ctx, packed.data); err != nil {
		return err
	}
	n := p.shape.Order()
	for i := range n {
		row := packed.data[i*(i+1)/2:]
		for j := range i {
			x[i*n+j], x[j*n+i] = row[j]/math.Sqrt2, row[j]/math.Sqrt2
		}
		x[i*n+i] = row[i]
	}
	return nil
}

// Value implements [admm.Valuer].
func (s SemidefiniteCone) Value(x []float64) float64 {
	packed, p, err := s.pack(x)
	if err != nil {
		return math.NaN()
	}
	defer packed.release()
	return p.value(packed.data) + indicator(isSymmetric(p.shape.Order(), x))
}
