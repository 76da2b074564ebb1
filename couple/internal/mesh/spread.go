package mesh

import (
	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/sparse"
)

// Spread returns the matrix that distributes amounts at the points from among the points to.
// Each column sums to 1, and no entry is negative.
//
// An amount goes to the points that would interpolate its position. Where its own mesh is the coarser, that would
// skip most points, so it goes to those that interpolate from it.
func Spread(from, to [][]float64, method string) (*sparse.Matrix, error) {
	forward, err := Interpolate(from, to, method)
	if err != nil {
		return nil, err
	}
	back, err := Interpolate(to, from, method)
	if err != nil {
		return nil, err
	}
	back = back.Transpose()
	var entries sparse.Builder
	for j := range from {
		index, weights := forward.Column(j)
		if floats.Sum(weights) <= 1 {
			index, weights = back.Column(j)
		}
		sum := 0.0
		for _, w := range weights {
			sum += max(w, 0)
		}
		for k, w := range weights {
			if w > 0 {
				entries.Add(int(index[k]), j, w/sum)
			}
		}
	}
	return entries.Matrix(len(to), len(from))
}
