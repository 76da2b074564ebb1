package order

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
)

var methods = map[string]func(testing.TB, Graph) []int32{
	"MinimumDegree":    orderByMinimumDegree,
	"NestedDissection": dissected,
}

func dissected(t testing.TB, g Graph) []int32 {
	perm, err := NestedDissection(t.Context(), g)
	if err != nil {
		t.Fatal(err)
	}
	return perm
}

// factorCost checks that perm is a permutation. It returns the number of entries below the
// diagonal of the factor, and the sum of the squares of the column counts.
func factorCost(t testing.TB, g Graph, perm []int32) (entries, work float64) {
	t.Helper()
	n := g.size()
	position := slices.Repeat([]int32{none}, int(n))
	for k, v := range perm {
		position[v] = int32(k)
	}
	if len(perm) != int(n) || slices.Contains(position, none) {
		t.Fatalf("the order of %d nodes is not a permutation", n)
	}
	parent, visited, counts := slices.Repeat([]int32{none}, int(n)), make([]int32, n), make([]float64, n)
	for k := range n {
		visited[k] = k
		for _, u := range g.neighbors(perm[k]) {
			for j := position[u]; j < k && visited[j] != k; j = parent[j] {
				if parent[j] == none {
					parent[j] = k
				}
				visited[j] = k
				counts[j]++
			}
		}
	}
	for _, c := range counts {
		entries, work = entries+c, work+c*c
	}
	return entries, work
}

// exactMinimumDegree is the reference implementation: it stores every edge of fill, and returns the factor's entries.
func exactMinimumDegree(g Graph) (entries float64) {
	next := make([]map[int32]bool, g.size())
	var alive []int32
	for v := range g.size() {
		alive, next[v] = append(alive, v), map[int32]bool{}
		for _, u := range g.neighbors(v) {
			next[v][u] = true
		}
	}
	for len(alive) > 0 {
		p := slices.MinFunc(alive, func(u, v int32) int { return len(next[u]) - len(next[v]) })
		alive = slices.DeleteFunc(alive, func(v int32) bool { return v == p })
		entries += float64(len(next[p]))
		for u := range next[p] {
			for v := range next[p] {
				next[u][v] = true
			}
			delete(next[u], u)
			delete(next[u], p)
		}
	}
	return entries
}

func TestOrdersAreRepeatablePermutationsAndLeaveTheGraphAlone(t *testing.T) {
	graphs := []Graph{{}, {Start: []int32{0}}, make(edgeList, 500).graph(seeded(0))}
	for seed := range 200 {
		r := seeded(seed)
		graphs = append(graphs, mixed(r, 1+r.IntN(1+4*seed)).graph(r))
	}
	for name, method := range methods {
		for i, g := range graphs {
			start, adjacent := slices.Clone(g.Start), slices.Clone(g.Adjacent)
			perm := method(t, g)
			factorCost(t, g, perm)
			if !slices.Equal(g.Start, start) || !slices.Equal(g.Adjacent, adjacent) {
				t.Fatalf("%s modified graph %d", name, i)
			}
			if !slices.Equal(perm, method(t, g)) {
				t.Fatalf("%s gave two orders for graph %d", name, i)
			}
		}
	}
}

func TestFillIsNearThatOfExactMinimumDegree(t *testing.T) {
	const trials = 45
	mean := 1.0
	for seed := range trials {
		r := seeded(seed)
		g := []edgeList{mixed(r, 150), constraints(r, 20, 300, 3), grid(6+seed%7, 9, 1+seed%2)}[seed%3].graph(r)
		entries, _ := factorCost(t, g, orderByMinimumDegree(t, g))
		ratio := entries / exactMinimumDegree(g)
		if ratio > 1.15 {
			t.Errorf("seed %d: %.2f times the entries of the exact method", seed, ratio)
		}
		mean *= math.Pow(ratio, 1.0/trials)
	}
	if mean > 1.01 {
		t.Errorf("%.3f times the entries of the exact method on average", mean)
	}
}

// The lists, however stale, must describe exactly the graph that elimination leaves.
func TestQuotientGraphMatchesExplicitElimination(t *testing.T) {
	for seed := range 60 {
		r := seeded(seed)
		g := []edgeList{mixed(r, 100), constraints(r, 4, 96, 2)}[seed%2].graph(r)
		q := newQuotientGraph(g)
		for range r.IntN(80) {
			if q.queue.count > 0 {
				q.eliminate(q.queue.first())
			}
		}
		rest := q.explicit()
		for v := range g.size() {
			if rest.weight[v] == 0 {
				continue
			}
			want := slices.DeleteFunc(findReachableSet(g, v, q.order), func(u int32) bool { return rest.weight[u] == 0 })
			if got := slices.Sorted(slices.Values(rest.neighbors(v))); !slices.Equal(got, want) {
				t.Fatalf("seed %d: node %d is next to %v, want %v", seed, v, got, want)
			}
		}
	}
}

// findReachableSet lists the other nodes joined to v by a path whose inner nodes are all eliminated.
func findReachableSet(g Graph, v int32, eliminated []int32) []int32 {
	reached := []int32{v}
	for i := 0; i < len(reached); i++ {
		if i > 0 && !slices.Contains(eliminated, reached[i]) {
			continue
		}
		for _, u := range g.neighbors(reached[i]) {
			if !slices.Contains(reached, u) {
				reached = append(reached, u)
			}
		}
	}
	return slices.Sorted(slices.Values(reached[1:]))
}

