package qp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/certificate"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/sparse"
)

const (
	// The narrowing program is solved until a multiplier below zeroMultiplierRatio of
	// the largest is surely zero.
	narrowingTolerance, zeroMultiplierRatio = 1e-10, 1e-7
)

// NarrowConflict replaces the certificate in r, an Infeasible result of the model,
// with one whose rows and bounds are all needed, if it finds one. A solve's certificate
// tends to mix all the conflicts in a model, and this picks out one. It costs a
// linear program over the constraints that r names, within the options' limits.
// A cone's rows are kept or removed together.
func NarrowConflict(ctx context.Context, model *Model, r *Result, options Options) {
	s, err := load(model, Options{})
	if err != nil || r.Status != admm.Infeasible || len(r.Z) != s.names.n || len(r.Y) != s.names.m ||
		!s.normalize(ctx, new(Result)) {
		return
	}
	p, y := s.rotation.Problem, slices.Concat(r.Z, r.Y)
	s.rotation.Rotate(y[p.N:])
	program, entries, err := buildMinRelaxation(p, y)
	if err != nil {
		return
	}
	found, _ := Solve(ctx, program,
		Options{Tolerance: narrowingTolerance, TimeLimit: options.TimeLimit, Threads: options.Threads})
	if found == nil || found.Status != admm.Optimal {
		return
	}
	largest := kernel.MaxAbs(found.Y)
	for k, m := range entries {
		fraction := found.Y[k] / largest
		if fraction < zeroMultiplierRatio {
			fraction = 0
		}
		floats.Scale(fraction/m.size, y[m.from:m.to])
	}
	if s.verifier.RefineCertificate(ctx, certificate.Farkas, y) {
		s.rotation.Unrotate(y[p.N:])
		copy(r.Z, y)
		copy(r.Y, y[p.N:])
	}
}

// An iisEntry is one constraint, or a cone's rows, of an infeasible subsystem, with the largest of its terms in
// Aᵀy. A cone counts as the half-space that its multipliers define, so they keep their direction.
type iisEntry struct {
	from, to int
	size     float64
}

func listIISEntries(p *form.Problem, y []float64) (entries []iisEntry) {
	cones := p.Cones
	for i := 0; i < len(y); {
		m := iisEntry{from: i, to: i + 1}
		if len(cones) > 0 && cones[0].First == i {
			m.to, cones = i+cones[0].Size, cones[1:]
		}
		for ; i < m.to; i++ {
			m.size = max(m.size, math.Abs(y[i])*constraintSize(p, i))
		}
		if m.size > 0 {
			entries = append(entries, m)
		}
	}
	return entries
}

// buildMinRelaxation returns the program: minimize t such that every bound with a nonzero multiplier in y holds
// after it is relaxed by weight·t. The vertices of its dual are the irreducible infeasible subsystems (Gleeson and
// Ryan), and irregular weights make one of them the only solution.
func buildMinRelaxation(p *form.Problem, y []float64) (program *Model, entries []iisEntry, err error) {
	entries = listIISEntries(p, y)
	program = &Model{Q: make([]float64, p.N+1), RowUpper: make([]float64, len(entries))}
	program.Q[p.N] = 1
	var a sparse.Builder
	for row, m := range entries {
		for i := m.from; i < m.to; i++ {
			scale := y[i] / m.size
			if i < p.N {
				a.Add(row, i, scale)
			} else {
				index, value := p.At.Column(i - p.N)
				for k, j := range index {
					a.Add(row, int(j), scale*value[k])
				}
			}
			program.RowUpper[row] += scale * p.Bound(i, y[i])
		}
		a.Add(row, p.N, -1-math.Mod(float64(m.from)*math.Phi, 1))
	}
	program.A, err = a.Matrix(len(entries), p.N+1)
	return program, entries, err
}

// constraintSize returns the largest coefficient of constraint i, or 1 if it has none.
func constraintSize(p *form.Problem, i int) float64 {
	if i < p.N {
		return 1
	}
	_, row := p.At.Column(i - p.N)
	return cmp.Or(kernel.MaxAbs(row), 1)
}
