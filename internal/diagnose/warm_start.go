package diagnose

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/qp"
)

// savedResult ignores the other keys of a result, so that another program's file may use them freely.
type savedResult struct {
	Version int
	Status  admm.Status
	iterateJSON
}

// ReadStart returns the iterate saved at path, in the order of the model's names.
func ReadStart(ctx context.Context, path string, model *qp.Model) (start qp.Start, notes []string, err error) {
	var saved savedResult
	if err := input.ReadFile(ctx, path, func(r io.Reader) error { return saved.decode(r, path) }); err != nil {
		return start, nil, err
	}
	if saved.Status == admm.Infeasible || saved.Status == admm.Unbounded {
		return start, []string{fmt.Sprintf("%s: an %s result holds a certificate and no iterate, so it is not used",
			path, saved.Status)}, nil
	}
	// The auxiliary part comes last, so that it overrides a row's multiplier as shown.
	more := saved.Auxiliary
	variables := findIndices(model.Variables, slices.Concat(saved.Variables, more.Variables))
	rows := findIndices(model.Rows, slices.Concat(saved.Rows, more.Rows))
	ownVariables, ownRows := model.Declared()
	newVariables, newRows := countMissing(variables[:ownVariables]), countMissing(rows[:ownRows])
	if newVariables > 0 && newVariables == ownVariables {
		return start, nil, input.Errorf(path, 0, "none of its variables is in the model, so it cannot be a warm start")
	}
	if newVariables+newRows > 0 {
		notes = []string{fmt.Sprintf("%s: lacks %s and %s of the model, which start at 0",
			path, output.FormatCount(newVariables, "variable"), output.FormatCount(newRows, "row"))}
	}
	return qp.Start{X: gatherValues(append(saved.X, more.X...), variables),
		Y: gatherValues(append(saved.Y, more.Y...), rows), Z: gatherValues(saved.Z, variables)}, notes, nil
}

func (s *savedResult) decode(r io.Reader, path string) error {
	text, err := io.ReadAll(input.Text(r))
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, s)
	if s.Version > output.ResultVersion {
		return input.Errorf(path, 0, "the result has version %d, and this program reads up to %d", s.Version, output.ResultVersion)
	}
	if err != nil {
		line := 0
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = 1 + bytes.Count(text[:syntax.Offset], []byte("\n"))
		}
		return input.Errorf(path, line, "not a result of admm solve --json: %v", err)
	}
	if len(s.X) != len(s.Variables) || s.Z != nil && len(s.Z) != len(s.Variables) || s.Y != nil && len(s.Y) != len(s.Rows) {
		return input.Errorf(path, 0, "x and z have %d and %d values for %s, and y has %d for %s",
			len(s.X), len(s.Z), output.FormatCount(len(s.Variables), "variable"), len(s.Y), output.FormatCount(len(s.Rows), "row"))
	}
	if more := s.Auxiliary; len(more.X) != len(more.Variables) || len(more.Y) != len(more.Rows) ||
		s.Y == nil && more.Y != nil {
		return input.Errorf(path, 0, "its auxiliary values do not match their names, or y is missing; remove \"auxiliary\"")
	}
	return nil
}

// findIndices returns the index in saved of each of names, or -1 if it is absent.
func findIndices(names, saved []string) (indices []int) {
	index := make(map[string]int, len(saved))
	for i, name := range saved {
		index[name] = i + 1
	}
	indices = make([]int, len(names))
	for i, name := range names {
		indices[i] = index[name] - 1
	}
	return indices
}

func countMissing(indices []int) (count int) {
	for _, index := range indices {
		if index < 0 {
			count++
		}
	}
	return count
}

func gatherValues(saved []float64, indices []int) []float64 {
	values := make([]float64, len(indices))
	for i, index := range indices {
		if index >= 0 && index < len(saved) {
			values[i] = saved[index]
		}
	}
	return values
}
