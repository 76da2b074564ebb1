package cbf

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/admm/admm/format/internal/export"
	"github.com/admm/admm/qp"
)

// Write writes the model in version 3 of the format. All its variables are scalar ones, and its
// semidefinite cones follow its other rows. The notes tell what it had to restate. A model that
// the format cannot express gives an error that matches admm.ErrInvalid, and no text.
func Write(w io.Writer, model *qp.Model) (notes []string, err error) {
	p, err := export.New(model)
	if err != nil {
		return nil, err
	}
	if err := p.CheckLinearObjective("CBF"); err != nil {
		return nil, err
	}
	p.DropNames("CBF")
	p.SplitRows(export.Equation)
	p.BoundsToRows(true)
	f := writer{Program: p, sections: map[string]*section{}}
	f.addVariables()
	for block := range p.Blocks() {
		if block.Kind == qp.Semidefinite {
			f.addMatrix(block)
		} else if err := f.addRows(block); err != nil {
			return nil, err
		}
	}
	return p.Notes, f.write(export.NewText(w))
}

// A writer collects the sections, since each starts with a count.
type writer struct {
	*export.Program
	sections map[string]*section
}

// A section has count items. In a list of cones, these have total entries or weights between them.
type section struct {
	count, total int
	text         strings.Builder
}

func (f *writer) section(keyword string) *section {
	if f.sections[keyword] == nil {
		f.sections[keyword] = new(section)
	}
	return f.sections[keyword]
}

// add appends an item, and returns its index.
func (s *section) add(size int, tokens ...any) int {
	fmt.Fprintln(&s.text, tokens...)
	s.count, s.total = s.count+1, s.total+size
	return s.count - 1
}

// addLinear lists the linear cones of count intervals, joining neighbours of one kind.
func (s *section) addLinear(count int, interval func(int) export.Interval) {
	for start, i := 0, 1; i <= count; i++ {
		if kind := linearKind(interval(start)); i == count || linearKind(interval(i)) != kind {
			s.add(i-start, kind, i-start)
			start = i
		}
	}
}

func linearKind(s export.Interval) string {
	switch lower, upper := s.HasBounds(); {
	case lower && upper:
		return "L="
	case lower:
		return "L+"
	case upper:
		return "L-"
	}
	return "F"
}

func (f *writer) addVariables() {
	f.section("VAR").addLinear(len(f.Variables), func(j int) export.Interval { return f.Variables[j].Interval })
	for j, x := range f.Variables {
		if x.Cost != 0 {
			f.section("OBJACOORD").add(0, j, export.Number(x.Cost))
		}
	}
}

func (f *writer) addRows(block qp.Cone) error {
	rows := f.section("CON")
	for e := range f.Entries(block) {
		if e.Variable < 0 {
			f.section("BCOORD").add(0, rows.total+e.I, export.Number(e.Value))
		} else {
			f.section("ACOORD").add(0, rows.total+e.I, e.Variable, export.Number(e.Value))
		}
	}
	if block.Kind == "" {
		rows.addLinear(block.Size, func(i int) export.Interval { return f.Rows[block.First+i].Interval })
	}
	for name, kind := range kinds {
		if kind == block.Kind {
			rows.add(block.Size, name, block.Size)
		}
	}
	for name, kind := range powerKinds {
		if kind == block.Kind {
			weights, err := powerWeights(block.Alpha)
			if err != nil {
				return err
			}
			rows.add(block.Size, fmt.Sprintf("@%d:%s", f.section(name+"CONES").add(2, "2\n"+weights), name), block.Size)
		}
	}
	return nil
}

// powerWeights returns the lines of α and 1 − α, whose sum rounds to 1. A power of two
// brings a small one within the reader's range.
func powerWeights(alpha float64) (string, error) {
	const lift = 1 << 23 // the last below largestWeight
	for _, scale := range []float64{1, lift} {
		if scale*min(alpha, 1-alpha) >= 1/largestWeight {
			return export.Number(scale*alpha) + "\n" + export.Number(scale*(1-alpha)), nil
		}
	}
	return "", export.Errorf("a power cone's α of %v is too near 0 or 1 to be read back", alpha)
}

func (f *writer) addMatrix(block qp.Cone) {
	k := f.section("PSDCON").add(0, block.Order())
	for e := range f.Entries(block) {
		if e.Variable < 0 {
			f.section("DCOORD").add(0, k, e.I, e.J, export.Number(e.Value))
		} else {
			f.section("HCOORD").add(0, k, e.Variable, e.I, e.J, export.Number(e.Value))
		}
	}
}

func (f *writer) write(text export.Text) error {
	list := func(keywords ...string) {
		for _, keyword := range keywords {
			switch s := f.section(keyword); {
			case s.count == 0:
			case slices.Contains([]string{"POWCONES", "POW*CONES", "VAR", "CON"}, keyword):
				header := [2]int{s.total, s.count}
				if strings.HasPrefix(keyword, "POW") {
					slices.Reverse(header[:])
				}
				text.Printf("\n%s\n%d %d\n%s", keyword, header[0], header[1], &s.text)
			default:
				text.Printf("\n%s\n%d\n%s", keyword, s.count, &s.text)
			}
		}
	}
	sense := "MIN"
	if f.Maximize {
		sense = "MAX"
	}
	text.Printf("VER\n3\n")
	list("POWCONES", "POW*CONES")
	text.Printf("\nOBJSENSE\n%s\n", sense)
	list("VAR", "PSDCON", "CON", "OBJACOORD")
	if f.Constant != 0 {
		text.Printf("\nOBJBCOORD\n%s\n", export.Number(f.Constant))
	}
	list("ACOORD", "BCOORD", "HCOORD", "DCOORD")
	return text.Flush()
}
