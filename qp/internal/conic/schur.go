package conic

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/qp/internal/kkt"
)

// coefficients are the matrices Aⱼ that a semidefinite cone's variables multiply.
type coefficients struct {
	variables []int32 // in increasing order
	// The matrices, the fullest first, and all their entries in that order.
	matrices []coefficient
	entries  []entry
}

type coefficient struct {
	index    int // in variables
	from, to int
	rows     []int32 // that have an entry
}

// entry is a value in a lower triangle, with its index among the cone's rows. As half, it
// is what multiplies Tᵢⱼ + Tⱼᵢ in the trace of a product with T.
type entry struct {
	i, j, packed, variable int32
	value, half            float64
}

func (k *semidefinite) read(p *form.Problem, c cone.Cone) {
	var all []entry
	for i, packed := int32(0), int32(0); int(i) < k.n; i++ {
		for j := range i + 1 {
			index, value := p.At.Column(c.First - p.N + int(packed))
			for e, v := range value {
				if half := v / math.Sqrt2; i != j {
					all = append(all, entry{i, j, packed, index[e], v, half})
				} else {
					all = append(all, entry{i, j, packed, index[e], v, v / 2})
				}
			}
			packed++
		}
	}
	slices.SortStableFunc(all, func(a, b entry) int { return cmp.Compare(a.variable, b.variable) })
	for e, at := range all {
		if e == 0 || at.variable != all[e-1].variable {
			k.matrices = append(k.matrices, coefficient{index: len(k.variables), from: e})
			k.variables = append(k.variables, at.variable)
		}
		m := &k.matrices[len(k.matrices)-1]
		m.to, m.rows = e+1, append(m.rows, at.i, at.j)
	}
	slices.SortStableFunc(k.matrices, func(a, b coefficient) int { return (b.to - b.from) - (a.to - a.from) })
	for at := range k.matrices {
		m := &k.matrices[at]
		slices.Sort(m.rows)
		m.rows, m.from, k.entries = slices.Compact(m.rows), len(k.entries), append(k.entries, all[m.from:m.to]...)
		m.to = len(k.entries)
	}
}

// addProduct adds Ax to the cone's entries.
func (k *semidefinite) addProduct(s, x []float64) {
	for _, e := range k.entries {
		s[e.packed] += e.value * x[e.variable]
	}
}

// addTransposed adds Aᵀv to a vector by variable.
func (k *semidefinite) addTransposed(x, v []float64) {
	for _, e := range k.entries {
		x[e.variable] += e.value * v[e.packed]
	}
}

// A term of a matrix product costs productCost terms of a short sum, and its set-up productSetup terms.
const productCost, productSetup = 1.0 / 20, 300

// addSchur adds the traces of Aᵢ·Z·Aⱼ·S⁻¹ to the system's strips, and to its diagonal.
// With R the rows of Aⱼ that have an entry, Z·Aⱼ·S⁻¹ = Z[:, R]·(AⱼS⁻¹)[R, :]. It is formed
// only where that costs less than the entries of it that the remaining Aᵢ need.
func (k *semidefinite) addSchur(ctx context.Context, system *kkt.Blocked, strip int, diagonal []float64) {
	workspace, n, count := k.workspace, k.n, len(k.variables)
	workspace.schur = slices.Grow(workspace.schur[:0], count*count)[:count*count]
	workspace.seen = slices.Grow(workspace.seen[:0], n)[:n]
	for at, m := range k.matrices {
		r := len(m.rows)
		left, right := k.computeFactors(m)
		formed := productSetup+float64(n*n*(r+4))*productCost < float64((len(k.entries)-m.from)*2*(r-1))
		if formed {
			clear(workspace.first[:n*n])
			workspace.multiply(ctx, k.view(workspace.first), 1, dense.ByRows(r, n, left).T(), dense.ByRows(r, n, right))
		}
		for _, other := range k.matrices[at:] {
			sum := 0.0
			if formed {
				sum = trace(k.entries[other.from:other.to], workspace.first, n)
			} else {
				sum = traceOfFactors(k.entries[other.from:other.to], left, right, n)
			}
			workspace.schur[max(m.index, other.index)*count+min(m.index, other.index)] = sum
		}
	}
	for index, j := range k.variables {
		diagonal[j] += workspace.schur[index*count+index]
		if index > 0 {
			system.Add(strip+index-1, workspace.schur[index*count:][:index])
		}
	}
}

// computeFactors returns Z[R, :] and (AⱼS⁻¹)[R, :].
func (k *semidefinite) computeFactors(m coefficient) (left, right []float64) {
	n, seen := k.n, k.workspace.seen
	left, right = k.workspace.left[:len(m.rows)*n], k.workspace.second[:len(m.rows)*n]
	clear(right)
	for at, i := range m.rows {
		seen[i] = int32(at * n)
		copy(left[at*n:][:n], k.z[int(i)*n:])
	}
	for _, e := range k.entries[m.from:m.to] {
		if e.i == e.j {
			kernel.Axpy(e.value, k.inverse[int(e.i)*n:][:n], right[seen[e.i]:][:n])
			continue
		}
		kernel.Axpy(e.half, k.inverse[int(e.j)*n:][:n], right[seen[e.i]:][:n])
		kernel.Axpy(e.half, k.inverse[int(e.i)*n:][:n], right[seen[e.j]:][:n])
	}
	return left, right
}

func trace(entries []entry, t []float64, n int) (sum float64) {
	at := kernel.Uncheck(t)
	for k := range entries {
		e := &entries[k]
		sum += e.half * (*at.At(int(e.i)*n + int(e.j)) + *at.At(int(e.j)*n + int(e.i)))
	}
	return sum
}

// traceOfFactors is trace for T = leftᵀ·right.
func traceOfFactors(entries []entry, left, right []float64, n int) (sum float64) {
	l, r := kernel.Uncheck(left), kernel.Uncheck(right)
	for k := range entries {
		e, both := &entries[k], 0.0
		for i, j := int(e.i), int(e.j); i < len(left); i, j = i+n, j+n {
			both += *l.At(i)**r.At(j) + *l.At(j)**r.At(i)
		}
		sum += e.half * both
	}
	return sum
}
