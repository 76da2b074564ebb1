package kkt

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/qp/internal/form"
	"github.com/admm/admm/sparse"
)

const (
	// A solve cuts the residual of the last solution by this factor, in at most maxPasses
	// steps. As the right-hand sides settle, that grows ever more exact.
	reduction, maxPasses = 0.25, 200
	// A product is split among the threads in pieces of about this many entries.
	pieceEntries = 1 << 17
)

// indirect is a [System] without a factorization. It eliminates the rows, and runs conjugate
// gradients on P + diag(d₁) + Aᵀdiag(1/d₂)A, preconditioned by its diagonal. Each solve
// starts from the last, and is inexact.
type indirect struct {
	problem *form.Problem
	threads int
	team    kernel.Team
	ended   func() error // the context of the last Factor, which ends a long solve early

	passes int // of the last solve

	d                                      []float64
	x, inverse, residual, direction, image []float64
	scaled, curved, rows                   []float64
}

// NewIndirect returns a system on conjugate gradients, which needs no analysis.
func (f *Factory) NewIndirect(p *form.Problem) Inexact {
	s := &indirect{
		problem: p, threads: kernel.Threads(f.Threads), d: make([]float64, p.N+p.M), rows: make([]float64, p.M),
	}
	form.Allocate(p.N, &s.x, &s.inverse, &s.residual, &s.direction, &s.image, &s.scaled, &s.curved)
	return s
}

// Factor implements [System].
func (s *indirect) Factor(ctx context.Context, d []float64) error {
	p := s.problem
	copy(s.d, d)
	for j := range p.N {
		sum := d[j] + p.P.At(j, j)
		index, value := p.A.Column(j)
		for k, i := range index {
			sum += value[k] * value[k] / d[p.N+int(i)]
		}
		s.inverse[j] = 1 / sum
	}
	s.ended = ctx.Err
	return ctx.Err()
}

// transposed stores mᵀx in dst.
func (s *indirect) transposed(dst []float64, m *sparse.Matrix, x []float64) {
	pieces := 1 + m.Entries()/pieceEntries
	s.team.Run(s.threads, pieces, func(_, k int) {
		from, to := k*m.Cols/pieces, (k+1)*m.Cols/pieces
		kernel.GatherColumns(dst[from:to], m.Start[from:to+1], m.Index, m.Value, x)
	})
}

// multiply stores in image the reduced matrix times v, less Aᵀ(b/d₂) where b is given.
func (s *indirect) multiply(v, b []float64) {
	p := s.problem
	s.transposed(s.rows, p.At, v)
	if b != nil {
		floats.Sub(s.rows, b)
	}
	floats.Div(s.rows, s.d[p.N:])
	s.transposed(s.image, p.A, s.rows)
	s.transposed(s.curved, p.P, v)
	for j, d := range s.d[:p.N] {
		s.image[j] += s.curved[j] + d*v[j]
	}
}

// Solve implements [System].
func (s *indirect) Solve(x, b []float64) {
	p := s.problem
	s.multiply(s.x, b[p.N:])
	copy(x[p.N:], s.rows)
	floats.SubTo(s.residual, b[:p.N], s.image)
	size := kernel.Dot(s.residual, floats.MulTo(s.direction, s.inverse, s.residual))
	s.passes = 0
	for enough := reduction * reduction * size; size > enough && s.passes < maxPasses && s.ended() == nil; s.passes++ {
		s.multiply(s.direction, nil)
		length := size / kernel.Dot(s.direction, s.image)
		if !(length > 0 && length <= math.MaxFloat64) {
			break
		}
		kernel.Axpy(length, s.direction, s.x)
		kernel.Axpy(length, s.rows, x[p.N:])
		kernel.Axpy(-length, s.image, s.residual)
		last := size
		size = kernel.Dot(s.residual, floats.MulTo(s.scaled, s.inverse, s.residual))
		floats.AddScaledTo(s.direction, s.scaled, size/last, s.direction)
	}
	copy(x, s.x)
}

// Refine implements [System]. It does nothing, so this system cannot serve Newton steps.
func (s *indirect) Refine(_, _, _ []float64, _ int) (worst float64, steps int) { return math.Inf(1), 0 }

// Work implements [System].
func (s *indirect) Work() (factor, solve float64) {
	return estimatePassWork(s.problem), typicalPasses * estimatePassWork(s.problem)
}

// Overrun implements [Inexact].
func (s *indirect) Overrun() float64 {
	return float64(max(s.passes-typicalPasses, 0)) * estimatePassWork(s.problem)
}
