package admm

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/sparse"
)

const (
	// Where P is singular, this fraction of the penalty term's diagonal is added to keep the pivots nonzero.
	pivotRegularization = 1e-7
	// Refinement targets the relative residual solveAccuracy. A solve fails above maxResidualFactor times that.
	solveAccuracy, maxResidualFactor = 1e-12, 1e6
	refinementSteps                  = 20
)

var errNoMinimizer = errors.New("its step has no minimizer: the function falls along a direction that nothing penalizes")

// saddle minimizes ½xᵀ(P + diag(d))x − gᵀx + ½‖Dx − b‖² + ½‖Ax − v‖²_K through one
// sparse factorization of
//
//	[ P + diag(d)   Dᵀ    Aᵀ         ]
//	[ D            −I                ]
//	[ A                  −(I/ρ + C)  ]
//
// The ordering eliminates whichever side is cheaper.
type saddle struct {
	spring  *Spring // or nil
	n, data int     // the numbers of variables, and of rows of D
	rows    *sparse.Matrix
	factor  *ldl.Factor
	refiner ldl.Refiner

	base      []float64 // the diagonal without d and ρ
	diagonal  []float64 // as factored
	requested []float64
	scalars   [2]float64 // the two ρ that it stands for, or NaN
	// A factorization is trusted once a solve with it needed no refinement.
	factored, regularized, trusted bool
	rhs, solution, weight          []float64
}

// newSaddle analyzes the system. dt is Dᵀ.
func newSaddle(ctx context.Context, p, dt *sparse.Matrix, spring *Spring) (*saddle, error) {
	s := &saddle{spring: spring, n: p.Cols, data: dt.Cols, rows: dt, scalars: [2]float64{math.NaN()}}
	c := sparse.Diagonal(slices.Repeat([]float64{1}, dt.Cols))
	if spring != nil {
		s.rows = concatColumns(s.n, dt, spring.A.Transpose())
		lower := spring.C.Clone()
		for k := range lower.Index {
			lower.Index[k] += int32(s.data)
		}
		c = concatColumns(s.rows.Cols, c, lower)
	}
	for _, v := range []*[]float64{&s.base, &s.diagonal, &s.requested, &s.rhs, &s.solution, &s.weight} {
		*v = make([]float64, s.n+s.rows.Cols)
	}
	var err error
	s.factor, err = ldl.Analyze(ctx, ldl.Upper(p, s.rows, c, s.base), ldl.Options{Factorizations: expectedFactorizations})
	return s, err
}

// A solve changes ρ about this often, and its many solves weigh as much again.
const expectedFactorizations = 10

// setDiagonal takes d, which is rho if diagonal is nil, and the current ρ of s.spring.
func (s *saddle) setDiagonal(rho float64, diagonal []float64) {
	scalars := [2]float64{rho, 0}
	if s.spring != nil {
		scalars[1] = s.spring.Rho()
	}
	if diagonal == nil && scalars == s.scalars {
		return
	}
	s.scalars = scalars
	if diagonal != nil {
		s.scalars[0] = math.NaN()
	}
	copy(s.requested, s.base)
	if diagonal != nil {
		floats.Add(s.requested[:s.n], diagonal)
	} else if rho != 0 {
		floats.AddConst(rho, s.requested[:s.n])
	}
	if s.spring != nil {
		floats.AddConst(-1/s.spring.Rho(), s.requested[s.n+s.data:])
	}
	if !slices.Equal(s.requested, s.diagonal) {
		copy(s.diagonal, s.requested)
		s.factored, s.trusted = false, false
		s.regularized = s.regularized || slices.Contains(s.diagonal, 0)
	}
}

func (s *saddle) refactor(ctx context.Context) error {
	factored := s.diagonal
	if s.regularized {
		factored = append(s.requested[:0], s.diagonal...)
		s.rows.DoNonZero(func(j, i int, a float64) { factored[j] -= pivotRegularization * a * a / s.diagonal[s.n+i] })
		minPivot := cmp.Or(roundingTolerance*kernel.MaxAbs(factored[:s.n]), 1)
		for j := range s.n {
			factored[j] = max(factored[j], minPivot)
		}
	}
	repaired, err := s.factor.Factor(ctx, factored)
	s.factored = err == nil
	if repaired > 0 && !s.regularized {
		s.regularized = true
		return s.refactor(ctx)
	}
	return err
}

// solve stores the minimizer in x.
func (s *saddle) solve(ctx context.Context, x, g, b, v []float64) error {
	copy(s.rhs, g)
	copy(s.rhs[s.n:], b)
	copy(s.rhs[s.n+s.data:], v)
	for {
		if !s.factored {
			if err := s.refactor(ctx); err != nil {
				return err
			}
		}
		s.factor.Solve(s.solution, s.rhs)
		if s.trusted || s.refine() {
			copy(x, s.solution)
			return nil
		}
		if s.regularized {
			return errNoMinimizer
		}
		s.regularized, s.factored = true, false
	}
}

// refine reports whether it reached a usable solution. It measures the equations of
// x against their terms, and those of the rows against theirs.
func (s *saddle) refine() bool {
	terms := s.weight
	for i, x := range s.solution {
		s.requested[i] = math.Abs(s.rhs[i]) + math.Abs(s.diagonal[i]*x)
	}
	maxRowTerm := 0.0
	for i, y := range s.solution[s.n:] {
		_, row := s.rows.Column(i)
		maxRowTerm = max(maxRowTerm, kernel.MaxAbs(row)*math.Abs(y))
	}
	sizes := [2]float64{max(kernel.MaxAbs(s.requested[:s.n]), maxRowTerm), kernel.MaxAbs(s.requested[s.n:])}
	if sizes[0]+sizes[1] == 0 {
		return true
	}
	// A solution that is huge only because a pivot was regularized must not set the scale.
	if !s.regularized {
		sizes[1] = max(sizes[1], kernel.MaxAbs(s.rows.Value)*kernel.MaxAbs(s.solution[:s.n]))
	}
	for i := range terms {
		terms[i] = 1 / (solveAccuracy * cmp.Or(sizes[min(i/s.n, 1)], sizes[0], sizes[1]))
	}
	worst, steps := s.refiner.Refine(s.factor, s.solution, s.rhs, s.diagonal, terms, refinementSteps)
	s.trusted = steps == 0 && !s.regularized
	return worst <= maxResidualFactor
}
