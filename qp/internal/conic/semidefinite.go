package conic

import (
	"context"
	"math"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/extended"
	"github.com/admm/admm/qp/internal/form"
)

// semidefinite is the cone of positive semidefinite matrices, under the scaling of Helmberg,
// Kojima and Monteiro: H⁻¹V is the symmetric part of Z·V·S⁻¹. Its rows are not nodes of K,
// which gets AᵀH⁻¹A instead. Matrices are stored in full, by rows.
type semidefinite struct {
	n         int
	workspace *matrixWorkspace
	// rootS and rootZ are the inverses of the Cholesky factors.
	z, inverse, rootS, rootZ []float64
	coefficients
}

// matrixWorkspace is the memory that all semidefinite cones share.
type matrixWorkspace struct {
	products            dense.Workspace
	first, second, left []float64
	schur, basis        []float64
	seen                []int32
	extendedBuffer      []extended.Float
	isExtended          bool
}

func newSemidefinite(p *form.Problem, c cone.Cone, workspace *matrixWorkspace) *semidefinite {
	k := &semidefinite{n: c.Order(), workspace: workspace}
	form.Allocate(k.n*k.n, &k.z, &k.inverse, &k.rootS, &k.rootZ)
	if len(workspace.first) < k.n*k.n {
		form.Allocate(k.n*k.n, &workspace.first, &workspace.second, &workspace.left)
	}
	k.read(p, c)
	return k
}

func (k *semidefinite) view(a []float64) dense.Matrix { return dense.ByRows(k.n, k.n, a[:k.n*k.n]) }

// unpack stores the matrix that a cone's entries stand for, and returns it.
func (k *semidefinite) unpack(a, v []float64) []float64 {
	for i := range k.n {
		for j, x := range v[:i] {
			a[i*k.n+j], a[j*k.n+i] = x*(1/math.Sqrt2), x*(1/math.Sqrt2)
		}
		a[i*k.n+i], v = v[i], v[i+1:]
	}
	return a[:k.n*k.n]
}

// addPacked adds t times the symmetric part of a to a cone's entries.
func (k *semidefinite) addPacked(v []float64, t float64, a []float64) {
	for i := range k.n {
		for j := range i {
			v[j] += t * (1 / math.Sqrt2) * (a[i*k.n+j] + a[j*k.n+i])
		}
		v[i], v = v[i]+t*a[i*k.n+i], v[i+1:]
	}
}

func (k *semidefinite) setCenter(s []float64) float64 {
	for i := range k.n {
		s[i*(i+3)/2] = 1
	}
	return float64(k.n)
}

func (k *semidefinite) scale(ctx context.Context, s, z []float64, _ float64) bool {
	copy(k.rootZ, k.unpack(k.z, z))
	if !k.workspace.invertRoot(ctx, k.view(k.unpack(k.rootS, s))) || !k.workspace.invertRoot(ctx, k.view(k.rootZ)) {
		return false
	}
	clear(k.inverse)
	k.workspace.multiply(ctx, k.view(k.inverse), 1, k.view(k.rootS).T(), k.view(k.rootS))
	return true
}

// A matrix with fewer than one entry in this many is multiplied entry by entry.
const sparsityRatio = 8

// sandwich returns left·V·S⁻¹.
func (k *semidefinite) sandwich(ctx context.Context, left, v []float64) []float64 {
	if k.workspace.isExtended {
		return k.sandwichExtended(left, v, nil)
	}
	n, entries := k.n, 0
	for _, x := range v {
		if x != 0 {
			entries++
		}
	}
	full, half := k.unpack(k.workspace.first, v), k.workspace.second[:n*n]
	clear(half)
	if sparsityRatio*entries > len(v) {
		k.workspace.multiply(ctx, k.view(half), 1, k.view(full), k.view(k.inverse))
	} else {
		for at, x := range full {
			if x != 0 {
				kernel.Axpy(x, k.inverse[at%n*n:][:n], half[at/n*n:][:n])
			}
		}
	}
	clear(full)
	k.workspace.multiply(ctx, k.view(full), 1, k.view(left), k.view(half))
	return full
}

// divide stores H⁻¹v in dst.
func (k *semidefinite) divide(ctx context.Context, dst, v []float64) {
	clear(dst)
	k.addPacked(dst, 1, k.sandwich(ctx, k.z, v))
}

// correct adds μS⁻¹ − ΔZ·ΔS·S⁻¹.
func (k *semidefinite) correct(ctx context.Context, target, deltaS, deltaZ []float64, mu, trust float64) {
	k.addPacked(target, mu, k.inverse)
	k.addPacked(target, -trust, k.sandwich(ctx, k.unpack(k.workspace.left, deltaZ), deltaS))
}

func (k *semidefinite) maxStepLength(_, _, deltaS, deltaZ []float64, limit float64) float64 {
	fall := k.workspace.computeInverseStep(k.n, k.rootS, k.unpack(k.workspace.first, deltaS), 1/limit)
	return 1 / k.workspace.computeInverseStep(k.n, k.rootZ, k.unpack(k.workspace.first, deltaZ), fall)
}
