package fit

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/admm/admm/internal/iterate"
)

// Folds divides the rows for cross-validation.
type Folds struct {
	// Of numbers each row's fold, from 0.
	Of []int
	// Ordered trains for each fold on the folds before it only, and so holds out all but the first.
	Ordered bool
}

func shuffled(n int, seed uint64) []int { return rand.New(rand.NewPCG(seed, 0)).Perm(n) }

// RandomFolds partitions n rows into k folds.
func RandomFolds(n, k int, seed uint64) Folds {
	return StratifiedFolds(make([]float64, max(n, 0)), k, seed)
}

// StratifiedFolds partitions the rows into k folds, each with the same proportion of every class.
func StratifiedFolds(classes []float64, k int, seed uint64) Folds {
	rows, folds := shuffled(len(classes), seed), Folds{Of: make([]int, len(classes))}
	byClass := func(a, b int) int { return cmp.Compare(classes[a], classes[b]) }
	if !slices.IsSortedFunc(rows, byClass) {
		slices.SortStableFunc(rows, byClass)
	}
	for turn, i := range rows {
		folds.Of[i] = turn % max(k, 1)
	}
	return folds
}

// GroupFolds assigns whole groups to at most k folds of about equal size, so that
// no group is on both sides of a split.
func GroupFolds[G comparable](groups []G, k int, seed uint64) Folds {
	groupIndex := map[G]int{}
	var sizes []int
	for _, g := range groups {
		if _, seen := groupIndex[g]; !seen {
			groupIndex[g], sizes = len(sizes), append(sizes, 0)
		}
		sizes[groupIndex[g]]++
	}
	order := shuffled(len(sizes), seed)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	foldOf, filled := make([]int, len(sizes)), make([]int, max(1, min(k, len(sizes))))
	for _, g := range order {
		foldOf[g] = slices.Index(filled, slices.Min(filled))
		filled[foldOf[g]] += sizes[g]
	}
	folds := Folds{Of: make([]int, len(groups))}
	for i, g := range groups {
		folds.Of[i] = foldOf[groupIndex[g]]
	}
	return folds
}

// TimeFolds cuts n rows, which are in time order, into k + 1 stretches. Each of the
// last k is predicted from those before it.
func TimeFolds(n, k int) Folds { return TimeFoldsBetween(0, n, n, k) }

// TimeFoldsBetween returns a shard's part of TimeFolds(n, k): the rows from first up to, but without, end.
func TimeFoldsBetween(first, end, n, k int) Folds {
	folds := Folds{Of: make([]int, max(min(end, n)-first, 0)), Ordered: true}
	for i := range folds.Of {
		folds.Of[i] = (first + i) * (min(max(k, 0), n-1) + 1) / max(n, 1)
	}
	return folds
}

// trains reports whether the rows of one fold train the fit that is validated on heldOut.
func (f Folds) trains(fold, heldOut int) bool { return fold < heldOut || fold > heldOut && !f.Ordered }

// training returns the weights with which the rows train the fit that is validated on fold heldOut.
func (f Folds) training(weights []float64, heldOut int) []float64 {
	weights = slices.Clone(weights)
	for i, fold := range f.Of {
		if !f.trains(fold, heldOut) {
			weights[i] = 0
		}
	}
	return weights
}

// totals validates the folds, and returns each one's weight.
func (f Folds) totals(weights []float64) ([]float64, error) {
	if len(f.Of) != len(weights) {
		return nil, iterate.Invalid("the folds are for %d rows, but the data has %d", len(f.Of), len(weights))
	}
	if slices.Min(f.Of) < 0 || slices.Max(f.Of) >= len(weights)+MaxClasses {
		return nil, iterate.Invalid("folds are numbered from 0, up to the number of rows")
	}
	totals := make([]float64, slices.Max(f.Of)+1)
	for i, fold := range f.Of {
		totals[fold] += weights[i]
	}
	return totals, nil
}

// heldOut returns the folds that can be held out, given each one's weight.
func (f Folds) heldOut(totals []float64) (held []int, err error) {
	for fold, total := range totals {
		if total > 0 {
			held = append(held, fold)
		}
	}
	if len(held) < 2 {
		return nil, iterate.Invalid("cross-validation needs at least two folds with rows in them")
	}
	if f.Ordered {
		held = held[1:]
	}
	return held, nil
}
