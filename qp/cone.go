package qp

import (
	"math"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/iterate"
)

// Cone makes the Size rows from First on conic: with s = Ax − RowLower over those rows, s
// lies in the cone of the given Kind. Alpha is a power cone's α, between 0 and 1.
type Cone = cone.Cone

// ConeKind names a cone.
type ConeKind = cone.Kind

// The cones. The order of their entries is that of the CBF format.
const (
	// SecondOrder is s₀ ≥ ‖(s₁, s₂, ...)‖.
	SecondOrder = cone.SecondOrder
	// Rotated is 2s₀s₁ ≥ ‖(s₂, s₃, ...)‖², with s₀, s₁ ≥ 0.
	Rotated = cone.Rotated
	// Exponential is the closure of s₀ ≥ s₁·exp(s₂/s₁), with s₁ > 0.
	Exponential = cone.Exponential
	// DualExponential is the closure of s₀ ≥ −s₂·exp(s₁/s₂ − 1), with s₂ < 0.
	DualExponential = cone.DualExponential
	// Power is s₀^α·s₁^(1−α) ≥ |s₂|, with s₀, s₁ ≥ 0.
	Power = cone.Power
	// DualPower is (s₀/α)^α·(s₁/(1−α))^(1−α) ≥ |s₂|, with s₀, s₁ ≥ 0.
	DualPower = cone.DualPower
	// Semidefinite is the positive semidefinite matrices. s is the lower triangle, row by
	// row, with the entries off the diagonal times √2.
	Semidefinite = cone.Semidefinite
)

// placeCones validates the cones, and returns them placed by constraint.
func (d names) placeCones(cones []Cone) (placed []Cone, err error) {
	end := 0
	for k, c := range cones {
		if err := c.Validate(); err != nil {
			return nil, iterate.Invalid("cone %d: %w", k, err)
		}
		if c.First < end || c.Size > d.m-c.First {
			return nil, iterate.Invalid("cone %d has %d rows from row %d on; cones must follow each other within the model's %d rows", k, c.Size, c.First, d.m)
		}
		end, c.First = c.First+c.Size, c.First+d.n
		placed = append(placed, c)
	}
	return placed, nil
}

// checkConicRows rejects what a conic row cannot have.
func (s *Solver) checkConicRows(u Update) error {
	for _, c := range s.problem.Cones {
		for i := c.First - s.names.n; i < c.First-s.names.n+c.Size; i++ {
			if u.RowUpper != nil && u.RowUpper[i] < Infinity || u.RowLower != nil && u.RowLower[i] >= Infinity ||
				u.RowCompliance != nil && u.RowCompliance[i] > 0 {
				return iterate.Invalid("%s lies in a cone, so it can have no upper bound, no compliance and no infinite constant", s.names.row(i))
			}
		}
	}
	return nil
}

// normalizeVertices makes both bounds of each conic row the cone's vertex.
func (s *Solver) normalizeVertices() {
	for _, c := range s.problem.Cones {
		for i := c.First; i < c.First+c.Size; i++ {
			if math.IsInf(s.lower[i], -1) {
				s.lower[i] = 0
			}
			s.upper[i] = s.lower[i]
		}
	}
}
