package lp

import (
	"io"
	"math"
	"strings"

	"github.com/admm/admm/format/internal/export"
	"github.com/admm/admm/qp"
)

// A sum goes on to a new line once it has passed this column.
const lineLength = 80

// These are the names that other programs read too. HiGHS ends a name at a slash or a bracket,
// starts a comment at a semicolon, and takes the start of "inflow" or "nano" for a number.
var spelling = export.Spelling{Forbidden: delimiters + typeset + `\/`, Misread: func(name string) bool {
	word := strings.ToLower(name)
	return isDigit(name[0]) || name[0] == '.' || name[0] == ';' || strings.HasPrefix(word, "inf") ||
		strings.HasPrefix(word, "nan") ||
		headings[word] != "" || word == "free" || word == "subject" || word == "such"
}, IsExpression: mayBeExpression}

// Write writes the model in CPLEX LP format. The notes tell what it had to rename or restate.
// A model that the format cannot express gives an error that matches admm.ErrInvalid, and no text.
func Write(w io.Writer, model *qp.Model) (notes []string, err error) {
	p, err := export.New(model)
	if err != nil {
		return nil, err
	}
	if err := p.ConesToProducts("LP"); err != nil {
		return nil, err
	}
	p.SplitRows(export.Equation) // few programs read a row with two comparisons
	_, rows := p.Respell(spelling)
	f := writer{Text: export.NewText(w), Program: p}
	f.writeObjective(rows.Unused("obj"))
	f.Printf("%s\n", subjectTo)
	for _, r := range p.Rows {
		f.writeRow(r)
	}
	f.Printf("%s\n", bounds)
	for _, x := range p.Variables {
		f.writeBound(x.Interval)
	}
	f.Printf("%s\n", end)
	return p.Notes, f.Flush()
}

type writer struct {
	export.Text
	*export.Program
	column int
	first  bool // the next term starts its sum
}

func (f *writer) label(name string) {
	f.Printf(" %s:", name)
	f.column, f.first = len(name), true
}

// add writes a sign and the text, on a new line if need be.
func (f *writer) add(negative bool, text string) {
	if f.column > lineLength && !f.first {
		f.Printf("\n  ")
		f.column = 0
	}
	sign := " + "
	if negative {
		sign = " - "
	} else if f.first {
		sign = " "
	}
	f.Printf("%s%s", sign, text)
	f.column, f.first = f.column+len(sign)+len(text), false
}

func (f *writer) term(c float64, factor string) {
	if size := math.Abs(c); size != 1 {
		factor = export.Number(size) + " " + factor
	}
	f.add(c < 0, factor)
}

func (f *writer) products(products []export.Product, closing string) {
	if len(products) == 0 {
		return
	}
	f.add(false, "[")
	f.first = true
	for _, p := range products {
		if x := f.Variables[p.I].Name; p.I == p.J {
			f.term(p.C, x+"^2")
		} else {
			f.term(p.C, x+" * "+f.Variables[p.J].Name)
		}
	}
	f.Printf(" %s", closing)
}

// writeObjective lists every variable, even at no cost, since their first uses give their order.
func (f *writer) writeObjective(name string) {
	if f.Name != "" {
		f.Printf("\\ %s\n", f.Name)
	}
	sense := minimize
	if f.Maximize {
		sense = maximize
	}
	f.Printf("%s\n", sense)
	f.label(name)
	for _, x := range f.Variables {
		f.term(x.Cost, x.Name)
	}
	var products []export.Product
	f.P.DoNonZero(func(i, j int, v float64) {
		if i == j {
			products = append(products, export.Product{I: j, J: i, C: v})
		} else if i > j {
			products = append(products, export.Product{I: j, J: i, C: 2 * v})
		}
	})
	f.products(products, "] / 2")
	if f.Constant != 0 {
		f.add(f.Constant < 0, export.Number(math.Abs(f.Constant)))
	}
	f.Printf("\n")
}

func (f *writer) writeRow(r export.Row) {
	f.label(r.Name)
	for _, t := range r.Terms {
		f.term(t.C, f.Variables[t.J].Name)
	}
	f.products(r.Products, "]")
	if f.first && len(f.Variables) > 0 {
		f.term(0, f.Variables[0].Name)
	}
	relation, rhs := ">=", max(r.Lower, -export.Far)
	if _, upper := r.HasBounds(); r.Lower == r.Upper {
		relation = "="
	} else if upper {
		relation, rhs = "<=", r.Upper
	}
	f.Printf(" %s %s\n", relation, export.Number(rhs))
}

func (f *writer) writeBound(x export.Interval) {
	switch lower, upper := x.HasBounds(); {
	case !lower && !upper:
		f.Printf(" %s free\n", x.Name)
	case x.Lower == x.Upper:
		f.Printf(" %s = %s\n", x.Name, export.Number(x.Lower))
	case upper:
		f.Printf(" %s <= %s <= %s\n", strings.ToLower(export.Number(x.Lower)), x.Name, export.Number(x.Upper))
	case x.Lower != 0:
		f.Printf(" %s >= %s\n", x.Name, export.Number(x.Lower))
	}
}
