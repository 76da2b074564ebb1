// Package chordal replaces a sparse semidefinite cone by several small ones.
//
// A matrix whose pattern is chordal is positive semidefinite if and only if it is a sum of such matrices on the
// pattern's cliques. Each position belongs to the highest clique that has it. For each position that a clique
// shares with its parent, a new variable is added to its own entry and subtracted from the parent's. The
// multipliers then agree on the shared positions, and are completed to a full matrix afterwards.
package chordal

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/presolve"
	"github.com/admm/admm/sparse"
)

// Decomposition is a presolved problem with some of its cones replaced. It maps points to and from the original.
type Decomposition struct {
	Problem   *form.Problem
	reduction *presolve.Reduction
	// source gives each row's in the presolved problem. For a position that a clique does not own it is ^source.
	source     []int32
	trees      []tree
	presolved  form.Point // workspace for a point of the presolved problem
	completion completion
}

type tree struct {
	cone    cone.Cone
	cliques []*clique
}

// Decompose returns the decomposition, or nil if no cone is worth it or ctx has ended. It serves one
// solve, whose context also ends the completion of a large matrix.
func Decompose(ctx context.Context, reduction *presolve.Reduction, cost Cost, threads int) *Decomposition {
	p := reduction.Problem
	d := &Decomposition{reduction: reduction}
	d.completion.products.Threads, d.completion.getContextError = threads, ctx.Err
	var cones []cone.Cone
	var links [][2]int32 // each new variable's rows: the child's and the parent's
	keepUpTo, next := func(from, to int) {
		for i := from; i < to; i++ {
			d.source = append(d.source, int32(i-p.N))
		}
	}, p.N
	for _, c := range p.Cones {
		keepUpTo(next, c.First)
		next = c.First
		if cliques := plan(ctx, p, c, cost); cliques != nil {
			d.trees, next = append(d.trees, tree{c, cliques}), c.First+c.Size
			cones, links = d.addCliques(cones, links, cliques, c.First-p.N)
		} else {
			c.First = len(d.source)
			cones = append(cones, c)
		}
	}
	if d.trees == nil || ctx.Err() != nil {
		return nil
	}
	keepUpTo(next, p.N+p.M)
	d.build(cones, links)
	d.presolved = p.NewPoint()
	return d
}

// addCliques appends the rows of a tree's cliques, parents first. The cone began at the given row.
func (d *Decomposition) addCliques(cones []cone.Cone, links [][2]int32, cliques []*clique,
	firstRow int) ([]cone.Cone, [][2]int32) {
	first := map[*clique]int{}
	for _, c := range slices.Backward(cliques) {
		first[c] = len(d.source)
		cones = append(cones, cone.Cone{Kind: cone.Semidefinite, First: len(d.source), Size: triangle(c.order())})
		vertices, inParent := c.vertices(), make([]int32, c.order())
		if c.parent != nil {
			above := c.parent.vertices()
			for a := len(c.own); a < len(vertices); a++ {
				inParent[a] = int32(slices.Index(above, vertices[a]))
			}
		}
		for a, i := range vertices {
			for b, j := range vertices[:a+1] {
				source := int32(firstRow + packed(i, j))
				if b >= len(c.own) {
					source = ^source
					parentRow := first[c.parent] + packed(inParent[a], inParent[b])
					links = append(links, [2]int32{int32(len(d.source)), int32(parentRow)})
				}
				d.source = append(d.source, source)
			}
		}
	}
	return cones, links
}

// build makes the problem, from its cones by row.
func (d *Decomposition) build(cones []cone.Cone, links [][2]int32) {
	p := d.reduction.Problem
	q := form.New(p.N+len(links), len(d.source))
	q.CopyObjectiveScalars(p)
	copy(q.Q, p.Q)
	owned := sparse.Zero(p.N, q.M)
	for i, source := range d.source {
		q.CopyConstraint(q.N+i, p, p.N+int(max(source, ^source)))
		if source < 0 {
			q.Lower[q.N+i], q.Upper[q.N+i] = 0, 0
		} else {
			index, value := p.At.Column(int(source))
			owned.Index, owned.Value = append(owned.Index, index...), append(owned.Value, value...)
		}
		owned.Start[i+1] = int32(len(owned.Index))
	}
	q.A, q.P = owned.Transpose(), p.P.Clone()
	for j := range p.N {
		q.CopyConstraint(j, p, j)
	}
	for k, rows := range links {
		j := p.N + k
		q.CopyConstraint(j, q, q.N+int(rows[0]))
		q.Lower[j], q.Upper[j] = math.Inf(-1), math.Inf(1)
		q.A.Index, q.A.Value = append(q.A.Index, rows[1], rows[0]), append(q.A.Value, -1, +1)
		q.A.Start, q.P.Start = append(q.A.Start, int32(len(q.A.Index))), append(q.P.Start, int32(len(q.P.Index)))
	}
	q.A.Cols, q.P.Rows, q.P.Cols = q.N, q.N, q.N
	for _, c := range cones {
		c.First += q.N
		q.Cones = append(q.Cones, c)
	}
	q.At, d.Problem = q.A.Transpose(), q
}

// Expand is [presolve.Reduction.Expand] for the decomposed problem.
func (d *Decomposition) Expand(full, small form.Point) {
	copy(d.presolved.X, small.X)
	d.gather(small.Y)
	d.reduction.Expand(full, d.presolved)
}

// ExpandFarkas does the same for an infeasibility certificate.
func (d *Decomposition) ExpandFarkas(full, small []float64) {
	d.gather(small)
	d.reduction.ExpandFarkas(full, d.presolved.Y)
}

// ExpandRay does the same for a ray.
func (d *Decomposition) ExpandRay(full, small []float64) {
	d.reduction.ExpandRay(full, small[:len(d.presolved.X)])
}

// gather gives the presolved problem its multipliers, each from the clique that owns its position.
func (d *Decomposition) gather(y []float64) {
	n := len(d.presolved.X)
	copy(d.presolved.Y[:n], y)
	for i, source := range d.source {
		if source >= 0 {
			d.presolved.Y[n+int(source)] = y[d.Problem.N+i]
		}
	}
	for _, t := range d.trees {
		d.completion.complete(t.cone.Of(d.presolved.Y), t)
	}
}

// Restrict is the inverse of Expand, except that the new variables are zero.
func (d *Decomposition) Restrict(small, full form.Point) {
	d.reduction.Restrict(d.presolved, full)
	small.Clear()
	n := copy(small.X, d.presolved.X)
	copy(small.Y, d.presolved.Y[:n])
	for i, source := range d.source {
		small.Y[d.Problem.N+i] = d.presolved.Y[n+int(max(source, ^source))]
	}
}