func TestGraphsThatNeedNoFillGetNone(t *testing.T) {
	r := seeded(1)
	tree, arrow := make(edgeList, 3000), make(edgeList, 3000)
	for v := 1; v < len(tree); v++ {
		tree.join(v, r.IntN(v))
		for hub := range min(v, 5) {
			arrow.join(v, hub)
		}
	}
	for shape, e := range map[string]edgeList{"tree": tree, "arrow": arrow, "clique": band(150, 150)} {
		g := e.graph(r)
		for name, method := range methods {
			if entries, _ := factorCost(t, g, method(t, g)); int(entries) != len(g.Adjacent)/2 {
				t.Errorf("%s, %s: %v entries for %d edges", name, shape, entries, len(g.Adjacent)/2)
			}
		}
	}
}

// The scores are estimates, so a band may gain an edge where the fronts from its two ends meet.
func TestBandFillDoesNotGrowWithLength(t *testing.T) {
	const width = 4
	for _, n := range []int{200, 2000, 20000} {
		g := band(n, width).graph(seeded(n))
		for name, method := range methods {
			if entries, _ := factorCost(t, g, method(t, g)); int(entries) > len(g.Adjacent)/2+width {
				t.Errorf("%s: %v entries for %d edges", name, entries, len(g.Adjacent)/2)
			}
		}
	}
}

func TestWideBandIsNotTakenForDenseRows(t *testing.T) {
	// Degree 1000 is above 10√n here; the graph is too large to order in a quick test.
	const n, degree = 9000, 1000
	g := Graph{Start: make([]int32, n+1), Adjacent: make([]int32, n*degree)}
	if limit := g.denseDegree(); limit < degree {
		t.Errorf("nodes of the mean degree %d are set aside above %d", degree, limit)
	}
}

func TestDenseBlockIsEliminatedFromItsLongSide(t *testing.T) {
	const short, long = 300, 500
	e := make(edgeList, short+long)
	for u := range short {
		for v := range long {
			e.join(u, short+v)
		}
	}
	g := e.graph(seeded(1))
	for name, method := range methods {
		if entries, _ := factorCost(t, g, method(t, g)); entries != short*long+short*(short-1)/2 {
			t.Errorf("%s: %v entries", name, entries)
		}
	}
}

// George's dissection of a k by k mesh has 31/4·k²·log₂k entries and takes 829/84·k³
// multiplications, to leading order. Five-point grids have cheaper, diagonal separators.
func TestGridsBeatTheClassicalDissection(t *testing.T) {
	const k = 127
	g := grid(k, k, 1).graph(seeded(1))
	for name, method := range methods {
		entries, work := factorCost(t, g, method(t, g))
		if entries > 31.0/8*k*k*math.Log2(k) || work/2 > 829.0/84*k*k*k {
			t.Errorf("%s: %.3g entries and %.3g multiplications", name, entries, work/2)
		}
	}
}

func TestDissectionBeatsMinimumDegreeOnSeparateCubes(t *testing.T) {
	cube := grid(22, 22, 22)
	e := make(edgeList, 2*len(cube))
	for v, list := range cube {
		for _, u := range list {
			e.join(v, int(u))
			e.join(len(cube)+v, len(cube)+int(u))
		}
	}
	g := e.graph(seeded(1))
	_, greedy := factorCost(t, g, orderByMinimumDegree(t, g))
	if _, work := factorCost(t, g, dissected(t, g)); work > 0.8*greedy {
		t.Errorf("work is %.3g, against %.3g for minimum degree", work, greedy)
	}
}

// countdown is a context that ends after a number of looks at it.
type countdown struct {
	context.Context
	looks int
}

func (c *countdown) Err() error {
	c.looks--
	if c.looks < 0 {
		return context.Canceled
	}
	return nil
}

func TestDissectionStopsWheneverItIsCancelled(t *testing.T) {
	g := grid(12, 12, 12).graph(seeded(1))
	full := &countdown{t.Context(), math.MaxInt}
	if _, err := NestedDissection(full, g); err != nil {
		t.Fatal(err)
	}
	for looks := range math.MaxInt - full.looks {
		if perm, err := NestedDissection(&countdown{t.Context(), looks}, g); perm != nil ||
			!errors.Is(err, context.Canceled) {
			t.Fatalf("cancelled at look %d: %d nodes, error %v", looks, len(perm), err)
		}
	}
}

func BenchmarkOrder(b *testing.B) {
	r := seeded(1)
	for _, c := range []struct {
		name  string
		edges edgeList
	}{
		{"tiny", grid(5, 2, 1)},
		{"band", band(20000, 2)},
		{"square", grid(300, 300, 1)},
		{"cube", grid(30, 30, 30)},
		{"scattered", scattered(r, 10000, 30000)},
		{"longRows", constraints(r, 100, 40000, 3)},
		{"longRowsTenfold", constraints(r, 300, 400000, 3)},
	} {
		g := c.edges.graph(r)
		for _, name := range []string{"MinimumDegree", "NestedDissection"} {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				var perm []int32
				for b.Loop() {
					perm = methods[name](b, g)
				}
				_, work := factorCost(b, g, perm)
				b.ReportMetric(work, "flops")
			})
		}
	}
}

func orderByMinimumDegree(t testing.TB, g Graph) []int32 {
	t.Helper()
	perm, err := MinimumDegree(t.Context(), g)
	if err != nil {
		t.Fatal(err)
	}
	return perm
}
