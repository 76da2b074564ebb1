package kkt

import (
	"context"
	"slices"

	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/sparse"
)

// Strip is some entries of K above the diagonal, in one column. Its rows increase.
type Strip struct {
	Rows   []int32
	Column int32
}

// Blocked is a [System] with further entries that change with each factorization, such as a
// cone's scaling or a Schur complement. Its nodes are the variables, the given rows, and
// then pairs of further nodes, of which the first has a row's sign and the second a variable's.
type Blocked struct {
	*direct
	// Shift is added to d for the factorization, and refinement takes it out again.
	Shift float64

	rows         int
	upper        *sparse.Matrix
	base, exact  []float64
	positions    []int32
	firstOfStrip []int
}

// NewBlocked orders and analyses K. The columns of at are its rows of A.
func (f *Factory) NewBlocked(ctx context.Context, p, at *sparse.Matrix, pairs int,
	strips []Strip) (s *Blocked, err error) {
	size := p.Cols + at.Cols + 2*pairs
	s = &Blocked{
		direct: &direct{factory: f, curvature: make([]float64, p.Cols), diagonal: make([]float64, size)},
		rows:   at.Cols, exact: make([]float64, size),
	}
	if err := s.unionPattern(ctx, ldl.Upper(p, at, nil, s.curvature), size, strips); err != nil {
		return nil, err
	}
	s.factor, err = ldl.Analyze(ctx, s.upper, ldl.Options{Threads: f.Threads})
	return s, err
}

// unionPattern adds the strips' entries to the pattern of plain.
func (s *Blocked) unionPattern(ctx context.Context, plain *sparse.Matrix, size int, strips []Strip) error {
	byColumn, total := make([]int, len(strips)), 0
	for k, strip := range strips {
		byColumn[k], s.firstOfStrip, total = k, append(s.firstOfStrip, total), total+len(strip.Rows)
	}
	slices.SortStableFunc(byColumn, func(a, b int) int { return int(strips[a].Column - strips[b].Column) })
	u, position := sparse.Zero(size, size), slices.Repeat([]int32{-1}, size)
	s.positions = make([]int32, total)
	for j := range size {
		if err := ctx.Err(); err != nil {
			return err
		}
		var rows []int32
		var values []float64
		if j < plain.Cols {
			rows, values = plain.Column(j)
		}
		first, count := u.Start[j], 0
		admit := func(rows []int32) {
			for _, i := range rows {
				if position[i] < first {
					position[i], u.Index = first, append(u.Index, i)
				}
			}
		}
		for admit(rows); count < len(byColumn) && int(strips[byColumn[count]].Column) == j; count++ {
			admit(strips[byColumn[count]].Rows)
		}
		slices.Sort(u.Index[first:])
		for e, i := range u.Index[first:] {
			position[i], u.Value = first+int32(e), append(u.Value, 0)
		}
		for e, i := range rows {
			u.Value[position[i]] = values[e]
		}
		for _, k := range byColumn[:count] {
			for e, i := range strips[k].Rows {
				s.positions[s.firstOfStrip[k]+e] = position[i]
			}
		}
		u.Start[j+1], byColumn = int32(len(u.Index)), byColumn[count:]
	}
	s.upper, s.base = u, slices.Clone(u.Value)
	return nil
}

// Clear sets the strips' entries to zero.
func (s *Blocked) Clear() { copy(s.upper.Value, s.base) }

// Add adds values to a strip's entries.
func (s *Blocked) Add(strip int, values []float64) {
	for e, at := range s.positions[s.firstOfStrip[strip]:][:len(values)] {
		s.upper.Value[at] += values[e]
	}
}

// setDiagonal computes K's diagonal, as it is and with the shift.
func (s *Blocked) setDiagonal(d []float64) {
	n := len(s.curvature)
	for i, v := range d {
		sign := 1.0
		if i < n {
			v += max(s.curvature[i], 0)
		} else if i < n+s.rows || (i-n-s.rows)%2 == 0 {
			sign = -1
		}
		s.exact[i], s.diagonal[i] = sign*v, sign*(v+s.Shift+roundedPivot*v)
	}
}

// Factor implements [System]. It is never free.
func (s *Blocked) Factor(ctx context.Context, d []float64) error {
	s.setDiagonal(d)
	s.factory.FactorizationCount++
	s.factor.SetValues(s.upper.Value)
	_, err := s.factor.Factor(ctx, s.diagonal)
	return err
}

// A block's diagonal is raised by this fraction, so that rounding leaves it definite.
const roundedPivot = 1e-15

// Refine implements [System].
func (s *Blocked) Refine(x, b, weight []float64, maxSteps int) (worst float64, steps int) {
	return s.refiner.Refine(s.factor, x, b, s.exact, weight, maxSteps)
}
