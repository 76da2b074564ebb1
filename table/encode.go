package table

import (
	"math"
	"slices"

	"github.com/admm/admm/internal/input"
)

// EncodeOptions say what a table is encoded for. The zero value is for training.
type EncodeOptions struct {
	// Predict keeps every row, and reads neither the target nor the weights.
	Predict bool
	// Impute fills missing features even if the schema was learned without [Impute].
	Impute bool
	// AllowUnseen gives an unseen category none of its column's indicators, in place of an error.
	AllowUnseen bool
	// Overwrite lets rows be dropped and cells be filled in the table's own storage,
	// instead of a copy. This invalidates the table's features, target and weights.
	Overwrite bool
}

// Vector is an encoded column. It is dense if it has a value for every row.
// Otherwise Rows lists, in increasing order, the rows that Values belong to.
type Vector struct {
	Rows   []int32
	Values []float64
}

// Encoded is a table as numbers. It shares the storage of the table's numeric
// columns, but for those in which rows were dropped or cells filled.
type Encoded struct {
	Rows int
	// Columns are in the order of [Schema.Features].
	Columns []Vector
	// Y and Weights are nil for prediction, and Weights also where there are none.
	Y, Weights []float64
	// Kept has the table's row for each encoded row. It is nil if every row was kept.
	Kept []int32
	// Dropped counts rows. Imputed and Unseen count cells.
	Dropped, Imputed, Unseen int
}

// An encoder turns the kept rows of columns into vectors.
type encoder struct {
	Encoded
	EncodeOptions
	table  *Table
	advice string // on what to do about a missing cell
}

// Encode turns a table into the schema's features, matching columns by name.
// Columns that the schema does not use are not looked at.
func (s *Schema) Encode(t *Table, options EncodeOptions) (*Encoded, error) {
	e := &encoder{table: t, EncodeOptions: options, advice: missingAdvice}
	e.Impute = e.Impute || s.Missing == Impute
	columns, err := t.find(s.names(options.Predict))
	if err != nil {
		return nil, err
	}
	features, outcomes := columns[:len(s.Columns)], columns[len(s.Columns):]
	if options.Predict {
		e.advice = "fill it in, or pass --missing impute"
	} else {
		e.Kept = t.keptRows(s.Missing, features, outcomes)
	}
	e.Rows = e.count()
	e.Dropped = t.Rows - e.Rows
	for j, c := range features {
		if err := e.addFeatures(c, &s.Columns[j]); err != nil {
			return nil, err
		}
	}
	if !options.Predict {
		if err := e.addOutcomes(outcomes, s.Classes); err != nil {
			return nil, err
		}
	}
	encoded := e.Encoded
	return &encoded, nil
}

const missingAdvice = "pass --missing drop to leave out such rows, or --missing impute to fill such cells"

// names lists the features' columns and then, for training, the target and any weights.
func (s *Schema) names(predict bool) []string {
	var names []string
	for _, source := range s.Columns {
		names = append(names, source.Name)
	}
	if !predict {
		names = append(names, s.Target)
		if s.Weights != "" {
			names = append(names, s.Weights)
		}
	}
	return names
}

// find returns a column for each name, and none of them twice.
func (t *Table) find(names []string) ([]*Column, error) {
	index, taken := t.index(), make([]bool, len(t.Columns))
	columns := make([]*Column, len(names))
	for k, name := range names {
		switch j := index.Find(name); {
		case j >= 0 && !taken[j]:
			columns[k], taken[j] = &t.Columns[j], true
		case j >= 0:
			return nil, input.Errorf(t.file(), 0, "column %s cannot serve twice, the second time as %s",
				input.Quote(t.Columns[j].Name), input.Quote(name))
		case t.Sparse && isIndex(name):
			columns[k] = &Column{Name: name, Rows: []int32{}}
		default:
			return nil, t.noColumn(name)
		}
	}
	return columns, nil
}

// keptRows lists the rows that a policy keeps, or returns nil if it keeps all.
func (t *Table) keptRows(policy Missing, features, outcomes []*Column) []int32 {
	if policy == Drop {
		outcomes = slices.Concat(outcomes, features)
	} else if policy != Impute {
		return nil
	}
	dropped := make([]bool, t.Rows)
	for _, c := range outcomes {
		for row := range c.missingRows(t.Rows) {
			dropped[row] = true
		}
	}
	if !slices.Contains(dropped, true) {
		return nil
	}
	kept := []int32{}
	for row := range dropped {
		if !dropped[row] {
			kept = append(kept, int32(row))
		}
	}
	return kept
}

// count returns the number of kept rows.
func (e *encoder) count() int {
	if e.Kept == nil {
		return e.table.Rows
	}
	return len(e.Kept)
}

// row returns the table's row for the ith kept row.
func (e *encoder) row(i int) int {
	if e.Kept == nil {
		return i
	}
	return int(e.Kept[i])
}

