package order

// Nodes choose their mates in an order shuffled within about this many places: enough to break the
// patterns of a regular mesh, and too few to leave the cache.
const shuffleWindow = 8

// match pairs each node with a free neighbor, or else with itself. It prefers strong edges, and
// neighbors that have few other choices. No pair weighs more than limit.
func (d *dissector) match(g weightedGraph, limit int32) (mate []int32) {
	mate = d.stack.take(g.size())
	fill(mate, none)
	visit := d.scratch[:g.size()]
	for i := range g.size() {
		j := max(i-d.random.Int32N(shuffleWindow), 0)
		visit[i] = visit[j]
		visit[j] = i
	}
	for _, v := range visit {
		if mate[v] != none {
			continue
		}
		best, bestStrength, bestDegree, maxMateWeight := v, int64(0), int64(1), limit-g.weight[v]
		for k := g.Start[v]; k < g.Start[v+1]; k++ {
			u := g.Adjacent[k]
			if mate[u] != none || g.weight[u] > maxMateWeight {
				continue
			}
			if strength, degree := int64(g.strength[k]), int64(g.degree(u)); strength*bestDegree > bestStrength*degree {
				best, bestStrength, bestDegree = u, strength, degree
			}
		}
		mate[v], mate[best] = best, v
	}
	return mate
}

// contract merges each node with its mate, and returns the node of the coarse graph that each became.
func (d *dissector) contract(g weightedGraph, mate []int32) (coarse weightedGraph, parent []int32) {
	parent = d.stack.take(g.size())
	n := int32(0)
	for v, u := range mate {
		if int(u) >= v {
			parent[v], parent[u] = n, n
			n++
		}
	}
	start, weight := d.stack.take(n+1), d.stack.take(n)
	capacity := int32(len(g.Adjacent)) + 1
	adjacent, strength := d.stack.take(capacity), d.stack.take(capacity)
	slot := d.scratch[:n] // where the latest edge to each coarse node is stored
	fill(slot, none)
	end := int32(0)
	for v := range g.size() {
		if mate[v] < v {
			continue
		}
		c, first := parent[v], end
		start[c], weight[c] = first, 0
		slot[c] = capacity - 1 // edges within the pair add up in a spare entry
		for u := v; ; u = mate[v] {
			weight[c] += g.weight[u]
			strengths := g.strength[g.Start[u]:g.Start[u+1]]
			for k, w := range g.neighbors(u) {
				// Whether an edge is new is unpredictable, so both cases share the same stores.
				p := parent[w]
				at, isNew := slot[p], int32(0)
				if at < first {
					at, isNew = end, 1
				}
				strength[end] = 0
				adjacent[end] = p
				strength[at] += strengths[k]
				slot[p] = at
				end += isNew
			}
			if u == mate[v] {
				break
			}
		}
		slot[c] = none
	}
	start[n] = end
	return weightedGraph{Graph{start, adjacent[:end]}, weight, strength[:end], g.total}, parent
}
