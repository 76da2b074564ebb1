// Package dialect holds the rules that MPS and LP files share: their default
// bounds, what is rejected, and the cases where solvers disagree.
package dialect

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

// The causes for rejecting a model that is not a continuous one.
const (
	NoIntegers       = "integer variables are not supported, only continuous ones"
	NoSemicontinuous = "semi-continuous variables are not supported: like integer variables, they are not convex"
	NoSOS            = "special ordered sets (SOS) are not supported: like integer variables, they are not convex"
	NoIndicators     = "indicator constraints are not supported: they need integer variables"
	NoGeneral        = "general constraints and piecewise-linear objectives are not supported; state them as rows"
)

// UserCutWarning is the format of the warning for a user cut, given its quoted name.
const UserCutWarning = "row %s is a user cut, which by definition excludes no solution; it is kept without bounds"

// Attainable reports whether some finite value is at least lower and some is at most upper.
func Attainable(lower, upper float64) bool { return lower < qp.Infinity && upper > -qp.Infinity }

// Rename returns "name#number" for a name that is in use, made longer while find knows it.
func Rename[T any](name string, number int, find func(string) (T, bool)) string {
	for {
		name += "#" + strconv.Itoa(number)
		if _, taken := find(name); !taken {
			return name
		}
	}
}

// Variables applies a file's bounds to its variables, and notes the doubtful ones.
type Variables struct {
	Builder *qp.Builder
	Lines   *input.Lines

	// Signs are characters that no variable's name may hold, since they look like operators.
	Signs string

	pasted    error // for the first name that is not what it looks like
	suggested bool
	given     []boundLines   // by variable
	quadratic map[qp.Row]int // the line of each row's first quadratic term
}

// boundLines are the lines that set a variable's bounds, or zero.
type boundLines struct{ lower, upper int }

func (v *Variables) lines(x qp.Variable) *boundLines {
	for len(v.given) <= x.Index() {
		v.given = input.Append(v.given, boundLines{})
	}
	return &v.given[x.Index()]
}

// Mention returns the variable of that name. One that the part of the file called
// home did not declare may be a typo: it is declared with a warning.
func (v *Variables) Mention(name string, line int, home string) qp.Variable {
	if x, found := v.Builder.FindVariable(name); found {
		return x
	}
	suggestion := ""
	if !v.suggested { // only the first note is shown, and the search reads every name
		v.suggested = true
		suggestion = input.Suggest(name, func(yield func(string) bool) {
			v.Builder.Variables(func(x qp.Variable) bool { return yield(x.Name()) })
		})
	}
	v.Lines.Notef(line, "%s is not in %s, and becomes a new variable%s", input.Quote(name), home, suggestion)
	return v.Declare(name)
}

// Given reports which of x's bounds the file has set so far.
func (v *Variables) Given(x qp.Variable) (lower, upper bool) {
	return v.lines(x).lower != 0, v.lines(x).upper != 0
}

// SetLower sets x's lower bound, as the given line asks.
func (v *Variables) SetLower(x qp.Variable, value float64, line int) {
	v.lines(x.AtLeast(value)).lower = line
}

// SetUpper sets x's upper bound, as the given line asks.
func (v *Variables) SetUpper(x qp.Variable, value float64, line int) {
	v.lines(x.AtMost(value)).upper = line
}

// AddQuadratic adds c·x·y to the row, as the given line asks.
func (v *Variables) AddQuadratic(row qp.Row, c float64, x, y qp.Variable, line int) {
	if v.quadratic == nil {
		v.quadratic = map[qp.Row]int{}
	}
	if first, found := v.quadratic[row]; !found || line < first {
		v.quadratic[row] = line
	}
	row.Quadratic(c, x, y)
}

// Finish returns the model and the notes of a file whose last keyword, end, was
// just read. It reads the rest too, since a gzipped file's checksum comes last.
func (v *Variables) Finish(end string, comment byte) (*qp.Model, []string, error) {
	builder, lines := v.Builder, v.Lines
	for x := range builder.Variables {
		if _, upper := x.Bounds(); upper < 0 && v.lines(x).lower == 0 {
			lines.Notef(v.lines(x).upper, "variable %s has a negative upper bound and keeps its lower bound of 0; "+
				"some solvers make that minus infinity", input.Quote(x.Name()))
		}
	}
	noted := false
	for line, more := lines.Next(); more; line, more = lines.Next() {
		line = strings.TrimSpace(line)
		if !noted && line != "" && line[0] != comment {
			lines.Notef(lines.Number, "the text after %s is ignored", end)
			noted = true
		}
	}
	if err := cmp.Or(lines.Err(), v.pasted); err != nil {
		return nil, nil, err
	}
	model, err := builder.Model()
	if e, ok := errors.AsType[*qp.QuadraticRowError](err); ok {
		return nil, nil, input.Errorf(lines.File, v.quadratic[e.Row], "row %s: %v", input.Quote(e.Row.Name()), e.Cause)
	}
	if err != nil {
		return nil, nil, input.Errorf(lines.File, 0, "%v", err)
	}
	return model, lines.Notes(), nil
}
