package tablefit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/sparse"
)

// Objective selects the loss, the penalty and the constraints, with features named by patterns.
type Objective struct {
	Loss            fit.Loss
	L1Ratio         float64
	NoStandardize   bool
	Factor          []ColumnRule
	Group           []string
	GroupCategories bool
	Nonnegative     bool
	Lower           []ColumnRule
	Upper           []ColumnRule
	Constraint      []Constraint
}

// A ColumnRule gives a value to the features that a pattern matches.
type ColumnRule struct {
	pattern string
	Value   float64
}

// UnmarshalText reads PATTERN=NUMBER.
func (r *ColumnRule) UnmarshalText(text []byte) error {
	r.pattern, r.Value = input.CutRule(string(text))
	if r.pattern == "" || math.IsNaN(r.Value) {
		return fmt.Errorf("%q is not PATTERN=NUMBER, such as 'age*=0'", text)
	}
	return nil
}

// Features names the columns of the matrix, and the table's column that each came
// from. The two differ for the levels of a category.
type Features struct{ names, sources []string }

// matching returns the features whose own name or whose column's name matches, of which there must be one.
func (f Features) matching(flag, pattern string) ([]int, error) {
	matches := slices.Concat(input.MatchGlob(pattern, f.names), input.MatchGlob(pattern, f.sources))
	if len(matches) == 0 {
		known := slices.Values(slices.Concat(f.sources, f.names))
		return nil, input.Usagef("%s: no feature matches %s%s", flag, input.Quote(pattern), input.Suggest(pattern, known))
	}
	slices.Sort(matches)
	return slices.Compact(matches), nil
}

// assign returns each feature's value under the last rule that matches it.
func (f Features) assign(flag string, rules []ColumnRule, otherwise float64) ([]float64, error) {
	values := slices.Repeat([]float64{otherwise}, len(f.names))
	for _, rule := range rules {
		matches, err := f.matching(flag, rule.pattern)
		if err != nil {
			return nil, err
		}
		for _, j := range matches {
			values[j] = rule.Value
		}
	}
	return values, nil
}

// Options resolves the flags' patterns among the features.
func (f *Objective) Options(x Features) (o fit.Options, err error) {
	o = fit.Options{Loss: f.Loss, Ridge: 1 - f.L1Ratio, Raw: f.NoStandardize}
	o.Factors, err = x.assign("--factor", f.Factor, 1)
	if err != nil {
		return o, err
	}
	err = cmp.Or(f.group(&o, x), f.bound(&o, x), f.constrain(&o, x))
	return o, err
}

// group numbers each group by its first feature.
func (f *Objective) group(o *fit.Options, x Features) error {
	o.Groups = slices.Repeat([]int{-1}, len(x.names))
	for _, pattern := range f.Group {
		members, err := x.matching("--group", pattern)
		if err != nil {
			return err
		}
		for _, j := range members {
			if o.Groups[j] >= 0 {
				return input.Usagef("--group: %s is in two groups", input.Quote(x.names[j]))
			}
			o.Groups[j] = members[0]
		}
	}
	first := map[string]int{}
	for j, source := range x.sources {
		if f.GroupCategories && o.Groups[j] < 0 && source != x.names[j] {
			if _, seen := first[source]; !seen {
				first[source] = j
			}
			o.Groups[j] = first[source]
		}
		if head := o.Groups[j]; head >= 0 && o.Factors[head] != o.Factors[j] {
			return input.Usagef("%s and %s are in one group, so they need the same --factor", input.Quote(x.names[head]),
				input.Quote(x.names[j]))
		}
	}
	return nil
}

func (f *Objective) bound(o *fit.Options, x Features) (err error) {
	if !f.Nonnegative && len(f.Lower)+len(f.Upper) == 0 {
		return nil
	}
	floor := math.Inf(-1)
	if f.Nonnegative {
		floor = 0
	}
	o.Lower, err = x.assign("--lower", f.Lower, floor)
	if err != nil {
		return err
	}
	o.Upper, err = x.assign("--upper", f.Upper, math.Inf(1))
	if err != nil {
		return err
	}
	for j, name := range x.names {
		if o.Lower[j] > o.Upper[j] {
			return input.Usagef("the lower bound of %s, %g, is above its upper bound, %g", input.Quote(name), o.Lower[j],
				o.Upper[j])
		}
	}
	return nil
}

func (f *Objective) constrain(o *fit.Options, x Features) (err error) {
	if len(f.Constraint) == 0 {
		return nil
	}
	var a sparse.Builder
	for i, c := range f.Constraint {
		for _, t := range c.terms {
			matches, err := x.matching("--constraint "+input.Quote(c.text), t.pattern)
			if err != nil {
				return err
			}
			for _, j := range matches {
				a.Add(i, j, t.multiple)
			}
		}
		o.RowLower, o.RowUpper = append(o.RowLower, c.lower), append(o.RowUpper, c.upper)
	}
	o.A, err = a.Matrix(len(f.Constraint), len(x.names))
	if err != nil {
		return input.Usagef("--constraint: %v", err)
	}
	return nil
}
