package order

import "math"

// bisection labels each node of a graph left, right or separator.
type bisection struct {
	side   []int32
	weight [3]int32 // of each side
}

// cost is the weight S of the separator, times 1 + x⁶T²/(LR) for sides L and R, total T and
// imbalance x = (L − R)/T. Splits up to about 2 to 1 are nearly free, and lopsided ones prohibitive.
func cost(weight [3]int32) float64 {
	l, r, s := float64(weight[left]), float64(weight[right]), float64(weight[separator])
	if l == 0 || r == 0 {
		return math.MaxFloat64
	}
	x := (l - r) / (l + r + s)
	excess := x * x * (l - r)
	return s * (1 + excess*excess/(l*r))
}

const (
	// Coarsening ends at this many nodes,
	coarsestSize = 100
	// or when a node is next to one in this many: denser graphs have no telling separators,
	coarsestSparsity = 64
	// or when a round removes fewer than one node in this many, as around the hub of a star.
	minShrinkageDivisor = 8
	// Separators grown on the coarsest graph. More take time and do not lower the fill.
	growthTrials = 2
)

// bisect finds a light separator of the connected graph g: on a coarser graph first, if g is large.
func (d *dissector) bisect(g weightedGraph) bisection {
	n := g.size()
	if n <= coarsestSize || len(g.Adjacent)/int(n) > int(n)/coarsestSparsity {
		return d.bisectByGrowing(g)
	}
	b := bisection{side: d.stack.take(n)}
	saved := d.stack
	coarse, parent := d.contract(g, d.match(g, 2*(g.total/coarsestSize)+1))
	var rough bisection
	if n-coarse.size() < n/minShrinkageDivisor {
		rough = d.bisectByGrowing(coarse)
	} else {
		rough = d.bisect(coarse)
	}
	b.weight = rough.weight
	for v, c := range parent {
		b.side[v] = rough.side[c]
	}
	d.stack = saved
	d.refine(g, &b)
	return b
}

// bisectByGrowing grows the left side from a few random nodes and keeps the best result.
func (d *dissector) bisectByGrowing(g weightedGraph) bisection {
	best, b := bisection{side: d.stack.take(g.size())}, bisection{side: d.stack.take(g.size())}
	for trial := range growthTrials {
		root := d.random.Int32N(g.size())
		fill(b.side, right)
		b.side[root] = separator
		b.weight = [3]int32{right: g.total - g.weight[root], separator: g.weight[root]}
		d.boundary = append(d.boundary[:0], root)
		d.advance(g, &b, left, math.MaxInt)
		d.refine(g, &b)
		if trial == 0 || cost(b.weight) < cost(best.weight) {
			best, b = b, best
		}
	}
	return best
}
