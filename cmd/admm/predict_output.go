package main

import (
	"cmp"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/output"
)

// predictions is the outcome of admm predict. Its Table is empty if it was interrupted.
type predictions struct {
	output.Table
	status        admm.Status
	probabilities []output.Field // named by class
	notes         []string
	durations     output.Timings
}

// fill adds the predicted values, which are indices into classes if that is nonempty,
// and each class's probabilities.
func (p *predictions) fill(values []float64, probabilities [][]float64, classes []string) error {
	prediction := output.Field{Name: "prediction", Numbers: values}
	if len(classes) > 0 {
		prediction.Text = func(row int) string { return classes[int(values[row])] }
	}
	err := p.Add(prediction)
	for class, numbers := range probabilities {
		p.probabilities = append(p.probabilities, output.Field{Name: classes[class], Numbers: numbers})
		err = cmp.Or(err, p.Add(output.Field{Name: "probability_" + classes[class], Numbers: numbers}))
	}
	return err
}

type predictionsJSON struct {
	output.Header
	Notes         []string               `json:"notes"`
	IDs           output.OrderedMap[any] `json:"ids"`
	Predictions   any                    `json:"predictions"`
	Probabilities output.OrderedMap[any] `json:"probabilities"`
}

func (p *predictions) FormatJSON() ([]byte, error) {
	var prediction output.Field
	if len(p.Results) > 0 {
		prediction = p.Results[0]
	}
	return output.MarshalLine(&predictionsJSON{
		Header: output.NewHeader(p.status, 0, p.durations), Notes: p.notes,
		IDs: p.ListByName(p.IDs), Predictions: p.ListValues(prediction), Probabilities: p.ListByName(p.probabilities),
	})
}
