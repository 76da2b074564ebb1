package ldl

import "github.com/admm/admm/internal/order"

// none is the parent of a root, and any other missing index.
const none = -1

// tree is the elimination tree of an ordering, with its columns in postorder.
type tree struct {
	node     []int32 // the node of the graph that each column eliminates
	parent   []int32
	count    []int32 // the entries of each column of L, below the diagonal
	nonzeros int
}

// treeMemory is the number of vectors that newTree takes from its arena.
const treeMemory = 8

// newTree analyzes the ordering perm, which it overwrites, in nearly linear time.
func newTree(g order.Graph, perm []int32, memory *arena) tree {
	n := len(perm)
	memory.reserve(treeMemory * n)
	column := memory.take(n)
	for k, v := range perm {
		column[v] = int32(k)
	}
	parent, scratch := memory.take(n), memory.take(n)
	findParents(parent, g, perm, column, scratch)
	size, position := memory.take(n), memory.take(n)
	postorder(position, size, parent, nil, scratch)

	t := tree{node: memory.take(n), parent: memory.take(n), count: memory.take(n)}
	first := perm
	for k, j := range position {
		t.node[j], t.parent[j], column[perm[k]] = perm[k], none, j
		if p := parent[k]; p != none {
			t.parent[j] = position[p]
		}
	}
	for k, j := range position {
		first[j] = j - size[k] + 1
	}
	t.countColumns(g, column, first, size, position)
	return t
}

// findParents is Liu's algorithm. Row j adopts the root of each subtree that it
// touches, and the paths to those roots are compressed in ancestor.
func findParents(parent []int32, g order.Graph, node, column, ancestor []int32) {
	for k, v := range node {
		j := int32(k)
		parent[j], ancestor[j] = none, j
		for _, w := range neighbors(g, v) {
			for i := column[w]; i < j; {
				next := ancestor[i]
				ancestor[i] = j
				if next == i {
					parent[i] = j
					break
				}
				i = next
			}
		}
	}
}

// postorder finds each vertex's position in a postorder of a forest whose parents follow
// their children, and the size of its subtree. size must be zero. If firstChild is not
// nil, it names the child that goes first. Other children keep their order.
func postorder(position, size, parent, firstChild, cursor []int32) {
	for j, p := range parent {
		size[j]++
		if p != none {
			size[p] += size[j]
		}
	}
	end := int32(len(parent))
	for j := end - 1; j >= 0; j-- {
		switch p := parent[j]; {
		case p == none:
			position[j], end = end-1, end-size[j]
		case firstChild != nil && firstChild[p] == j:
			position[j] = position[p] - size[p] + size[j]
		default:
			position[j], cursor[p] = cursor[p]-1, cursor[p]-size[j]
		}
		cursor[j] = position[j]
	}
}

// countColumns is the method of Gilbert, Ng and Peyton. Row i of L is a subtree. With
// +1 at its leaves, and −1 at i and where consecutive leaves meet, the sum over the
// descendants of j is 1 just if L(i, j) is an entry. first[j] is j's first descendant.
func (t *tree) countColumns(g order.Graph, column, first, lastLeaf, set []int32) {
	for j := range set {
		lastLeaf[j], set[j] = none, int32(j)
	}
	count := t.count
	for k, v := range t.node {
		j := int32(k)
		for _, w := range neighbors(g, v) {
			i := column[w]
			if i < j || lastLeaf[i] >= first[j] {
				continue
			}
			meet := i
			if lastLeaf[i] != none {
				for meet = lastLeaf[i]; set[meet] != meet; meet = set[meet] {
					set[meet] = set[set[meet]]
				}
			}
			count[j]++
			count[meet]--
			lastLeaf[i] = j
		}
		t.nonzeros += int(count[j])
		if p := t.parent[j]; p != none {
			set[j] = p
			count[p] += count[j]
		}
	}
}
