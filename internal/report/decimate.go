package report

import (
	"cmp"
	"math"
	"slices"
)

// One dot covers a square of this side, so the other dots in it add almost nothing.
const dotCell = 0.6 * dotWidth

// decimateLine keeps the ends and the extremes of each run of points. Where x only
// rises or only falls, a run is one unit of the image's width, so the line
// looks the same. Otherwise runs are at least so long that there are no more of them.
func decimateLine(points []point) (kept []point) {
	shortest := 1
	rising := func(a, b point) int { return cmp.Compare(a.x, b.x) }
	falling := func(a, b point) int { return rising(b, a) }
	if !slices.IsSortedFunc(points, rising) && !slices.IsSortedFunc(points, falling) {
		shortest += len(points) / width
	}
	for len(points) > 0 {
		n := min(shortest, len(points))
		for n < len(points) && math.Floor(points[n].x) == math.Floor(points[0].x) {
			n++
		}
		indices := append(extremes(points[:n]), 0, n-1)
		slices.Sort(indices)
		for _, i := range slices.Compact(indices) {
			kept = append(kept, points[i])
		}
		points = points[n:]
	}
	return kept
}

// decimateDots keeps the extremes, and the first point in each cell of a grid.
func decimateDots(points []point) (kept []point) {
	outermost, taken := extremes(points), map[[2]int]bool{}
	for i, p := range points {
		cell := [2]int{int(p.x / dotCell), int(p.y / dotCell)}
		if !taken[cell] || slices.Contains(outermost, i) {
			kept, taken[cell] = append(kept, p), true
		}
	}
	return kept
}

// extremes returns the indices of the least and the greatest x and y.
func extremes(points []point) []int {
	var left, right, top, bottom int
	for i, p := range points {
		if p.x < points[left].x {
			left = i
		}
		if p.x > points[right].x {
			right = i
		}
		if p.y < points[top].y {
			top = i
		}
		if p.y > points[bottom].y {
			bottom = i
		}
	}
	return []int{left, right, top, bottom}
}
