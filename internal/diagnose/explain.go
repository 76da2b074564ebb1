package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

// A certificate's entry below negligibleFraction times its largest entry is rounding error, and is not listed.
const negligibleFraction = 1e-7

// An explanation is a list, of which the summary and the report each show the start.
type explanation struct {
	title  string
	header []string
	count  int
	cells  func(k int) []string
	advice []string // lines that follow the list
}

// explanations returns the lists that explain s.Status.
func (s Solution) explanations() []explanation {
	switch {
	case s.hasCrossedBounds():
		return []explanation{s.listCrossedBounds()}
	case s.Status == admm.Infeasible:
		return []explanation{s.listConflict()}
	case s.Status == admm.Unbounded:
		return []explanation{s.listRay()}
	case len(s.X) == 0:
		return nil
	}
	lists := []explanation{s.valueList()}
	if s.Status != admm.Optimal {
		lists = append(lists, s.violatedRows())
	}
	if s.Model.RowCompliance != nil || s.Model.BoundCompliance != nil {
		lists = append(lists, s.violatedSoftRows())
	}
	return lists
}

// limits are the rows of a model, or the bounds of its variables, with their multipliers.
type limits struct {
	noun, flag                           string
	names                                []string
	lower, upper, compliance, multiplier []float64
}

func (s Solution) rows() *limits {
	m := s.Model
	return &limits{"row", "--soft", m.Rows, m.RowLower, m.RowUpper, m.RowCompliance, s.Y}
}

func (s Solution) bounds() *limits {
	m := s.Model
	return &limits{"bound", "--soft-bounds", m.Variables, m.Lower, m.Upper, m.BoundCompliance, s.Z}
}

// A reportRow is a row or a bound worth showing. Its size sets its rank.
type reportRow struct {
	*limits
	index int
	size  float64
	cone  *qp.Cone // non-nil if the entry represents the cone that starts at this row
}

// activeBound returns the upper bound if the multiplier is positive, and otherwise the lower bound.
func (f reportRow) activeBound() (relation string, value float64) {
	switch i := f.index; {
	case f.lower[i] == f.upper[i]:
		return "=", f.lower[i]
	case f.multiplier[i] > 0:
		return "<=", f.upper[i]
	default:
		return ">=", f.lower[i]
	}
}

func (f reportRow) cells() []string {
	if f.cone != nil {
		return f.coneCells()
	}
	relation, value := f.activeBound()
	return []string{f.noun, f.names[f.index], fmt.Sprintf("%s %.10g", relation, value+0)}
}

// rankBySize sorts entries by descending size, and drops those whose size is at most fraction times the largest.
func rankBySize(entries []reportRow, fraction float64) []reportRow {
	slices.SortStableFunc(entries, func(a, b reportRow) int { return cmp.Compare(b.size, a.size) })
	if end := slices.IndexFunc(entries, func(f reportRow) bool { return f.size <= fraction*entries[0].size }); end >= 0 {
		return entries[:end]
	}
	return entries
}

func (s Solution) listCrossedBounds() explanation {
	var crossed []reportRow
	for _, i := range s.CrossedRows {
		crossed = append(crossed, reportRow{limits: s.rows(), index: i})
	}
	for _, j := range s.CrossedBounds {
		crossed = append(crossed, reportRow{limits: s.bounds(), index: j})
	}
	return explanation{
		title: "These have a lower bound above their upper bound; correct them in the file", header: buildRowHeader(),
		count: len(crossed),
		cells: func(k int) []string {
			f := crossed[k]
			return []string{f.noun, f.names[f.index], fmt.Sprintf(">= %v and <= %v", f.lower[f.index], f.upper[f.index])}
		},
	}
}

// buildRowHeader returns the column names of a reportRow, followed by more.
func buildRowHeader(more ...string) []string {
	return append([]string{"kind", "name", "limit"}, more...)
}

