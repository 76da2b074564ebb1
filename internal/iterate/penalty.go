package iterate

import (
	"context"
	"math"
)

// PenaltyUpdater is a method's penalty, seen as groups that each have one multiplier: one
// group for a scalar or a matrix, one for each field or row for a diagonal.
type PenaltyUpdater interface {
	Groups() int
	// ComputeRatios stores, for each group, the ratio of the penalty that would
	// balance the last step to the present one.
	ComputeRatios(ratio []float64)
	// Rescale multiplies each group's penalty by its factor, and rewrites state so
	// that it stands for the last step's iterate and multipliers under the new penalty.
	Rescale(ctx context.Context, factor, state []float64) error
}

// PenaltyRule moves each group's penalty part of the way toward residual balance.
// The update interval grows with every change, so that the map stops changing.
type PenaltyRule struct {
	Updater PenaltyUpdater
	// UpdateInterval is the initial interval between updates, in steps. A change that costs a
	// factorization should not be considered before the steps have cost as much.
	UpdateInterval int
	// First, where larger, delays the first update.
	First int
	// Power is the exponent of an update: the penalty is multiplied by ratio^Power.
	Power float64
	// Trusted disables the imbalance threshold: every ratio from Updater other than 1 is applied.
	Trusted bool
}

const (
	// Below this root-mean-square ratio, a change gains less than the lost history costs.
	worthwhileImbalance = 3
	// One step's evidence does not justify a larger ratio.
	largestImbalance = 1e8
	// Each change lengthens the update interval by this fraction of itself.
	intervalGrowth = 0.15
)

func (d *Driver) adaptPenalty(ctx context.Context, state []float64, rule PenaltyRule) (changed bool, err error) {
	h := &d.history
	if rule.Updater == nil || h.Steps < h.NextReview {
		return false, nil
	}
	h.NextReview = h.Steps + h.ReviewEvery
	d.factor = resized(d.factor, rule.Updater.Groups())
	rule.Updater.ComputeRatios(d.factor)
	squares := 0.0
	for g, ratio := range d.factor {
		if math.IsNaN(ratio) {
			ratio = 1
		}
		d.factor[g] = math.Log(min(max(ratio, 1/largestImbalance), largestImbalance))
		squares += d.factor[g] * d.factor[g]
	}
	if squares == 0 || !rule.Trusted && math.Sqrt(squares/float64(len(d.factor))) <= math.Log(worthwhileImbalance) {
		return false, nil
	}
	for g, distance := range d.factor {
		d.factor[g] = math.Exp(rule.Power * distance)
	}
	h.ReviewEvery += int(math.Ceil(intervalGrowth * float64(h.ReviewEvery)))
	h.Anderson.forget() // the past steps say nothing of a map that has changed
	return true, rule.Updater.Rescale(ctx, d.factor, state)
}
