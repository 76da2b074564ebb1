package mesh

import (
	"math"
	"math/rand/v2"
)

const (
	leafSize = 12
	// A site lies ahead if the cosine of its angle to the search direction is at least this.
	aheadCosine = 0.25
)

// tree is a k-d tree. Node i holds a range of the sites, and its children 2i and 2i+1 hold the halves.
type tree struct {
	sites []site
	boxes []box // by node

	// The state of the current search. Until it ends, the coefficients in found are squared distances.
	at, direction point
	maxCount      int
	radius        float64 // squared
	found         []weight
}

type box struct{ low, high point }

func newTree(sites []site) *tree {
	t := &tree{sites: sites, boxes: make([]box, 4*len(sites)/leafSize+4)}
	t.build(1, sites, rand.New(rand.NewPCG(1, 1)))
	return t
}

func (t *tree) build(node int, sites []site, rng *rand.Rand) {
	low, high := sites[0].point, sites[0].point
	for _, s := range sites {
		low = point{min(low.x, s.x), min(low.y, s.y), min(low.z, s.z)}
		high = point{max(high.x, s.x), max(high.y, s.y), max(high.z, s.z)}
	}
	t.boxes[node] = box{low, high}
	if len(sites) <= leafSize {
		return
	}
	extent, widest := high.plus(-1, low), 0
	for axis := range dimensions {
		if extent.coordinate(axis) > extent.coordinate(widest) {
			widest = axis
		}
	}
	partitionAtMedian(sites, widest, rng)
	t.build(2*node, sites[:len(sites)/2], rng)
	t.build(2*node+1, sites[len(sites)/2:], rng)
}

// partitionAtMedian moves the sites that are lowest on an axis into the first half, by Hoare's selection.
func partitionAtMedian(sites []site, axis int, rng *rand.Rand) {
	for middle, low, high := len(sites)/2, 0, len(sites)-1; low < high; {
		pivot, i, j := sites[low+rng.IntN(high-low+1)].coordinate(axis), low, high
		for i <= j {
			for sites[i].coordinate(axis) < pivot {
				i++
			}
			for sites[j].coordinate(axis) > pivot {
				j--
			}
			if i <= j {
				sites[i], sites[j] = sites[j], sites[i]
				i, j = i+1, j-1
			}
		}
		if j < middle {
			low = i
		}
		if middle < i {
			high = j
		}
	}
}

// closest gives the nearest site the whole weight.
func (t *tree) closest(at point) []weight { return t.search(at, point{}, 1) }

// search returns up to maxCount sites, nearest first and each with the coefficient 1. Unless direction is zero, it
// takes only sites that lie ahead. The next search overwrites the result.
func (t *tree) search(at, direction point, maxCount int) []weight {
	if length := direction.length(); length > 0 {
		direction = direction.times(1 / (aheadCosine * length))
	}
	t.at, t.direction, t.maxCount, t.radius, t.found = at, direction, maxCount, math.Inf(1), t.found[:0]
	t.visit(1, t.sites, t.distance(1))
	for i := range t.found {
		t.found[i].coefficient = 1
	}
	return t.found
}

// distance returns the squared distance to a node's box.
func (t *tree) distance(node int) float64 {
	b := &t.boxes[node]
	gap := point{outside(t.at.x, b.low.x, b.high.x), outside(t.at.y, b.low.y, b.high.y), outside(t.at.z, b.low.z, b.high.z)}
	return gap.dot(gap)
}

func outside(x, low, high float64) float64 {
	if x < low {
		return low - x
	} else if x > high {
		return x - high
	}
	return 0
}

// behind reports whether nothing in a node's box, at the given squared distance, can lie ahead.
func (t *tree) behind(node int, distance float64) bool {
	low, high, h := t.boxes[node].low.plus(-1, t.at), t.boxes[node].high.plus(-1, t.at), t.direction
	projection := max(h.x*low.x, h.x*high.x) + max(h.y*low.y, h.y*high.y) + max(h.z*low.z, h.z*high.z)
	return projection <= 0 || projection*projection < distance
}

func (t *tree) visit(node int, sites []site, distance float64) {
	directed := t.direction != point{}
	if distance >= t.radius || directed && t.behind(node, distance) {
		return
	}
	if len(sites) <= leafSize {
		for _, s := range sites {
			offset := s.plus(-1, t.at)
			if d, projection := offset.dot(offset), offset.dot(t.direction); d < t.radius &&
				(!directed || projection > 0 && projection*projection >= d) {
				t.insertCandidate(weight{s, d})
			}
		}
		return
	}
	half, left, right := len(sites)/2, t.distance(2*node), t.distance(2*node+1)
	if left <= right {
		t.visit(2*node, sites[:half], left)
		t.visit(2*node+1, sites[half:], right)
	} else {
		t.visit(2*node+1, sites[half:], right)
		t.visit(2*node, sites[:half], left)
	}
}

func (t *tree) insertCandidate(w weight) {
	if len(t.found) < t.maxCount {
		t.found = append(t.found, w)
	}
	i := len(t.found) - 1
	for ; i > 0 && t.found[i-1].coefficient > w.coefficient; i-- {
		t.found[i] = t.found[i-1]
	}
	t.found[i] = w
	if len(t.found) == t.maxCount {
		t.radius = t.found[t.maxCount-1].coefficient
	}
}
