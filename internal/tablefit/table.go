// Package tablefit turns a table into a fitted model, and presents the fit.
package tablefit

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/format"
	"github.com/admm/admm/format/model"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/table"
)

// Columns assigns a role to the columns of a table. It is sent to workers, so its field names are part of the protocol.
type Columns struct {
	Target      string
	Weights     string
	Ignore      []string
	Categorical []string
	Missing     table.Missing
}

// Read reads the files. The column foldSource, if named, is kept as it is spelled.
func (f *Columns) Read(ctx context.Context, paths []string, foldSource string, threads int) (*table.Table, []string, error) {
	options := format.TableOptions{Threads: threads, Text: f.Categorical, Skip: f.Ignore}
	if foldSource != "" {
		options.Text = append(slices.Clone(f.Categorical), foldSource)
		options.Skip = slices.DeleteFunc(slices.Clone(f.Ignore), func(name string) bool {
			return strings.EqualFold(name, foldSource)
		})
	}
	return format.ReadTable(ctx, paths, options)
}

// Summarize counts what the table's schema depends on. The column foldSource is no feature.
func (f *Columns) Summarize(t *table.Table, loss fit.Loss, foldSource string) (*table.Summary, error) {
	options := table.Options{
		Target: f.Target, Classes: loss.Classifies(), Weights: f.Weights, Ignore: f.Ignore, Categorical: f.Categorical,
		Missing: f.Missing,
	}
	if foldSource != "" && !slices.Contains(f.Ignore, foldSource) {
		options.Ignore = append(slices.Clone(f.Ignore), foldSource)
	}
	return table.Summarize(t, options)
}

// InferSchema finds a schema that suits the loss and a model file. Its notes follow those of the reading.
func InferSchema(summary *table.Summary, loss fit.Loss, notes []string) (*table.Schema, error) {
	schema, err := summary.Schema()
	if err != nil {
		return nil, err
	}
	_, err = model.Places(schema)
	if err == nil {
		err = model.CheckClasses(schema, loss)
	}
	if err != nil {
		return nil, input.Errorf(summary.File, 0, "%v", err)
	}
	schema.Notes = append(notes, schema.Notes...)
	return schema, nil
}

// Training is a table that is ready to fit.
type Training struct {
	fit.Data
	Description
	FoldKeys []string
}

// NewTraining encodes t with schema. It overwrites the columns of t, so t must not be encoded again.
func NewTraining(t *table.Table, schema *table.Schema, loss fit.Loss, foldSource string) (*Training, error) {
	e, err := schema.Encode(t, table.EncodeOptions{Overwrite: true})
	if err != nil {
		return nil, err
	}
	data := model.NewData(e)
	out := &Training{Data: data, Description: DescribeTable(schema, e.Rows, e.Dropped, e.Imputed)}
	out.StandardDeviation = newStandardDeviationFunc(data.X.(fit.Columns), e.Weights)
	if i := slices.IndexFunc(e.Y, func(y float64) bool { return y < 0 }); i >= 0 && loss.Family == fit.Poisson {
		return nil, t.Place(tableRow(e, i), schema.Target).Errorf("%g is negative, but the poisson loss is for counts",
			e.Y[i])
	}
	if foldSource != "" {
		out.FoldKeys, err = foldKeys(t, e, foldSource)
	}
	return out, err
}

// tableRow returns the row of the table that an encoded row came from.
func tableRow(e *table.Encoded, i int) int {
	if e.Kept == nil {
		return i
	}
	return int(e.Kept[i])
}

func foldKeys(t *table.Table, e *table.Encoded, name string) ([]string, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	keys := make([]string, e.Rows)
	for i := range keys {
		row := tableRow(e, i)
		keys[i] = column.Text(row)
		if column.IsMissing(row) {
			return nil, t.Place(row, column.Name).Errorf("the cell is empty or NA, so the row has no fold; fill it in")
		}
	}
	return keys, nil
}

// DescribeTable builds a description from schema and the counts of rows, dropped rows and imputed cells.
func DescribeTable(schema *table.Schema, rows, dropped, imputed int) Description {
	d := Description{Schema: schema, Rows: rows, Dropped: dropped, Imputed: imputed, Notes: schema.Notes}
	for _, feature := range schema.Features() {
		d.names, d.sources = append(d.names, feature.Name), append(d.sources, schema.Columns[feature.Source].Name)
	}
	if dropped > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("dropped %s of %d for a missing cell", output.FormatCount(dropped, "row"),
			rows+dropped))
	}
	if imputed > 0 {
		d.Notes = append(d.Notes, "imputed "+output.FormatCount(imputed, "missing cell"))
	}
	return d
}

// newStandardDeviationFunc returns the function that gives a column's weighted standard deviation.
func newStandardDeviationFunc(x fit.Columns, weights []float64) func(j int) float64 {
	if weights == nil {
		weights = slices.Repeat([]float64{1}, x.N)
	}
	total := floats.Sum(weights)
	return func(j int) float64 {
		c, stored := x.Columns[j], weights
		if len(c.Values) < x.N {
			stored = make([]float64, len(c.Rows))
			for k, i := range c.Rows {
				stored[k] = weights[i]
			}
		}
		mean := floats.Dot(stored, c.Values) / total
		squares := max(total-floats.Sum(stored), 0) * mean * mean // of the zeros that are not stored
		for k, v := range c.Values {
			squares += stored[k] * (v - mean) * (v - mean)
		}
		return math.Sqrt(squares / total)
	}
}
