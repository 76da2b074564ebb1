package conic

import (
	"context"
	"fmt"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/kkt"
	"github.com/admm/admm/qp/internal/verify"
	"github.com/admm/admm/sparse"
)

// New orders and analyses the Newton system of a scaled problem, for its matrices as they are now.
func New(ctx context.Context, p *form.Problem, verifier *verify.Verifier, factory *kkt.Factory) (m *Method, err error) {
	if entries, _ := MatrixWork(p); entries > ldl.MaxNonzeros/4 {
		return nil, fmt.Errorf("the semidefinite cones' Schur complement has %.0f entries, and the limit is %d",
			entries, ldl.MaxNonzeros/4)
	}
	m = &Method{p: p, verifier: verifier, residual: p.NewResidual()}
	rows := m.listNodes()
	nodes := make([]int32, p.N+rows.Cols)
	for k := range nodes {
		nodes[k] = int32(k)
	}
	var strips []kkt.Strip
	size, workspace := len(nodes), &matrixWorkspace{products: dense.Workspace{Threads: factory.Threads}}
	for _, c := range p.Cones {
		next := coneBlock{Cone: c, node: int(m.node[c.First]), strip: len(strips), pair: size}
		switch c.Kind {
		case cone.Semidefinite:
			next.matrix, m.matrices = newSemidefinite(p, c, workspace), true
			next.barrier, strips = next.matrix, appendClique(strips, next.matrix.variables)
		case cone.SecondOrder, cone.Rotated:
			next.block = newSecondOrder(c)
		default:
			next.block = newNonsymmetric(c)
		}
		if next.block != nil && c.Size <= largestDense {
			next.barrier, strips = next.block, appendClique(strips, nodes[next.node:][:c.Size])
		} else if own := nodes[max(next.node, 0):]; next.block != nil {
			strips = append(strips, kkt.Strip{Rows: own[:c.Size], Column: int32(size)},
				kkt.Strip{Rows: own[:c.Size], Column: int32(size + 1)})
			next.barrier, size = next.block, size+2
		}
		m.cones = append(m.cones, next)
	}
	m.linear.allocate(p, size)
	m.system, err = factory.NewBlocked(ctx, p.P, rows, (size-len(nodes))/2, strips)
	if err != nil {
		return nil, err
	}
	m.solver, m.workspace = m.system, workspace
	return m, nil
}

// Work estimates the costs of factoring and of solving the Newton system, as [kkt.System.Work] does.
func (m *Method) Work() (factor, solve float64) { return m.system.Work() }

// appendClique adds a strip for each of the nodes but the first.
func appendClique(strips []kkt.Strip, nodes []int32) []kkt.Strip {
	for k := 1; k < len(nodes); k++ {
		strips = append(strips, kkt.Strip{Rows: nodes[:k], Column: nodes[k]})
	}
	return strips
}

// listNodes numbers the constraints that are nodes of K, and returns the transpose of their rows.
func (m *Method) listNodes() *sparse.Matrix {
	p := m.p
	m.node = make([]int32, p.N+p.M)
	for _, c := range p.Cones {
		for k := 0; k < c.Size && c.Kind == cone.Semidefinite; k++ {
			m.node[c.First+k] = -1
		}
	}
	rows := sparse.Zero(p.N, 0)
	for i := range m.node {
		if i < p.N {
			m.node[i] = int32(i)
		} else if m.node[i] == 0 {
			index, value := p.At.Column(i - p.N)
			rows.Index, rows.Value = append(rows.Index, index...), append(rows.Value, value...)
			m.node[i] = int32(p.N + rows.Cols)
			rows.Start = append(rows.Start, int32(len(rows.Index)))
			rows.Cols++
		}
	}
	return rows
}

// MatrixWork returns the entries that the semidefinite cones' Schur complements have
// together, and about the nanoseconds that they add to a step, without an analysis.
func MatrixWork(p *form.Problem) (entries, work float64) {
	seen := make([]int32, p.N)
	for k, c := range p.Cones {
		if c.Kind != cone.Semidefinite {
			continue
		}
		count, index := 0.0, p.At.Index[p.At.Start[c.First-p.N]:p.At.Start[c.First-p.N+c.Size]]
		for _, j := range index {
			if seen[j] <= int32(k) {
				seen[j], count = int32(k+1), count+1
			}
		}
		entries, work = entries+count*count/2, work+BlockWork(float64(c.Order()), count, float64(len(index)))
	}
	return entries, work
}

// BlockWork is that work for one cone, whose rows have so many variables and entries.
func BlockWork(order, variables, entries float64) float64 {
	return 5000 + order*order*(order/2+200) + variables*(variables*variables/120+4*entries+10*variables)
}
