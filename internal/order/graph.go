// Package order finds orders of elimination that keep the factor of a sparse symmetric matrix sparse.
//
// [MinimumDegree] is greedy and quick. [NestedDissection] costs several times as much, and can repay
// it where the factor is far denser than the matrix. Neither is always better, so a caller that
// expects a costly factorization should count the work of both. Both are deterministic.
package order

import (
	"cmp"
	"math"
	"slices"
)

// Graph is the pattern of a symmetric matrix without its diagonal. The neighbors of node v are
// Adjacent[Start[v]:Start[v+1]], in any order. Each edge must appear exactly once from each end.
// The zero value has no nodes.
type Graph struct{ Start, Adjacent []int32 }

// none stands where a node is expected and there is no such node.
const none = -1

func (g Graph) size() int32 { return int32(max(len(g.Start)-1, 0)) }

func (g Graph) neighbors(v int32) []int32 { return g.Adjacent[g.Start[v]:g.Start[v+1]] }

func (g Graph) degree(v int32) int32 { return g.Start[v+1] - g.Start[v] }

const (
	// A node with more than denseFactor·√n neighbors would be eliminated among the last in any
	// case, and until then would be revisited at a large fraction of the steps.
	denseFactor = 10
	// In a wide band all nodes exceed that threshold and their order still matters. So a dense node must
	// also have denseOverMean times the mean degree, or be next to one node in denseDivisor.
	denseOverMean = 2
	denseDivisor  = 8
)

// denseDegree is the degree above which a node is set aside and ordered last.
func (g Graph) denseDegree() int32 {
	n := int(g.size())
	unusual := min(denseOverMean*len(g.Adjacent)/max(n, 1), n/denseDivisor)
	return int32(max(int(denseFactor*math.Sqrt(float64(n))), unusual))
}

// appendDense completes an order of the other nodes with the dense ones, by rising degree.
func (g Graph) appendDense(order []int32) []int32 {
	dense, first := g.denseDegree(), len(order)
	for v := int32(0); len(order) < int(g.size()); v++ {
		if g.degree(v) > dense {
			order = append(order, v)
		}
	}
	slices.SortFunc(order[first:], func(u, v int32) int {
		return cmp.Or(cmp.Compare(g.degree(u), g.degree(v)), cmp.Compare(u, v))
	})
	return order
}