// listConflict lists the rows, cones and bounds of the Farkas vector, by their weight in AᵀY + Z.
func (s Solution) listConflict() explanation {
	var conflict []reportRow
	rows, bounds := s.rows(), s.bounds()
	for i, norm := range rowNorms(s.Model) {
		conflict = append(conflict, reportRow{limits: rows, index: i, size: math.Abs(s.Y[i]) * cmp.Or(norm, 1)})
	}
	conflict = s.mergeCones(conflict)
	for j, z := range s.Z {
		conflict = append(conflict, reportRow{limits: bounds, index: j, size: math.Abs(z)})
	}
	conflict = rankBySize(conflict, negligibleFraction)
	conic := s.Model.ConicRows()
	isConic := func(f reportRow) bool { return f.limits == rows && conic[f.index] }
	list := explanation{title: "These conflict", header: buildRowHeader(), count: len(conflict),
		cells: func(k int) []string {
			f := conflict[k]
			if relation, _ := f.activeBound(); isConic(f) && f.cone == nil && relation == "=" {
				return []string{f.noun, f.names[f.index], "in a power cone"}
			}
			return f.cells()
		}}
	soft := slices.DeleteFunc(slices.Clone(conflict), isConic) // a cone cannot be softened
	if len(soft) == 0 {
		return list
	}
	first := soft[max(0, slices.IndexFunc(soft, func(f reportRow) bool { return f.limits == rows }))]
	advice := "To see what must be violated, soften one with " + softFlag(first.flag, first.names[first.index])
	if first.limits == rows && len(s.Model.Cones) > 0 {
		list.advice = []string{advice + ". A smaller number is stiffer."}
	} else {
		list.advice = []string{
			advice + ",",
			fmt.Sprintf("or every %s with %s '*=1'. A smaller number is stiffer.", first.noun, first.flag),
		}
	}
	return list
}

// rowNorms returns the largest coefficient of each row.
func rowNorms(model *qp.Model) []float64 {
	norms := make([]float64, len(model.Rows))
	if a, ok := model.A.(*sparse.Matrix); ok {
		a.DoNonZero(func(i, _ int, v float64) { norms[i] = max(norms[i], math.Abs(v)) })
	}
	return norms
}

func (s Solution) listRay() explanation {
	var components []reportRow
	for j, d := range s.values() {
		components = append(components, reportRow{index: j, size: math.Abs(d)})
	}
	components = rankBySize(components, negligibleFraction)
	return explanation{
		title: "These variables diverge together, at these rates", header: []string{"variable", "direction", "rate"},
		count: len(components),
		cells: func(k int) []string {
			j, direction := components[k].index, "rises"
			if s.X[j] < 0 {
				direction = "falls"
			}
			return []string{s.Model.Variables[j], direction, output.FormatNumber(components[k].size / components[0].size)}
		},
		advice: []string{"A bound or a row that limits them may be missing."},
	}
}

// violatedSoftRows lists the violated soft rows and bounds. Each violation is compliance × multiplier.
func (s Solution) violatedSoftRows() explanation {
	var violated []reportRow
	for _, l := range []*limits{s.rows(), s.bounds()} {
		for i, c := range l.compliance {
			f := reportRow{limits: l, index: i, size: math.Abs(c * l.multiplier[i])}
			// For c < 1 the test is on the multiplier, since the violation c × multiplier may be below the tolerance.
			if _, bound := f.activeBound(); f.size > s.Tolerance*(1+math.Abs(bound))*min(c, 1) {
				violated = append(violated, f)
			}
		}
	}
	return listViolations(violated, "Violated soft constraints", "No soft row or bound is violated.")
}

// violatedRows lists the rows that an unfinished iterate violates by more than the tolerance.
func (s Solution) violatedRows() explanation {
	var violated []reportRow
	rows := s.rows()
	rows.multiplier = s.violation() // its sign selects the bound
	for i, v := range rows.multiplier {
		f := reportRow{limits: rows, index: i, size: math.Abs(v)}
		if _, bound := f.activeBound(); f.size > s.Tolerance*(1+math.Abs(bound)) {
			violated = append(violated, f)
		}
	}
	if len(s.Model.Cones) > 0 { // whose rows have no violation of their own
		return listViolations(violated, "It violates these rows", "Outside the cones, it violates no row.")
	}
	return listViolations(violated, "It violates these rows", "It violates no row, but is not proven to be the best.")
}

// listViolations lists entries, whose size is their violation of a bound. Without violations it returns the text
// none.
func listViolations(entries []reportRow, title, none string) explanation {
	entries = rankBySize(entries, 0)
	if len(entries) == 0 {
		return explanation{advice: []string{none}}
	}
	return explanation{title: title, header: buildRowHeader("violation"), count: len(entries), cells: func(k int) []string {
		f, direction := entries[k], "over by "
		if f.multiplier[f.index] < 0 {
			direction = "under by "
		}
		return append(f.cells(), direction+output.FormatNumber(f.size))
	}}
}
