package qp

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

const (
	// Products of larger coefficients leave no digits for the tolerance, or overflow.
	largestCoefficient = 1e100
	// Crossed bounds that differ by less than this fraction differ by rounding.
	sameNumber = 1e-12
)

// names gives a model's size, and names its parts in messages.
type names struct {
	n, m            int
	variables, rows []string
}

func (d names) variable(j int) string { return "variable " + label(d.variables, j) }
func (d names) row(i int) string      { return "row " + label(d.rows, i) }

func label(names []string, k int) string {
	if k < len(names) {
		return strconv.Quote(names[k])
	}
	return strconv.Itoa(k)
}

// namesOf takes the model's size from its matrices, or without them, from its vectors.
func namesOf(model *Model) (names, error) {
	d := names{variables: model.Variables, rows: model.Rows}
	d.n = max(len(model.Q), len(model.Lower), len(model.Upper), len(model.Variables))
	d.m = max(len(model.RowLower), len(model.RowUpper), len(model.Rows))
	if !sparse.IsNil(model.P) {
		_, d.n = model.P.Dims()
	}
	if !sparse.IsNil(model.A) {
		d.m, d.n = model.A.Dims()
	}
	switch {
	case d.n < 0 || d.m < 0 || d.n+d.m > sparse.MaxSize:
		return d, iterate.Invalid("%d variables and %d rows: their sum must lie between 0 and %d",
			d.n, d.m, sparse.MaxSize)
	case d.variables != nil && len(d.variables) != d.n:
		return d, iterate.Invalid("Variables has %d names for %d variables", len(d.variables), d.n)
	case d.rows != nil && len(d.rows) != d.m:
		return d, iterate.Invalid("Rows has %d names for %d rows", len(d.rows), d.m)
	}
	return d, nil
}

// matrix validates one of the model's matrices. An absent one is zero.
func (d names) matrix(field string, a mat.Matrix, rows int) (*sparse.Matrix, error) {
	if sparse.IsNil(a) {
		return sparse.Zero(rows, d.n), nil
	}
	if r, c := a.Dims(); r != rows || c != d.n {
		return nil, iterate.Invalid("%s is %d × %d, but the model needs %d × %d", field, r, c, rows, d.n)
	}
	m, err := sparse.From(a)
	if err != nil {
		return nil, iterate.Invalid("%s: %w", field, err)
	}
	if largest := kernel.MaxAbs(m.Value); largest > largestCoefficient {
		return nil, iterate.Invalid("%s has an entry of size %g; the limit is %g", field, largest, largestCoefficient)
	}
	return m, nil
}

// hessian validates P, and returns sense·P with a symmetric pattern.
func (d names) hessian(a mat.Matrix, sense float64) (*sparse.Matrix, error) {
	p, err := d.matrix("P", a, d.n)
	if err != nil || p.Entries() == 0 {
		return p, err
	}
	p, err = p.Symmetric()
	if err != nil {
		return nil, iterate.Invalid("P: %w", err)
	}
	floats.Scale(sense, p.Value)
	return p, nil
}

// A vector is one of the user's arrays, with its rules and its location in the problem.
type vector struct {
	field  string
	values []float64
	byRow  bool
	rule   rule
}

type rule int

const (
	finite rule = iota
	notNaN
	notNegative
)

// check validates the vectors that are not nil.
func (d names) check(vectors ...vector) error {
	for _, v := range vectors {
		length, name, unit := d.n, d.variable, "variables"
		if v.byRow {
			length, name, unit = d.m, d.row, "rows"
		}
		if v.values != nil && len(v.values) != length {
			return iterate.Invalid("%s has length %d, but the model has %d %s", v.field, len(v.values), length, unit)
		}
		for k, x := range v.values {
			switch {
			case math.IsNaN(x):
				return iterate.Invalid("%s of %s is NaN", v.field, name(k))
			case v.rule != notNaN && math.Abs(x) > largestCoefficient:
				return iterate.Invalid("%s of %s is %g; the limit is %g", v.field, name(k), x, largestCoefficient)
			case v.rule == notNegative && x < 0:
				return iterate.Invalid("%s of %s is %g; it may not be negative", v.field, name(k), x)
			}
		}
	}
	return nil
}

// storeBounds copies bounds, making the huge ones infinite.
func storeBounds(dst, bounds []float64) {
	for i, v := range bounds {
		dst[i] = v
		if math.Abs(v) >= Infinity {
			dst[i] = math.Copysign(math.Inf(1), v)
		}
	}
}
