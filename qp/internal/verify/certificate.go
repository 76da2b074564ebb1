package verify

import (
	"context"
	"math"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/certificate"
	"github.com/admm/admm/qp/internal/form"
)

// An iterate that tends to a certificate still carries its bounded part. Dropping the entries below the first
// of these fractions of the largest that does not harm the defect leaves the constraints that really conflict.
var negligibleFractions = [...]float64{1e-4, 1e-6, 1e-8, 1e-10, 1e-12}

const (
	// Entries below this fraction of the largest are rounding error.
	noiseFraction = 1e-14
	// A candidate is refined from maxDefect down, if its defect is below that of the last one by the factor
	// defectRatio. Dropping entries may raise the defect by the same factor.
	maxDefect, defectRatio = 1e-5, 10
	// An iterate with errors below this is evidence against a certificate.
	maxRefutingError = 0.1
	// A candidate with a backward error below this is evidence against an iterate.
	maxNearError = 1e-5
	// With cones, corrections gain little, so each candidate below this defect may be the one that passes.
	negligibleDefect = 1e-10
)

// VerifyInfeasibility reports whether y, which it overwrites, leads to a Farkas vector. y is by constraint
// of the scaled problem.
func (v *Verifier) VerifyInfeasibility(ctx context.Context, y []float64) bool {
	return v.Goal != Descent && v.verifyCertificate(ctx, certificate.Farkas, y)
}

// VerifyRay reports whether d, which it overwrites, leads to a ray. d is by variable of the scaled problem.
func (v *Verifier) VerifyRay(ctx context.Context, d []float64) bool {
	return (v.Goal == Optimum || v.Goal == Descent) && v.verifyCertificate(ctx, certificate.Ray, d)
}

func (v *Verifier) verifyCertificate(ctx context.Context, kind certificate.Kind, candidate []float64) bool {
	p := v.mapping.scaling.Problem
	trial, first := v.mapping.small.X, 0
	if kind == certificate.Farkas {
		trial, first = v.mapping.small.Y, p.N
	}
	norm := kernel.MaxAbs(candidate[first:])
	dropSmallEntries(candidate, candidate, noiseFraction*norm)
	defect := certificate.EstimateDefect(p, kind, candidate)
	if defect <= maxDefect && p.Cones != nil {
		defect = max(defect, v.checker.MeasureConicDefect(ctx, p, kind, candidate))
	}
	if !(defect <= maxDefect) {
		return false
	}
	if defect*defectRatio > v.refinedDefect[kind] && (p.Cones == nil || defect > negligibleDefect) {
		return false
	}
	v.refinedDefect[kind] = defect
	for _, fraction := range negligibleFractions {
		dropSmallEntries(trial, candidate, fraction*norm)
		if certificate.EstimateDefect(p, kind, trial) <= defectRatio*max(defect, noiseFraction) {
			if v.refineAndAccept(ctx, kind, trial, fraction*norm) {
				return true
			}
			break
		}
	}
	copy(trial, candidate)
	return v.refineAndAccept(ctx, kind, trial, 0)
}

// refineAndAccept makes trial, which is part of the mapping's workspace, the solution if it leads to a certificate
// for the original data. It keeps one that comes near.
func (v *Verifier) refineAndAccept(ctx context.Context, kind certificate.Kind, trial []float64, cutoff float64) bool {
	backwardError, isValid := v.checker.Refine(ctx, v.mapping.scaling.Problem, kind, trial, cutoff)
	if !isValid && !(backwardError < min(maxNearError, v.nearError[kind])) {
		return false
	}
	if best, bestError := v.GetBest(); isValid && bestError < maxRefutingError &&
		v.checker.IsRefutedBy(best, backwardError) {
		return false
	}
	vector := v.mapping.expandCertificate(v.full, kind)
	backwardError, isValid = v.checker.Check(ctx, v.original, kind, vector)
	switch {
	case isValid:
		v.Solution, v.full = v.full, v.Solution
	case backwardError < min(maxNearError, v.nearError[kind]):
		v.nearError[kind] = backwardError
		if kind == certificate.Farkas {
			v.nearFarkas = append(v.nearFarkas[:0], vector...)
		}
	}
	return isValid
}

// GetNearErrors returns the smallest backward errors of a Farkas vector and of a ray that were rejected, or +Inf for
// those that never came near.
func (v *Verifier) GetNearErrors() (farkas, ray float64) {
	return v.nearError[certificate.Farkas], v.nearError[certificate.Ray]
}

// isContradicted reports whether the nearly valid Farkas vector rules out the point that was last measured.
func (v *Verifier) isContradicted(pt form.Point) bool {
	return len(v.nearFarkas) > 0 && v.original.IsContradictedBy(v.nearFarkas, v.residual, pt, v.Tolerance)
}

// RefineCertificate reports whether [certificate.Checker.Refine] succeeds on the original problem.
func (v *Verifier) RefineCertificate(ctx context.Context, kind certificate.Kind, vector []float64) bool {
	_, isValid := v.checker.Refine(ctx, v.original, kind, vector, 0)
	return isValid
}

// dropSmallEntries copies src to dst, with zero for the entries up to cutoff.
func dropSmallEntries(dst, src []float64, cutoff float64) {
	for i, value := range src {
		if math.Abs(value) <= cutoff {
			value = 0
		}
		dst[i] = value
	}
}
