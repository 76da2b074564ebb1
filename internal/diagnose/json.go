package diagnose

import (
	"slices"

	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/qp"
)

// resultJSON is the stored format of a solution.
type resultJSON struct {
	output.Header
	Objective output.Number `json:"objective"`
	Errors    struct {
		Primal output.Number `json:"primal"`
		Dual   output.Number `json:"dual"`
		Gap    output.Number `json:"gap"`
	} `json:"errors"`
	Method         qp.Method   `json:"method"`
	Factorizations int         `json:"factorizations"`
	Stages         []stageJSON `json:"stages"`
	Notes          []string    `json:"notes"`
	CrossedRows    []string    `json:"crossed_rows,omitzero"`
	CrossedBounds  []string    `json:"crossed_bounds,omitzero"`
	iterateJSON
	Violation output.Numbers `json:"violation,omitzero"`
}

// iterateJSON is the part of a result that a warm start reads. A null reads as zero.
type iterateJSON struct {
	Variables []string       `json:"variables"`
	Rows      []string       `json:"rows"`
	X         output.Numbers `json:"x"`
	Y         output.Numbers `json:"y"`
	Z         output.Numbers `json:"z"`
	Auxiliary auxiliaryJSON  `json:"auxiliary,omitzero"`
}

type stageJSON struct {
	Name       string `json:"name"`
	Iterations int    `json:"iterations"`
}

// auxiliaryJSON is the part of the iterate that the file's own names do not hold. A warm start needs it.
type auxiliaryJSON struct {
	Variables []string       `json:"variables"`
	Rows      []string       `json:"rows"`
	X         output.Numbers `json:"x"`
	Y         output.Numbers `json:"y"`
}

// FormatJSON returns the result as one line of JSON.
func (s Solution) FormatJSON() ([]byte, error) {
	variableCount, rowCount := s.Model.Declared()
	durations := output.Timings{Read: s.Read, Setup: s.SetupTime, Solve: s.SolveTime}
	result := resultJSON{
		Header:    output.NewHeader(s.Status, s.Iterations, durations),
		Objective: output.Number(s.Objective), Method: s.Method, Factorizations: s.Factorizations,
		Notes:     slices.Concat(s.ReadNotes, s.Notes),
		Variables: s.Model.Variables[:variableCount], Rows: s.Model.Rows[:rowCount],
		X: s.values(), Y: s.rowMultipliers(), Z: s.Z[:variableCount],
	}
	result.Errors.Primal = output.Number(s.Primal)
	result.Errors.Dual = output.Number(s.Dual)
	result.Errors.Gap = output.Number(s.Gap)
	for _, stage := range s.Stages {
		result.Stages = append(result.Stages, stageJSON{stage.Name, stage.Iterations})
	}
	if s.hasCrossedBounds() {
		result.CrossedRows = selectByIndex(s.Model.Rows, s.CrossedRows)
		result.CrossedBounds = selectByIndex(s.Model.Variables, s.CrossedBounds)
	}
	if s.isUnfinished() {
		result.Violation = append(output.Numbers{}, s.violation()...)
	}
	if rowCount < len(s.Y) {
		result.Auxiliary = s.collectAuxiliary(result.Y)
	}
	return output.MarshalLine(&result)
}

// collectAuxiliary returns the auxiliary variables, and the multipliers that are absent from shown or differ from it.
func (s Solution) collectAuxiliary(shown []float64) auxiliaryJSON {
	variableCount, rowCount := s.Model.Declared()
	var indices []int
	for i, y := range s.Y {
		if i >= rowCount || y != shown[i] {
			indices = append(indices, i)
		}
	}
	return auxiliaryJSON{
		Variables: s.Model.Variables[variableCount:], X: s.X[variableCount:],
		Rows: selectByIndex(s.Model.Rows, indices), Y: selectByIndex(s.Y, indices),
	}
}
