package model

import (
	"github.com/admm/admm/fit"
	"github.com/admm/admm/table"
)

// NewData returns an encoded table as the data of a fit or a prediction. X is a [fit.Columns] that shares the values of e.
func NewData(e *table.Encoded) fit.Data {
	x := fit.Columns{N: e.Rows, Columns: make([]fit.Column, len(e.Columns))}
	for j, column := range e.Columns {
		x.Columns[j] = fit.Column(column)
	}
	return fit.Data{X: x, Y: e.Y, Weights: e.Weights}
}
