package order

import "math"

const (
	// Two passes each way find nearly all that there is to gain.
	maxPasses = 4
	// A pass may sweep the separator a few layers forward, through worse states, to find a better one.
	stallMovesPerNode = 3
	maxStallMoves     = 500
	// A pass ends when one side is this many times the other.
	maxImbalance = 4
)

// A move records that a node left a side, so that it can be undone.
type move struct{ node, from int32 }

// refine pushes the separator toward each side in turn until neither way lowers its cost.
func (d *dissector) refine(g weightedGraph, b *bisection) {
	d.boundary = d.boundary[:0]
	for v, side := range b.side {
		if side == separator {
			d.boundary = append(d.boundary, int32(v))
		}
	}
	growing := int32(left)
	if b.weight[right] < b.weight[left] {
		growing = right
	}
	for pass, failures := 0, 0; pass < maxPasses && failures < 2; pass++ {
		failures++
		if d.advance(g, b, growing, min(stallMovesPerNode*len(d.boundary), maxStallMoves)) {
			failures = 0
		}
		growing = left + right - growing
	}
}

// advance is one pass of Fiduccia–Mattheyses refinement. It moves nodes from the separator to the
// growing side, cheapest first, and their neighbors on the other side into the separator. After
// stallLimit moves without progress it restores the best state seen, and reports whether that is new.
func (d *dissector) advance(g weightedGraph, b *bisection, growing int32, stallLimit int) bool {
	shrinking := left + right - growing
	for _, v := range d.boundary {
		loss := -g.weight[v]
		for _, u := range g.neighbors(v) {
			if b.side[u] == shrinking {
				loss += g.weight[u]
			}
		}
		d.setLoss(v, loss)
	}
	d.moves = d.moves[:0]
	bestCost, bestWeight, bestMoves := cost(b.weight), b.weight, 0
	for stallCount := 0; d.queue.count > 0 && stallCount <= stallLimit &&
		b.weight[shrinking] > b.weight[growing]/maxImbalance; stallCount++ {
		v := d.queue.first()
		d.queue.remove(v)
		d.shift(g, b, v, growing)
		for _, u := range g.neighbors(v) {
			if b.side[u] == shrinking {
				d.moveToSeparator(g, b, u)
			}
		}
		if c := cost(b.weight); c < bestCost {
			bestCost, bestWeight, bestMoves, stallCount = c, b.weight, len(d.moves), 0
		}
	}
	d.rewind(b, bestMoves)
	b.weight = bestWeight
	return bestMoves > 0
}

func (d *dissector) shift(g weightedGraph, b *bisection, v, to int32) {
	from := b.side[v]
	d.moves = append(d.moves, move{v, from})
	b.weight[from] -= g.weight[v]
	b.weight[to] += g.weight[v]
	b.side[v] = to
}

// moveToSeparator moves v into the separator, which makes its neighbors there cheaper to move out.
func (d *dissector) moveToSeparator(g weightedGraph, b *bisection, v int32) {
	shrinking, weight := b.side[v], g.weight[v]
	d.shift(g, b, v, separator)
	d.boundary = append(d.boundary, v)
	loss := -weight
	for _, u := range g.neighbors(v) {
		switch b.side[u] {
		case shrinking:
			loss += g.weight[u]
		case separator:
			d.setLoss(u, d.loss[u]-weight)
		}
	}
	d.setLoss(v, loss)
}

// rewind undoes all but the first kept moves, empties the queue and trims the boundary.
func (d *dissector) rewind(b *bisection, kept int) {
	for i := len(d.moves) - 1; i >= kept; i-- {
		b.side[d.moves[i].node] = d.moves[i].from
	}
	boundary := d.boundary[:0]
	for _, v := range d.boundary {
		d.queue.remove(v)
		if b.side[v] == separator {
			boundary = append(boundary, v)
		}
	}
	d.boundary = boundary
}

// zeroLoss is the bucket of a move that leaves the separator's weight as it is. Gains lie below it.
var zeroLoss = bucketOf(math.MaxInt32)

// setLoss queues v by the weight that the separator would gain if v left it.
func (d *dissector) setLoss(v, loss int32) {
	d.loss[v] = loss
	d.queue.remove(v)
	if loss < 0 {
		d.queue.push(v, zeroLoss-bucketOf(int64(-loss)))
	} else {
		d.queue.push(v, zeroLoss+bucketOf(int64(loss)))
	}
}
