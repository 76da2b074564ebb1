package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit/denoise"
	"github.com/admm/admm/format"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/internal/report"
	"github.com/admm/admm/table"
)

// Straight pieces suit most series, and are what "trend filter" means unqualified.
const defaultOrder = 1

// seriesFlags say which column to filter, and how.
type seriesFlags struct {
	Column string `placeholder:"NAME" help:"The column of the series, if the table has several. Its rows count as equally spaced."`
	Order  *int   `placeholder:"0|1|2" help:"The trend is piecewise constant (0), linear (1, the default) or quadratic (2)."`
	Copied idFlag `embed:""`
}

// Validate is called by the parser of the command line.
func (f *seriesFlags) Validate() error {
	if f.order() < 0 || f.order() > denoise.MaxOrder {
		return errors.New("--order must be 0, 1 or 2")
	}
	return nil
}

func (f *seriesFlags) order() int { return valueOr(f.Order, defaultOrder) }

// column returns the column that the flag names, or else the only one that is no ID or index.
func (f *seriesFlags) column(t *table.Table, path string) (*table.Column, error) {
	if f.Column != "" {
		return t.Column(f.Column)
	}
	var names []string
	for _, c := range t.Columns {
		if !c.Unnamed && !slices.Contains(f.Copied.ID, c.Name) {
			names = append(names, c.Name)
		}
	}
	if len(names) != 1 {
		listed := make([]string, min(len(t.Columns), output.MaxListed))
		for j := range listed {
			listed[j] = input.Quote(t.Columns[j].Name)
		}
		return nil, input.Errorf(path, 0, "name the series with --column; the table has %s, such as %s",
			output.FormatCount(len(t.Columns), "column"), strings.Join(listed, ", "))
	}
	return t.Column(names[0])
}

// A series is a column of a table, and its trend.
type series struct {
	output.Table
	flags seriesFlags
	name  string
	y     []float64
	trend *denoise.Trend
}

func (s *series) read(ctx context.Context, path string, threads int) ([]string, error) {
	t, notes, err := format.ReadTable(ctx, []string{path}, format.TableOptions{Threads: threads, Text: s.flags.Copied.ID})
	if err != nil {
		return nil, err
	}
	column, err := s.flags.column(t, path)
	if err != nil {
		return nil, err
	}
	s.Table, err = s.flags.Copied.newOutputTable(t)
	if err != nil {
		return nil, err
	}
	s.name = column.Name
	s.y, err = t.Numbers(s.name)
	if err != nil {
		return nil, err
	}
	return notes, s.Add(output.Field{Name: s.name, Numbers: s.y})
}

func (s *series) solve(ctx context.Context, lambda float64, options denoise.Options) (_ denoise.Summary, err error) {
	s.trend, err = denoise.Series(ctx, s.y, s.flags.order(), lambda, options)
	if s.trend == nil {
		return denoise.Summary{}, err
	}
	name := "trend"
	if s.name == name {
		name = "trend_of_trend"
	}
	return s.trend.Summary, s.Add(output.Field{Name: name, Numbers: s.trend.X})
}

func (s *series) content(c *console) ([]byte, error) { return s.FormatCSV(c.note), nil }

func (s *series) listFigures() []report.Figure {
	shape := [...]string{"constant", "linear", "quadratic"}[s.flags.order()]
	residual := floats.Distance(s.y, s.trend.X, 2) / math.Sqrt(float64(max(len(s.y), 1)))
	return []report.Figure{
		{Label: "Series", Value: output.FormatCount(len(s.y), "point")},
		{Label: "Pieces", Value: shape},
		{Label: "Residual", Value: output.FormatRounded(residual, 4) + " RMS"},
		{Label: "One piece at λ", Value: output.FormatRounded(s.trend.LambdaMax, 4)},
	}
}

type seriesJSON struct {
	Column    string                 `json:"column"`
	Order     int                    `json:"order"`
	LambdaMax output.Number          `json:"lambda_max"`
	IDs       output.OrderedMap[any] `json:"ids"`
	Trend     output.Numbers         `json:"trend"`
}

func (s *series) addJSON(result *denoiseJSON) {
	result.Series = &seriesJSON{s.name, s.flags.order(), output.Number(s.trend.LambdaMax), s.ListByName(s.IDs), s.trend.X}
}

func (s *series) addToReport(p *report.Page) error {
	p.Title = "The trend of " + s.name
	rows := report.Axis{Label: "Row", Whole: true}
	p.Charts = []report.Chart{{
		Title: "Series and trend", X: rows, Y: report.Axis{Label: s.name},
		Series:  []report.Series{{Y: s.y}, {Name: "trend", Y: s.trend.X}},
		Caption: "The grey line is the series. A larger λ gives fewer pieces.",
	}, {
		Title: "Residual", X: rows, Y: report.Axis{Label: s.name + " − trend"},
		Series:  []report.Series{{Y: floats.SubTo(make([]float64, len(s.y)), s.y, s.trend.X)}},
		Caption: "Long runs on one side of zero are movement that a smaller λ would keep in the trend.",
	}}
	return nil
}
