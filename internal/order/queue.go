package order

import "math/bits"

// Scores are told apart by this many bits after the leading one. They are estimates, so finer
// steps would add buckets and no quality.
const scoreBits = 5

// bucketOf maps scores to buckets in rising order: one each at first, then logarithmically.
func bucketOf(score int64) int32 {
	shift := max(bits.Len64(uint64(score))-scoreBits-1, 0)
	return int32(shift<<scoreBits) + int32(score>>shift)
}

// bucketQueue is a priority queue of nodes with small integer keys. Among equal keys, the last
// in is the first out.
type bucketQueue struct {
	// Node v is entry v and bucket b is entry nodes+b, which heads a circular list of its nodes.
	// A node that is not queued is a list by itself.
	links  []link
	nodes  int32
	lowest int32 // no bucket before this entry holds a node
	count  int32
}

type link struct{ previous, next int32 }

func newBucketQueue(nodes, buckets int32) bucketQueue {
	links := make([]link, nodes+buckets)
	for i := range int32(len(links)) {
		links[i] = link{i, i}
	}
	return bucketQueue{links: links, nodes: nodes, lowest: nodes + buckets}
}

// push queues v, which must not be queued already.
func (q *bucketQueue) push(v, bucket int32) {
	head := q.nodes + bucket
	first := q.links[head].next
	q.links[v] = link{head, first}
	q.links[first].previous = v
	q.links[head].next = v
	q.lowest = min(q.lowest, head)
	q.count++
}

// remove does nothing to a node that is not queued.
func (q *bucketQueue) remove(v int32) {
	if l := q.links[v]; l.next != v {
		q.links[l.previous].next = l.next
		q.links[l.next].previous = l.previous
		q.links[v] = link{v, v}
		q.count--
	}
}

// first returns the node with the lowest key. The queue must not be empty.
func (q *bucketQueue) first() int32 {
	for q.links[q.lowest].next == q.lowest {
		q.lowest++
	}
	return q.links[q.lowest].next
}

func fill(s []int32, value int32) {
	for i := range s {
		s[i] = value
	}
}
