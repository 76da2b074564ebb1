package tablefit

import (
	"math"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/output"
)

// resultJSON is the format of a fit's result.
type resultJSON struct {
	output.Header
	Message string `json:"message,omitzero"`
	fitJSON
	Loss       string          `json:"loss,omitzero"`
	Classes    []string        `json:"classes,omitzero"`
	Workers    *workersJSON    `json:",embed"`
	Table      *tableJSON      `json:",embed"`
	Validation *validationJSON `json:"cv,omitzero"`
	Path       []fitJSON       `json:"path,omitzero"`
}

// fitJSON is the fit at one λ. With a prediction for each class, Intercept and Coefficients are keyed by class.
type fitJSON struct {
	Lambda       output.Number `json:"lambda"`
	Objective    output.Number `json:"objective"`
	Gap          output.Number `json:"gap"`
	Nonzeros     int           `json:"nonzeros"`
	Intercept    any           `json:"intercept"`
	Coefficients any           `json:"coefficients"`
}

type workersJSON struct {
	Shards int `json:"shards"`
	Rounds int `json:"rounds"`
}

type tableJSON struct {
	Rows         int      `json:"rows"`
	Features     int      `json:"features"`
	DroppedRows  int      `json:"dropped_rows"`
	ImputedCells int      `json:"imputed_cells"`
	Notes        []string `json:"notes"`
}

type validationJSON struct {
	Folds         int            `json:"folds"`
	LambdaBest    output.Number  `json:"lambda_best"`
	LambdaOneSE   output.Number  `json:"lambda_one_se"`
	HeldOutLoss   output.Number  `json:"held_out_loss"`
	Lambda        output.Numbers `json:"lambda"`
	Loss          output.Numbers `json:"loss"`
	StandardError output.Numbers `json:"standard_error"`
}

// FormatJSON returns the result as one line of JSON.
func (f *Result) FormatJSON() ([]byte, error) {
	result := resultJSON{Header: output.NewHeader(f.Status(), 0, f.Durations)}
	if f.Shards > 0 {
		result.Workers = &workersJSON{f.Shards, f.Rounds}
	}
	if len(f.Path) == 0 {
		nan := output.Number(math.NaN())
		result.fitJSON = fitJSON{Lambda: nan, Objective: nan, Gap: nan, Coefficients: struct{}{}}
		return output.MarshalLine(&result)
	}
	result.Iterations, result.fitJSON = f.Path[len(f.Path)-1].Iterations, f.convertFit(f.Result())
	result.Loss, result.Classes = f.Result().Loss.String(), f.Schema.Classes
	result.Table = &tableJSON{f.Rows, len(f.names), f.Dropped, f.Imputed, f.Notes}
	if f.Stop != nil {
		result.Message = f.Stop.Error()
	}
	if f.Loss != nil {
		result.Validation = &validationJSON{
			Folds: f.Folds, HeldOutLoss: output.Number(f.Loss[f.chosen]),
			LambdaBest: output.Number(f.Path[f.Best].Lambda), LambdaOneSE: output.Number(f.Path[f.OneSE].Lambda),
			Lambda: f.lambdas(), Loss: f.Loss, StandardError: f.StandardError,
		}
	}
	if !f.Single {
		for k := range f.Path {
			result.Path = append(result.Path, f.convertFit(&f.Path[k]))
		}
	}
	return output.MarshalLine(&result)
}

func (f *Result) convertFit(r *fit.Result) fitJSON {
	converted := fitJSON{
		Lambda: output.Number(r.Lambda), Objective: output.Number(r.Objective), Gap: output.Number(r.Gap),
		Nonzeros: r.Coefficients.Entries(),
	}
	if len(r.Intercepts) == 1 {
		converted.Intercept, converted.Coefficients = output.Number(r.Intercepts[0]), f.listCoefficients(r, 0)
		return converted
	}
	var intercepts output.OrderedMap[output.Number]
	var coefficients output.OrderedMap[output.OrderedMap[output.Number]]
	for k, class := range f.Schema.Classes {
		intercepts.Add(class, output.Number(r.Intercepts[k]))
		coefficients.Add(class, f.listCoefficients(r, k))
	}
	converted.Intercept, converted.Coefficients = intercepts, coefficients
	return converted
}

func (f *Result) listCoefficients(r *fit.Result, class int) (byName output.OrderedMap[output.Number]) {
	indices, values := r.Coefficients.Column(class)
	for k, j := range indices {
		byName.Add(f.names[j], output.Number(values[k]))
	}
	return byName
}
