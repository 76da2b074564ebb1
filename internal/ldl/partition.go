package ldl

const (
	// A simplicial column with a simplicial parent lists a position for each product of two of its
	// entries. This bound on the parent's count keeps those lists short.
	maxListedCount = 64
	// A subtree of at most this many columns has short lists whatever their counts.
	maxSmallSubtree = 12
	// A column that may join its parent's front is taken to share its new zeros with
	// this many columns below it.
	typicalChain = 4
)

// partition is the division of a tree's columns into simplicial ones and fronts.
type partition struct {
	// top is the last column of each column's front, or none if it is simplicial.
	top []int32
	// columns is, at the last column of a front, the number of its columns.
	columns []int32
}

// partitionMemory is the number of vectors that partition takes from its arena.
const partitionMemory = 3

func (t *tree) partition(scalar bool, memory *arena) partition {
	n := len(t.node)
	p := partition{top: memory.filled(n, none), columns: memory.take(n)}
	if scalar {
		return p
	}
	// The child with the most entries is the first candidate to merge into its parent's front.
	largestChild, anyDense := memory.filled(n, none), false
	for j, up := range t.parent {
		if up != none && (largestChild[up] == none || t.count[j] >= t.count[largestChild[up]]) {
			largestChild[up] = int32(j)
		}
		count := float64(t.count[j])
		anyDense = anyDense || estimateDenseCost(count) < estimateSimplicialCost(count)+listedCost*triangle(count)
	}
	if anyDense {
		costs := make([]float64, 2*n)
		t.markDense(p, largestChild, costs[:n], costs[n:])
		clear(costs[:n])
		t.amalgamate(p, largestChild, costs[:n])
	}
	return p
}

// subtree holds the totals of a subtree: its columns, their entries, and those times their depths.
type subtree struct{ columns, entries, listed float32 }

func (w *subtree) add(child *subtree) {
	w.columns, w.entries, w.listed = w.columns+child.columns, w.entries+child.entries, w.listed+child.listed+child.entries
}

// estimateCost returns the cost of a simplicial subtree whose updates go into the block
// products of a front of the given order.
func (w *subtree) estimateCost(order float64) float64 {
	return float64(w.columns)*(estimateSimplicialCost(0)+outerCost(order)) +
		(simplicialEntryCost+solvesPerFactor*simplicialEntrySolve)*float64(w.entries) +
		(scatterCost+listedCost)*float64(w.listed)
}

// markDense makes a front of each column above the cheapest cut of the tree. From
// the leaves up, it estimates the cost of each subtree with a simplicial root and with a dense one.
func (t *tree) markDense(p partition, largestChild []int32, simplicial, dense []float64) {
	subtrees := make([]subtree, len(simplicial))
	for j, up := range t.parent {
		count, own := float64(t.count[j]), &subtrees[j]
		own.columns, own.entries = own.columns+1, own.entries+float32(count)
		simplicial[j] += estimateSimplicialCost(count)
		alone := estimateFrontCost(count)
		if up != none && largestChild[up] == int32(j) {
			alone = min(alone, typicalChain*float64(t.count[up]+1-t.count[j])*estimateEntryCost(count))
		}
		dense[j] += estimateDenseCost(count) + alone
		if t.count[j] > maxListedCount && own.columns > maxSmallSubtree {
			p.columns[j] = 1 // it must be dense, and so must all above it
		}
		if up == none {
			continue
		}
		subtrees[up].add(own)
		if p.columns[j] != 0 {
			p.columns[up] = 1
			continue
		}
		batched := max(0, scatterCost*triangle(count)-outerCost(float64(t.count[up])))
		simplicial[up] += simplicial[j] + listedCost*triangle(count)
		if largestChild[j] == none {
			simplicial[j] -= batched
		} else if own.columns <= maxSmallSubtree && batched > 0 {
			simplicial[j] = min(simplicial[j], own.estimateCost(float64(t.count[up])))
		}
		dense[up] += min(simplicial[j], dense[j])
	}
	for j := len(simplicial) - 1; j >= 0; j-- {
		if up := t.parent[j]; p.columns[j] != 0 || dense[j] < simplicial[j] && (up == none || p.top[up] != none) {
			p.top[j], p.columns[j] = int32(j), 1
		}
	}
}

// amalgamate merges a front into its parent where the zeros that it then stores cost
// less than a front of its own. zeros counts them for each front.
func (t *tree) amalgamate(p partition, largestChild []int32, zeros []float64) {
	merge := func(child, up int32) {
		if p.top[child] == none {
			return
		}
		order := t.count[up] + p.columns[up]
		added := float64(p.columns[child]) * float64(order-t.count[child])
		if added == 0 || (zeros[child]+added)*estimateEntryCost(float64(order)) <= estimateFrontCost(float64(t.count[child])) {
			p.top[child] = up
			p.columns[up] += p.columns[child]
			zeros[up] += zeros[child] + added
		}
	}
	// In postorder, a column's children are on top of the stack when it is reached.
	var waiting []int32
	for k, top := range p.top {
		if top == none {
			continue
		}
		j := int32(k)
		if largestChild[j] != none {
			merge(largestChild[j], j)
		}
		for last := len(waiting) - 1; last >= 0 && t.parent[waiting[last]] == j; last-- {
			if waiting[last] != largestChild[j] {
				merge(waiting[last], j)
			}
			waiting = waiting[:last]
		}
		waiting = append(waiting, j)
	}
	for j := len(p.top) - 1; j >= 0; j-- {
		if top := p.top[j]; top != none {
			p.top[j] = p.top[top]
		}
	}
}
