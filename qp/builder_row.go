package qp

import (
	"math"

	"github.com/admm/admm/internal/kernel"
)

// Row is a constraint of a [Builder], or an entry of a cone. Its setters return it, so that they chain:
//
//	b.Row("budget").Add(2, x).Add(3, y).AtMost(12)
//
// The zero Row belongs to no builder, and its methods must not be called.
type Row struct {
	builder *Builder
	index   int
}

// Row declares a row with a new name. It has no terms and no bounds until they are set.
func (b *Builder) Row(name string) Row {
	index, err := b.rows.declare(name)
	return Row{b, index}.checked(err)
}

// FindRow returns the row of that name, if there is one.
func (b *Builder) FindRow(name string) (Row, bool) {
	if index, found := b.rows.find(name); found {
		return Row{b, index}, true
	}
	return Row{}, false
}

// Index returns the row's index in the model, and in a result's Y.
func (r Row) Index() int { return r.index }

// Name returns the name that the row was declared with.
func (r Row) Name() string { return r.builder.rows.names[r.index] }

// Add adds the term c·x to the row. Terms in the same variable add up.
func (r Row) Add(c float64, x Variable) Row {
	switch {
	case x.builder != r.builder:
		r.builder.fail("row %q: a term has a variable that this builder did not declare", r.Name())
	case !kernel.IsFinite(c):
		r.builder.fail("row %q: the coefficient of %q is %v", r.Name(), x.Name(), c)
	default:
		r.builder.a.Add(r.index, x.index, c)
	}
	return r
}

// Plus adds the constant c to the row. The model holds it in the row's bounds.
func (r Row) Plus(c float64) Row {
	b := r.builder
	b.offsets = extended(b.offsets, r.index+1)
	b.offsets[r.index] += c
	if !(math.Abs(b.offsets[r.index]) < Infinity/math.Sqrt2) {
		b.fail("row %q: the constant is %v", r.Name(), b.offsets[r.index])
	}
	return r
}

func (b *Builder) offset(row int) float64 {
	if row < len(b.offsets) {
		return b.offsets[row]
	}
	return 0
}

// Between sets lower ≤ row ≤ upper. A bound as large as [Infinity] is absent.
func (r Row) Between(lower, upper float64) Row {
	return r.checked(r.builder.rows.limit(r.index, lower, upper))
}

// AtLeast sets the lower bound and keeps the upper one.
func (r Row) AtLeast(lower float64) Row { return r.Between(lower, r.builder.rows.upper[r.index]) }

// AtMost sets the upper bound and keeps the lower one.
func (r Row) AtMost(upper float64) Row { return r.Between(r.builder.rows.lower[r.index], upper) }

// Equal makes the row an equation.
func (r Row) Equal(value float64) Row { return r.Between(value, value) }

// Soft lets the row violate its bounds by v at the cost v²/(2·compliance). Zero is hard.
func (r Row) Soft(compliance float64) Row {
	return r.checked(r.builder.rows.soften(r.index, compliance))
}

func (r Row) checked(err error) Row {
	r.builder.check("row", r.Name(), err)
	return r
}
