package table

import (
	"fmt"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/input"
)

// Missing says what becomes of a missing cell. The zero value rejects it.
type Missing string

const (
	// Refuse rejects a missing cell with an error.
	Refuse Missing = "refuse"
	// Drop leaves out each row that has a missing cell in a column in use.
	Drop Missing = "drop"
	// Impute gives a missing number its column's weighted mean, and missing text
	// the category [MissingLevel]. A row without its target or weight is dropped.
	Impute Missing = "impute"
)

// MissingLevel is the category that [Impute] gives to missing text.
const MissingLevel = "(missing)"

func (m Missing) check() error {
	if m != "" && m != Refuse && m != Drop && m != Impute {
		return fmt.Errorf("%w: missing cells take refuse, drop or impute, not %s", admm.ErrInvalid,
			input.Quote(string(m)))
	}
	return nil
}

// Options say what the columns of a table are for. Every other column is a feature.
type Options struct {
	// Target names the column to predict. In a LIBSVM table it defaults to [Label].
	Target string `json:"target"`
	// Classes says that the target holds class labels, as words or numbers.
	Classes bool `json:"classes,omitempty"`
	// Weights names the column of row weights, if there is one.
	Weights string `json:"weights,omitempty"`
	// Ignore names the columns to leave out.
	Ignore []string `json:"ignore,omitempty"`
	// Categorical names the columns in which each spelling is a category, whatever it looks like.
	Categorical []string `json:"categorical,omitempty"`
	Missing     Missing  `json:"missing,omitempty"`
}

// Schema is all that it takes to turn a table into features in the same way again.
type Schema struct {
	Target string `json:"target"`
	// Classes has the labels of a class target, in natural order. Y is an index into it.
	Classes []string `json:"classes,omitempty"`
	Weights string   `json:"weights,omitempty"`
	Missing Missing  `json:"missing,omitempty"`
	// Columns are the sources of the features, in the features' order.
	Columns []Source `json:"columns"`
	// Notes holds warnings about the columns that Learn left out and the spellings that it joined.
	Notes []string `json:"-"`
}

// Source is a column that gives features: itself if it holds numbers, or else an
// indicator for each of its levels.
type Source struct {
	Name   string   `json:"name"`
	Levels []string `json:"levels,omitempty"`
	// Fill is imputed for a missing number, and FillLevel for missing text.
	Fill      float64 `json:"fill,omitempty"`
	FillLevel string  `json:"fill_level,omitempty"`
}

// Feature is an encoded column.
type Feature struct {
	// Name is the column's name, or for a category is like "colour=red".
	Name string
	// Source is the index of its column in [Schema.Columns].
	Source int
}

// Features lists the columns that [Schema.Encode] gives.
func (s *Schema) Features() []Feature {
	features := make([]Feature, 0, len(s.Columns))
	for j, source := range s.Columns {
		if len(source.Levels) == 0 {
			features = append(features, Feature{source.Name, j})
		}
		for _, level := range source.Levels {
			features = append(features, Feature{source.Name + "=" + level, j})
		}
	}
	return features
}

// TextColumns names the columns of categories, which a new table is best read with as text.
func (s *Schema) TextColumns() []string {
	var names []string
	for _, source := range s.Columns {
		if len(source.Levels) > 0 {
			names = append(names, source.Name)
		}
	}
	return names
}

// Learn finds the schema of a training table. It is [Summarize], then [Summary.Schema].
func Learn(t *Table, options Options) (*Schema, error) {
	summary, err := Summarize(t, options)
	if err != nil {
		return nil, err
	}
	return summary.Schema()
}
