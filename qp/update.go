package qp

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/sparse"
)

// Update holds new data for a [Solver], with the meanings of [Model]. A nil field
// stays as it was.
type Update struct {
	// P and A keep the analysis as long as their nonzero entries lie where the
	// solver's matrices have stored entries, zero or not. Otherwise the next solve
	// analyses the union of the patterns.
	P, A mat.Matrix

	Q                              []float64
	RowLower, RowUpper             []float64
	Lower, Upper                   []float64
	RowCompliance, BoundCompliance []float64
}

// Update copies new data into the solver. After an error the solver is as it was.
// The context matters only for a new P, whose convexity is tested.
func (s *Solver) Update(ctx context.Context, u Update) (err error) {
	if err := s.checkVectors(u); err != nil {
		return err
	}
	if err := s.checkConicRows(u); err != nil {
		return err
	}
	var hessian, rows *sparse.Matrix
	if !sparse.IsNil(u.A) {
		rows, err = s.names.matrix("A", u.A, s.names.m)
		if err != nil {
			return err
		}
	}
	if !sparse.IsNil(u.P) {
		hessian, err = s.names.hessian(u.P, s.sense)
		if err != nil {
			return err
		}
		if err := s.checkConvex(ctx, hessian); err != nil {
			return err
		}
	}
	p := s.problem
	if hessian != nil {
		s.replace(p.P, hessian)
	}
	if rows != nil {
		s.replace(p.A, rows)
		p.A.TransposeTo(p.At)
	}
	s.storeVectors(u)
	return nil
}

func (s *Solver) checkVectors(u Update) error {
	return s.names.check(
		vector{"Q", u.Q, false, finite},
		vector{"RowLower", u.RowLower, true, notNaN}, vector{"RowUpper", u.RowUpper, true, notNaN},
		vector{"Lower", u.Lower, false, notNaN}, vector{"Upper", u.Upper, false, notNaN},
		vector{"RowCompliance", u.RowCompliance, true, notNegative},
		vector{"BoundCompliance", u.BoundCompliance, false, notNegative},
	)
}

func (s *Solver) storeVectors(u Update) {
	p := s.problem
	for j, q := range u.Q {
		p.Q[j] = s.sense * q
	}
	storeBounds(s.lower, u.Lower)
	storeBounds(s.upper, u.Upper)
	storeBounds(s.lower[p.N:], u.RowLower)
	storeBounds(s.upper[p.N:], u.RowUpper)
	s.normalizeVertices()
	copy(p.Compliance, u.BoundCompliance)
	copy(p.Compliance[p.N:], u.RowCompliance)
}

// replace gives the solver's matrix the values of m, widening its pattern if it must.
func (s *Solver) replace(own, m *sparse.Matrix) {
	s.newValues = true
	if own.Assign(m) {
		s.engine = nil
	}
}

// checkConvex rejects a Hessian that is not positive semidefinite, or sets the warning that it is so only up to
// rounding. In place, it zeroes the columns that are roundoff, and raises the diagonal of a coarsely rounded Hessian.
func (s *Solver) checkConvex(ctx context.Context, hessian *sparse.Matrix) error {
	const warning = "the quadratic objective is convex only up to rounding: " +
		"P has an eigenvalue of the wrong sign, within the rounding error of its entries"
	hasRoundoffColumns := ldl.ZeroRoundoffColumns(hessian)
	curvature, err := ldl.Classify(ctx, hessian, s.options.Threads)
	if err != nil {
		return wrapSetupError(ctx, err)
	}
	if hasRoundoffColumns && curvature == ldl.Convex {
		curvature = ldl.NearlyConvex
	}
	switch curvature {
	case ldl.NotConvex:
		return s.notConvex(hessian)
	case ldl.Convex:
		s.warnings = nil
	case ldl.NearlyConvex:
		s.warnings = []string{warning}
	case ldl.CoarselyRounded:
		original := slices.Clone(hessian.Value)
		if err := ldl.Convexify(ctx, hessian, s.options.Threads); err != nil {
			return wrapSetupError(ctx, err)
		}
		s.warnings = []string{fmt.Sprintf("%s; the result is for P with its diagonal shifted by up to %.2g, "+
			"which more decimals would avoid", warning, floats.Distance(original, hessian.Value, math.Inf(1)))}
	}
	return nil
}

func (s *Solver) notConvex(hessian *sparse.Matrix) error {
	cause := "the objective is not convex: its quadratic part curves down"
	if s.sense < 0 {
		cause = "the problem is not convex: the quadratic part of a maximized objective curves up"
	}
	j := ldl.FindInvalidDiagonal(hessian)
	if j < 0 {
		return iterate.Invalid("%s along a combination of variables", cause)
	}
	if diagonal := hessian.At(j, j); diagonal < 0 {
		return iterate.Invalid("%s along %s, whose diagonal entry in P is %g",
			cause, s.names.variable(j), s.sense*diagonal)
	}
	return iterate.Invalid("%s along a combination of variables: "+
		"%s has an off-diagonal entry in P, but a diagonal entry of 0", cause, s.names.variable(j))
}

// SetStart makes the next solve begin at start, instead of the last solution.
// The zero Start makes it begin cold.
func (s *Solver) SetStart(start Start) error {
	err := s.names.check(vector{"Start.X", start.X, false, finite}, vector{"Start.Y", start.Y, true, finite},
		vector{"Start.Z", start.Z, false, finite})
	if err != nil {
		return err
	}
	s.start.Clear()
	copy(s.start.X, start.X)
	copy(s.start.Y, start.Z)
	copy(s.start.Y[s.problem.N:], start.Y)
	s.rotation.Rotate(s.start.Y[s.problem.N:])
	s.warm = start.X != nil || start.Y != nil || start.Z != nil
	return nil
}

// normalizeBounds copies the bounds to the problem, and lists in r those that cross. Bounds that cross by rounding
// alone are made equal instead.
func (s *Solver) normalizeBounds(r *Result) (crossed bool) {
	p := s.problem
	for i, lower := range s.lower {
		upper := s.upper[i]
		p.Lower[i], p.Upper[i] = lower, upper
		switch {
		case lower < upper || lower == upper && kernel.IsFinite(lower):
		case kernel.IsFinite(lower) && lower-upper <= sameNumber*math.Abs(lower):
			p.Lower[i] = upper
		case i < p.N:
			r.CrossedBounds = append(r.CrossedBounds, i)
		default:
			r.CrossedRows = append(r.CrossedRows, i-p.N)
		}
	}
	return len(r.CrossedBounds)+len(r.CrossedRows) > 0
}
