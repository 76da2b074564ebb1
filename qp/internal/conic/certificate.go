package conic

import (
	"context"

	"gonum.org/v1/gonum/floats"
)

const (
	// The multipliers are refined into a certificate once κ²/μ exceeds this ratio, and −bᵀy is at least κ/2.
	likelyInfeasible = 1
	// Each pass removes all of the residual but what P and the compliances take up.
	certificatePasses = 3
)

// kappaMuRatio returns κ²/μ. In the embedding κτ follows μ, so this grows as τ vanishes, and no division by τ changes it.
func (m *Method) kappaMuRatio() float64 { return m.at.kappa * m.at.kappa / m.mu }

// refineCertificate stores a candidate Farkas vector in m.farkas if the problem is likely infeasible.
//
// The iterate's own y has the residual Px + q, which falls only as the root of μ, and may
// never get small enough. The minimum-norm change that removes it, in K's metric, stays inside the cones.
func (m *Method) refineCertificate(ctx context.Context) {
	p, l := m.p, &m.linear
	m.farkas = m.farkas[:0]
	if m.kappaMuRatio() < likelyInfeasible || -m.boundTerm(&m.at) < m.at.kappa/2 {
		return
	}
	m.farkas = append(m.farkas, m.at.y...)
	for range certificatePasses {
		for i, c := range p.Compliance {
			if c > 0 {
				m.farkas[i] = 0
			}
		}
		p.A.MulTransposed(l.gradient, m.farkas[p.N:])
		floats.Add(l.gradient, m.farkas[:p.N])
		m.solveFor(ctx, &m.repair, 0, false)
		floats.Add(m.farkas, m.repair.y)
	}
}
