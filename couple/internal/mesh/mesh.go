// Package mesh interpolates between sets of points.
package mesh

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm/sparse"
)

const dimensions = 3

// point has zeros for the coordinates that a mesh lacks.
type point struct{ x, y, z float64 }

func (p point) plus(s float64, q point) point { return point{p.x + s*q.x, p.y + s*q.y, p.z + s*q.z} }
func (p point) times(s float64) point         { return point{s * p.x, s * p.y, s * p.z} }
func (p point) dot(q point) float64           { return p.x*q.x + p.y*q.y + p.z*q.z }
func (p point) length() float64               { return math.Sqrt(p.dot(p)) }

func (p point) coordinate(axis int) float64 { return [dimensions]float64{p.x, p.y, p.z}[axis] }

// site is a point that has a value, and weight is a site's coefficient in one interpolated value.
type (
	site struct {
		point
		index int32
	}
	weight struct {
		site
		coefficient float64
	}
)

// Interpolate returns the matrix that takes values at the points from to values at the
// points to. Each row sums to 1. The method is "nearest", "linear" or "radial", and "" is "linear".
// Of points in from that coincide, only the first is used.
func Interpolate(from, to [][]float64, method string) (*sparse.Matrix, error) {
	if len(from) == 0 || len(to) == 0 {
		return nil, errors.New("a mesh has no points")
	}
	scale, err := computeScale(from, to)
	if err != nil {
		return nil, err
	}
	var computeWeights func(point) []weight
	switch t := newTree(distinct(from, scale)); method {
	case "nearest":
		computeWeights = t.closest
	case "linear", "":
		computeWeights = (&linear{tree: t}).computeWeights
	case "radial":
		computeWeights = (&radial{tree: t, size: stencilSizes[len(from[0])-1]}).computeWeights
	default:
		return nil, fmt.Errorf("there is no mapping %q; use nearest, linear or radial", method)
	}
	rows := sparse.Zero(len(from), len(to))
	for i, coordinates := range to {
		weights := computeWeights(newPoint(coordinates, scale))
		if len(rows.Index) > sparse.MaxSize-len(weights) {
			return nil, fmt.Errorf("the mapping has more than %d entries", sparse.MaxSize)
		}
		slices.SortFunc(weights, func(a, b weight) int { return int(a.index - b.index) })
		for _, w := range weights {
			if w.coefficient != 0 {
				rows.Index, rows.Value = append(rows.Index, w.index), append(rows.Value, w.coefficient)
			}
		}
		rows.Start[i+1] = int32(len(rows.Index))
	}
	return rows.Transpose(), nil
}

// computeScale checks the points, and returns a power of two near their largest coordinate.
// At that scale, squared distances neither overflow nor underflow.
func computeScale(from, to [][]float64) (float64, error) {
	count, largest := len(from[0]), 0.0
	if count < 1 || count > dimensions {
		return 0, fmt.Errorf("the points have %d coordinates; they need 1 to %d", count, dimensions)
	}
	for meshIndex, points := range [][][]float64{from, to} {
		for i, p := range points {
			if len(p) != count {
				return 0, fmt.Errorf("point %d of the mesh of size %d has %d coordinates, but %s have %d",
					i, len(points), len(p), []string{"those before it", "the other mesh's points"}[meshIndex], count)
			}
			for _, x := range p {
				largest = max(largest, math.Abs(x))
				if !(largest <= math.MaxFloat64) {
					return 0, fmt.Errorf("point %d of the mesh of size %d has the coordinate %g", i, len(points), x)
				}
			}
		}
	}
	_, exponent := math.Frexp(largest)
	return math.Ldexp(1, exponent-1), nil
}

func newPoint(coordinates []float64, scale float64) point {
	var c [dimensions]float64
	copy(c[:], coordinates)
	return point{c[0] / scale, c[1] / scale, c[2] / scale}
}

func distinct(points [][]float64, scale float64) []site {
	sites, seen := make([]site, 0, len(points)), make(map[point]struct{}, len(points))
	for i, coordinates := range points {
		p := newPoint(coordinates, scale)
		seen[p] = struct{}{}
		if len(seen) > len(sites) {
			sites = append(sites, site{p, int32(i)})
		}
	}
	return sites
}

// gain returns Σ|w|, the factor by which weights can magnify errors in the values.
func gain(weights []weight) (sum float64) {
	for _, w := range weights {
		sum += math.Abs(w.coefficient)
	}
	return sum
}