func (e *encoder) addOutcomes(outcomes []*Column, classes []string) (err error) {
	e.Impute, e.AllowUnseen = false, false
	if len(classes) == 0 {
		e.Y, err = e.denseNumbers(outcomes[0])
	} else {
		e.Y = make([]float64, e.Rows)
		err = e.eachLevel(outcomes[0], &Source{Levels: classes}, func(i, class int) { e.Y[i] = float64(class) })
	}
	if err == nil && len(outcomes) > 1 {
		e.Weights, err = e.weights(outcomes[1])
	}
	return err
}

func (e *encoder) weights(c *Column) ([]float64, error) {
	weights, err := e.denseNumbers(c)
	if i := slices.IndexFunc(weights, func(w float64) bool { return w < 0 }); i >= 0 {
		return nil, e.table.Place(e.row(i), c.Name).Errorf("the weight %v is negative", weights[i])
	}
	return weights, err
}

func (e *encoder) addFeatures(c *Column, source *Source) error {
	if len(source.Levels) == 0 {
		vector, err := e.numbers(c, source.Fill)
		e.Columns = append(e.Columns, vector)
		return err
	}
	indicators := make([]Vector, len(source.Levels))
	err := e.eachLevel(c, source, func(i, level int) {
		v := &indicators[level]
		v.Rows, v.Values = append(v.Rows, int32(i)), append(v.Values, 1)
	})
	e.Columns = append(e.Columns, indicators...)
	return err
}

// eachLevel calls visit with each kept row and the index of its cell in the source's levels.
func (e *encoder) eachLevel(c *Column, source *Source, visit func(i, level int)) error {
	index, seen := input.NewIndex(source.Levels, levelKey), map[string]int{}
	for i := range e.count() {
		row := e.row(i)
		text := c.Text(row)
		if MarksMissing(text) {
			if !e.Impute {
				return e.missingError(c, row)
			}
			text = source.FillLevel
			e.Imputed++
		}
		level, known := seen[text]
		if !known {
			level = index.Find(text)
			seen[text] = level
		}
		switch {
		case level >= 0:
			visit(i, level)
		case e.AllowUnseen:
			e.Unseen++
		default:
			return e.table.Place(row, c.Name).Errorf("the category %s was not seen in training%s; pass --unseen zero to give it no effect",
				input.Quote(text), input.Suggest(text, slices.Values(source.Levels)))
		}
	}
	return nil
}

func (e *encoder) missingError(c *Column, row int) error {
	return e.table.Place(row, c.Name).Errorf("the cell is empty or NA; %s", e.advice)
}

// denseNumbers returns a number for each kept row.
func (e *encoder) denseNumbers(c *Column) ([]float64, error) {
	vector, err := e.numbers(c, 0)
	if err != nil || len(vector.Values) == e.count() {
		return vector.Values, err
	}
	values := make([]float64, e.count())
	for k, i := range vector.Rows {
		values[i] = vector.Values[k]
	}
	return values, nil
}

// numbers returns the kept rows of a numeric column, as sparse as the column is.
func (e *encoder) numbers(c *Column, fill float64) (v Vector, err error) {
	if e.Kept == nil && c.isFinite() {
		return Vector{c.Rows, c.Values}, nil
	}
	if c.Rows != nil {
		return e.sparseNumbers(c, fill)
	}
	if e.Overwrite && c.Values != nil {
		v.Values = c.Values[:e.count()]
	} else {
		v.Values = make([]float64, e.count())
	}
	for i := range v.Values {
		v.Values[i], err = e.number(c, e.row(i), fill)
		if err != nil {
			return Vector{}, err
		}
	}
	return v, nil
}

func (e *encoder) sparseNumbers(c *Column, fill float64) (v Vector, err error) {
	for _, row := range c.Rows {
		i, kept := e.position(row)
		if !kept {
			continue
		}
		value, err := e.number(c, int(row), fill)
		if err != nil {
			return Vector{}, err
		}
		v.Rows, v.Values = append(v.Rows, int32(i)), append(v.Values, value)
	}
	return v, nil
}

// position returns the index of a row of the table among the kept rows.
func (e *encoder) position(row int32) (i int, kept bool) {
	if e.Kept == nil {
		return int(row), true
	}
	return slices.BinarySearch(e.Kept, row)
}

func (e *encoder) number(c *Column, row int, fill float64) (float64, error) {
	if value := c.Number(row); math.Abs(value) <= math.MaxFloat64 {
		return value, nil
	}
	text := c.Text(row)
	if value, ok := parseNumber(text); ok {
		return value, nil
	}
	switch {
	case !MarksMissing(text):
		return 0, e.table.Place(row, c.Name).Errorf("%s is not a plain finite number", input.Quote(text))
	case !e.Impute:
		return 0, e.missingError(c, row)
	}
	e.Imputed++
	return fill, nil
}
