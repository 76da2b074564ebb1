package export

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/admm/admm/qp"
)

// ConesToProducts states the second-order cones as quadratic rows, and rejects any other cone.
func (p *Program) ConesToProducts(format string) error {
	if err := p.CheckConeKinds(format, qp.SecondOrder, qp.Rotated); err != nil || len(p.Cones) == 0 {
		return err
	}
	p.restoreQuadraticRows()
	var firsts []string
	for _, c := range p.Cones {
		firsts = append(firsts, p.Rows[c.First].Name)
		p.copyCone(c)
	}
	p.Cones = nil
	p.addWarning("the cone at row", firsts, "each entry becomes a new variable, and the cone a quadratic row of those")
	return nil
}

// heads returns how many of the cone's first entries bound the norm of the others.
func heads(c qp.Cone) int {
	if c.Kind == qp.Rotated {
		return 2
	}
	return 1
}

// copyCone makes each of the cone's rows an equation with a new variable s, and adds
// the row Σsᵢ² ≤ s₀² or Σsᵢ² ≤ 2s₀s₁.
func (p *Program) copyCone(c qp.Cone) {
	first, count := len(p.Variables), heads(c)
	cone := Row{Interval: Interval{p.Rows[c.First].Name + "_cone", math.Inf(-1), 0}, Products: []Product{{first, first + count - 1, -float64(count)}}}
	for k := range c.Size {
		r, s := &p.Rows[c.First+k], Variable{Lower: 0, Upper: math.Inf(1)}
		s.Name = r.Name + "_entry"
		if k >= count {
			s.Lower, cone.Products = math.Inf(-1), append(cone.Products, Product{first + k, first + k, 1})
		}
		p.Variables = append(p.Variables, s)
		r.Terms, r.Upper = append(r.Terms, Term{first + k, -1}), r.Lower
	}
	if c.Size > count {
		p.Rows = append(p.Rows, cone)
	}
}

// restoreQuadraticRows undoes the builder's work, last row first: it stated each quadratic row
// through one more variable, τ, and one more cone.
func (p *Program) restoreQuadraticRows() {
	sourceRows := map[string]int{}
	for i, r := range p.Rows {
		if lower, upper := r.HasBounds(); lower != upper {
			sourceRows[qp.AuxiliaryName(r.Name, 0)] = i
		}
	}
	var restored []string
	for len(p.Cones) > 0 && len(restored) < p.auxiliaryCount {
		c, tau := p.Cones[len(p.Cones)-1], len(p.Variables)-1
		i, found := sourceRows[p.Rows[c.First].Name]
		if !found || c.First+c.Size != len(p.Rows) || p.Variables[tau].Name != p.Rows[c.First].Name {
			break
		}
		sourceRow, sign := &p.Rows[i], 1.0
		if lower, _ := sourceRow.HasBounds(); lower {
			sign = -1
		}
		for _, r := range []*Row{sourceRow, &p.Rows[c.First], &p.Rows[c.First+heads(c)-1]} {
			r.Terms = slices.DeleteFunc(r.Terms, func(t Term) bool { return t.J == tau })
		}
		sourceRow.Products = multiplyOut(p.Rows[c.First:], heads(c), sign)
		restored = append(restored, sourceRow.Name)
		p.Rows, p.Variables, p.Cones = p.Rows[:c.First], p.Variables[:tau], p.Cones[:len(p.Cones)-1]
	}
	slices.Reverse(restored)
	p.addWarning("row", restored, "the quadratic terms are multiplied out from their factor, so rounding may change a coefficient that has many digits")
}

// Factoring and multiplying out lose at most about this fraction of the terms in a sum.
const factorRounding = 0x1p-49

// multiplyOut returns sign times the sum of the squares of the later entries, less the heads' s₀² or 2s₀s₁.
// Each coefficient is the shortest within its rounding error.
func multiplyOut(entries []Row, heads int, sign float64) (products []Product) {
	sums := map[[2]int]struct{ value, size float64 }{}
	add := func(scale float64, left, right []Term) {
		for _, s := range left {
			for _, t := range right {
				at, term := [2]int{min(s.J, t.J), max(s.J, t.J)}, scale*s.C*t.C
				sum := sums[at]
				sum.value, sum.size = sum.value+term, sum.size+math.Abs(term)
				sums[at] = sum
			}
		}
	}
	add(-sign*float64(heads), entries[0].Terms, entries[heads-1].Terms)
	for _, r := range entries[heads:] {
		add(sign, r.Terms, r.Terms)
	}
	for _, at := range slices.SortedFunc(maps.Keys(sums), func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) }) {
		fits := func(v float64) bool { return math.Abs(v-sums[at].value) <= factorRounding*sums[at].size }
		if !fits(0) {
			c, _ := Preimage(sums[at].value, fits)
			products = append(products, Product{at[0], at[1], c})
		}
	}
	return products
}
