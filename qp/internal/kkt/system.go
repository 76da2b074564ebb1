// Package kkt solves the one linear system behind every method:
//
//	K = [ P + diag(d₁)    Aᵀ        ]
//	    [ A               −diag(d₂) ]
//
// with d = (d₁, d₂) positive. K is quasi-definite, so it needs no pivoting.
package kkt

import (
	"context"
	"slices"

	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/qp/internal/form"
)

// Off is the d of a row that takes no part: its multiplier comes out as zero.
const Off = 1e30

// System is K for one problem.
type System interface {
	// Factor prepares to solve with the diagonal d. It is free when d is as it was.
	Factor(ctx context.Context, d []float64) error
	// Solve sets x = K⁻¹b, as well as the factorization allows.
	Solve(x, b []float64)
	// Refine improves x until no |weightᵢ·residualᵢ| exceeds 1, for at most
	// maxSteps solves. It returns the largest of them, and the solves taken.
	Refine(x, b, weight []float64, maxSteps int) (worst float64, steps int)
	// Work estimates the costs of Factor and of Solve, in about nanoseconds.
	Work() (factor, solve float64)
}

// Reloadable is a [System] that holds a copy of its problem's matrices.
type Reloadable interface {
	System
	// Reload takes new values of the problem's matrices, whose patterns are as they were.
	Reload()
}

// Inexact is a [System] that solves by iteration, so the cost of a solve varies.
type Inexact interface {
	System
	// Overrun returns how much more the last solve cost than Work estimates.
	Overrun() float64
}

// A Factory creates systems and counts their factorizations. Do not copy one that is in use.
type Factory struct {
	// Threads limits the threads of each system.
	Threads int
	// FactorizationCount counts the calls of Factor that computed a factorization, over all the systems.
	FactorizationCount int
}

// direct is a [System] on a sparse LDLᵀ factorization.
type direct struct {
	factory   *Factory
	problem   *form.Problem
	factor    *ldl.Factor
	refiner   ldl.Refiner
	curvature []float64 // P's diagonal
	d         []float64 // as last factored
	diagonal  []float64 // K's diagonal
	factored  bool
}

// NewDirect orders and analyses K for a sparse LDLᵀ factorization.
func (f *Factory) NewDirect(ctx context.Context, p *form.Problem) (Reloadable, error) {
	curvature := make([]float64, p.N)
	factor, err := ldl.Analyze(ctx, ldl.Upper(p.P, p.At, nil, curvature), ldl.Options{Threads: f.Threads, Leading: p.N})
	if err != nil {
		return nil, err
	}
	s := &direct{factory: f, problem: p, factor: factor, curvature: curvature}
	form.Allocate(p.N+p.M, &s.d, &s.diagonal)
	return s, nil
}

// Reload implements [Reloadable].
func (s *direct) Reload() {
	s.factor.SetValues(ldl.Upper(s.problem.P, s.problem.At, nil, s.curvature).Value)
	s.factored = false
}

// Factor implements [System].
func (s *direct) Factor(ctx context.Context, d []float64) error {
	if s.factored && slices.Equal(d, s.d) {
		return nil
	}
	copy(s.d, d)
	for j, curvature := range s.curvature {
		s.diagonal[j] = max(curvature, 0) + d[j]
	}
	for i := len(s.curvature); i < len(d); i++ {
		s.diagonal[i] = -d[i]
	}
	s.factory.FactorizationCount++
	_, err := s.factor.Factor(ctx, s.diagonal)
	s.factored = err == nil
	return err
}

// Solve implements [System].
func (s *direct) Solve(x, b []float64) { s.factor.Solve(x, b) }

// Refine implements [System].
func (s *direct) Refine(x, b, weight []float64, maxSteps int) (worst float64, steps int) {
	return s.refiner.Refine(s.factor, x, b, s.diagonal, weight, maxSteps)
}

// Work implements [System].
func (s *direct) Work() (factor, solve float64) { return s.factor.Work() }
