package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/admm/admm/qp"
)

// countCones counts the model's cones by their kind, on one line.
func (s Solution) countCones() string {
	var kinds []qp.ConeKind
	count, order := map[qp.ConeKind]int{}, 0
	for _, c := range s.Model.Cones {
		count[c.Kind]++
		if count[c.Kind] == 1 {
			kinds = append(kinds, c.Kind)
		}
		if c.Kind == qp.Semidefinite {
			order = max(order, c.Order())
		}
	}
	parts := make([]string, len(kinds))
	for k, kind := range kinds {
		parts[k] = fmt.Sprint(count[kind], " ", kind)
		if kind == qp.Semidefinite {
			parts[k] += fmt.Sprintf(" (largest order %d)", order)
		}
	}
	return strings.Join(parts, ", ")
}

// mergeCones takes one entry per row in byRow, and merges the entries of each cone into one. It drops the auxiliary
// rows, since the row that they represent has its own entry.
func (s Solution) mergeCones(byRow []reportRow) []reportRow {
	_, rows := s.Model.Declared()
	for k, c := range s.Model.Cones {
		head := &byRow[c.First]
		for i := c.First + 1; i < c.First+c.Size; i++ {
			head.size, byRow[i].size = max(head.size, byRow[i].size), 0
		}
		head.cone = &s.Model.Cones[k]
	}
	return slices.DeleteFunc(byRow[:rows], func(f reportRow) bool { return f.size == 0 })
}

// coneCells names a cone by its first and last rows.
func (f reportRow) coneCells() []string {
	name := f.names[f.index]
	if f.cone.Size > 1 {
		name += " to " + f.names[f.index+f.cone.Size-1]
	}
	return []string{"cone", name, string(f.cone.Kind)}
}
