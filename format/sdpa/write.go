package sdpa

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/admm/admm/format/internal/export"
	"github.com/admm/admm/qp"
)

// Write writes the model in the sparse SDPA format. Its ordinary rows and its bounds become
// diagonal blocks. The notes tell what it had to restate. A model that the format cannot express
// gives an error that matches admm.ErrInvalid, and no text.
func Write(w io.Writer, model *qp.Model) (notes []string, err error) {
	p, err := export.New(model)
	if err != nil {
		return nil, err
	}
	p.DropNames("SDPA")
	p.SplitRows(func(export.Interval) bool { return false })
	p.BoundsToRows(false)
	if err := cmp.Or(p.CheckLinearObjective("SDPA"), p.CheckConeKinds("SDPA", qp.Semidefinite),
		checkRepresentable(p)); err != nil {
		return nil, err
	}
	text, blocks := export.NewText(w), slices.Collect(p.Blocks())
	var sizes, costs []string
	for _, block := range blocks {
		size := -block.Size
		if block.Kind == qp.Semidefinite {
			size = block.Order()
		}
		sizes = append(sizes, strconv.Itoa(size))
	}
	for _, x := range p.Variables {
		costs = append(costs, export.Number(x.Cost))
	}
	text.Printf("%d\n%d\n%s\n%s\n", len(costs), len(sizes), strings.Join(sizes, " "), strings.Join(costs, " "))
	for k, block := range blocks {
		for e := range p.Entries(block) {
			if block.Kind == "" {
				e.Value *= direction(p.Rows[block.First+e.I].Interval)
			}
			if e.Variable < 0 {
				e.Value = -e.Value // F₀ is subtracted
			}
			if e.Value != 0 {
				text.Printf("%d %d %d %d %s\n", e.Variable+1, k+1, e.J+1, e.I+1, export.Number(e.Value))
			}
		}
	}
	return p.Notes, text.Flush()
}

func checkRepresentable(p *export.Program) error {
	switch {
	case p.Maximize:
		return export.Errorf("SDPA only minimizes; CBF can maximize")
	case p.Constant != 0:
		return export.Errorf("SDPA has no constant in the objective; CBF does")
	case len(p.Variables) == 0 || len(p.Rows) == 0:
		return export.Errorf("SDPA needs a variable, and a row or a bound")
	}
	return nil
}

// direction is the factor that makes a row less its bound nonnegative. A row with no bound becomes 0 ≥ 0.
func direction(s export.Interval) float64 {
	switch lower, upper := s.HasBounds(); {
	case lower:
		return 1
	case upper:
		return -1
	}
	return 0
}
