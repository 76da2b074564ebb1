package export

import (
	"iter"
	"math"

	"github.com/admm/admm/qp"
)

// SplitRows moves the upper bound of each row that has two to a new last row, unless the format holds them in one.
func (p *Program) SplitRows(holds func(Interval) bool) {
	var split []string
	for i, r := range p.Rows {
		if lower, upper := r.HasBounds(); lower && upper && !holds(r.Interval) {
			split = append(split, r.Name)
			p.Rows[i].Upper, r.Lower, r.Name = math.Inf(1), math.Inf(-1), r.Name+"_upper"
			p.Rows = append(p.Rows, r)
		}
	}
	p.addWarning("row", split, "the upper side becomes a row of its own, after the others")
}

// Equation reports whether the two bounds are one.
func Equation(s Interval) bool { return s.Lower == s.Upper }

// BoundsToRows states as rows the bounds that the format cannot give a variable. With keepZeros, it can give it those at 0.
func (p *Program) BoundsToRows(keepZeros bool) {
	var moved []string
	for j := range p.Variables {
		x, count := &p.Variables[j], len(p.Rows)
		add := func(lower, upper float64) {
			p.Rows = append(p.Rows, Row{Interval: Interval{x.Name, lower, upper}, Terms: []Term{{j, 1}}})
		}
		lower, upper := x.HasBounds()
		if lower && (x.Lower != 0 || !keepZeros) {
			add(x.Lower, math.Inf(1))
			x.Lower = math.Inf(-1)
		}
		if upper && (x.Upper != 0 || !keepZeros) {
			add(math.Inf(-1), x.Upper)
			x.Upper = math.Inf(1)
		}
		if len(p.Rows) > count {
			moved = append(moved, x.Name)
		}
	}
	p.addWarning("variable", moved, "the bounds become rows, after the others")
}

// RightHandSide returns the bound of a row that has at most one, or else zero.
func (s Interval) RightHandSide() float64 {
	switch lower, upper := s.HasBounds(); {
	case lower:
		return s.Lower
	case upper:
		return s.Upper
	}
	return 0
}

// Blocks yields the cones, and between them the runs of ordinary rows as cones with no Kind.
func (p *Program) Blocks() iter.Seq[qp.Cone] {
	return func(yield func(qp.Cone) bool) {
		end := 0
		for _, c := range p.Cones {
			if c.First > end && !yield(qp.Cone{First: end, Size: c.First - end}) || !yield(c) {
				return
			}
			end = c.First + c.Size
		}
		if end < len(p.Rows) {
			yield(qp.Cone{First: end, Size: len(p.Rows) - end})
		}
	}
}

// Entry is a coefficient in a block, at row I and column J of its matrix, or at I = J of its vector.
type Entry struct {
	I, J int
	// Variable is −1 for the constant.
	Variable int
	Value    float64
}

// Entries yields the nonzero coefficients of the block's rows less their bounds. Those of a matrix are plain, with no √2.
func (p *Program) Entries(block qp.Cone) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		i, j := 0, 0
		emit := func(variable int, v float64) bool {
			if i != j {
				v = unpack(v)
			}
			return v == 0 || yield(Entry{i, j, variable, v})
		}
		for _, r := range p.Rows[block.First:][:block.Size] {
			if !emit(-1, -r.RightHandSide()) {
				return
			}
			for _, t := range r.Terms {
				if !emit(t.J, t.C) {
					return
				}
			}
			j++
			if block.Kind != qp.Semidefinite {
				i++
			} else if j > i {
				i, j = i+1, 0
			}
		}
	}
}

// unpack returns the number that gives v when a reader multiplies it by √2.
func unpack(v float64) float64 {
	plain, _ := Preimage(v/math.Sqrt2, func(x float64) bool { return x*math.Sqrt2 == v })
	return plain
}
