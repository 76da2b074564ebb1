package table

import (
	"cmp"
	"math"
	"slices"

	"github.com/admm/admm/internal/input"
)

// MaxLevels bounds the categories of a column, and so the size of a [Summary].
const MaxLevels = 100_000

// Summary is all that a [Schema] depends on: counts, sums and levels, but no rows.
// The summaries of shards merge into that of the whole table.
type Summary struct {
	Options Options `json:"options"`
	File    string  `json:"file"`
	Sparse  bool    `json:"sparse,omitempty"`
	// Rows counts the kept rows, and Weight sums their weights.
	Rows    int     `json:"rows"`
	Weight  float64 `json:"weight"`
	Target  Tally   `json:"target"`
	Columns []Tally `json:"columns"`
	// Unnamed lists the columns that were left out for their blank headers.
	Unnamed []string `json:"unnamed,omitempty"`
}

// Tally holds column statistics: the cell counts of a column over the kept rows.
type Tally struct {
	Name string `json:"name"`
	// Categorical says that the column was asked for as categories, so that its numbers count as words.
	Categorical bool `json:"categorical,omitempty"`
	// Empty says that every cell is missing, even in the rows that were not kept.
	Empty   bool `json:"empty,omitempty"`
	Numbers int  `json:"numbers,omitempty"`
	Words   int  `json:"words,omitempty"`
	Missing int  `json:"missing,omitempty"`
	// Sum is the weighted sum of the numbers. Absent is the weight of the other cells.
	Sum    float64 `json:"sum,omitempty"`
	Absent float64 `json:"absent,omitempty"`
	// Levels counts the cells of each spelling, up to one more than MaxLevels spellings.
	// Numbers are among them only in a column that has words too.
	Levels map[string]int `json:"levels,omitempty"`
	// FirstWord is the first cell that is a word, and FirstMissing the first that is missing.
	FirstWord    *Cell `json:"first_word,omitempty"`
	FirstMissing *Cell `json:"first_missing,omitempty"`
}

// Cell is a cell's location and text.
type Cell struct {
	Place
	Text string `json:"text,omitempty"`
}

// Summarize counts what a schema depends on, in a table or in one shard of it.
func Summarize(t *Table, options Options) (*Summary, error) {
	if options.Target == "" && t.Sparse {
		options.Target = Label
	}
	s := &Summary{Options: options, File: t.file(), Sparse: t.Sparse}
	features, outcomes, categorical, err := s.assignRoles(t)
	if err != nil {
		return nil, err
	}
	// An empty column is left out, and must not take every row with it.
	filled := slices.DeleteFunc(slices.Clone(features), func(c *Column) bool { return c.isEmpty(t.Rows) })
	e := &encoder{table: t, advice: missingAdvice}
	e.Kept = t.keptRows(options.Missing, filled, outcomes)
	s.Rows = e.count()
	if len(outcomes) > 1 {
		s.Options.Weights = outcomes[1].Name
		e.Weights, err = e.weights(outcomes[1])
		if err != nil {
			return nil, err
		}
	}
	for i := range s.Rows {
		s.Weight += e.weight(i)
	}
	s.Target = e.computeColumnStats(outcomes[0], options.Classes)
	s.Columns = make([]Tally, len(features))
	for j, c := range features {
		s.Columns[j] = e.computeColumnStats(c, categorical[c])
		s.Columns[j].Empty = c.isEmpty(t.Rows)
	}
	return s, nil
}

// assignRoles finds the features, and the outcomes, which are the target and any weights.
func (s *Summary) assignRoles(t *Table) (features, outcomes []*Column, categorical map[*Column]bool, err error) {
	options := s.Options
	if options.Target == "" {
		return nil, nil, nil, input.Errorf(s.File, 0, "name the column to predict with --target")
	}
	outcomes, err = t.find((&Schema{Target: options.Target, Weights: options.Weights}).names(false))
	ignored, ignoreErr := t.set(options.Ignore)
	categorical, categoricalErr := t.set(options.Categorical)
	if err := cmp.Or(options.Missing.check(), err, ignoreErr, categoricalErr); err != nil {
		return nil, nil, nil, err
	}
	for j := range t.Columns {
		switch c := &t.Columns[j]; {
		case ignored[c] && slices.Contains(outcomes, c):
			return nil, nil, nil, input.Errorf(s.File, 0,
				"column %s is the target or the weights, and cannot be ignored", input.Quote(c.Name))
		case ignored[c] || slices.Contains(outcomes, c):
		case c.Unnamed && !categorical[c]:
			s.Unnamed = append(s.Unnamed, c.Name)
		default:
			features = append(features, c)
		}
	}
	return features, outcomes, categorical, nil
}

func (t *Table) set(names []string) (map[*Column]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	columns, err := t.find(slices.Compact(slices.Sorted(slices.Values(names))))
	set := map[*Column]bool{}
	for _, c := range columns {
		set[c] = true
	}
	return set, err
}

func (c *Column) isEmpty(rows int) bool {
	for row := range rows {
		if !c.IsMissing(row) {
			return false
		}
	}
	return true
}

func (e *encoder) weight(i int) float64 {
	if e.Weights == nil {
		return 1
	}
	return e.Weights[i]
}

func (e *encoder) computeColumnStats(c *Column, categorical bool) Tally {
	y := Tally{Name: c.Name, Categorical: categorical}
	if !categorical && c.isFinite() {
		y.Numbers, y.Sum = e.count(), e.sum(c)
		return y
	}
	for i := range e.count() {
		row := e.row(i)
		value, text := c.Number(row), ""
		if categorical || c.Codes != nil || math.IsInf(value, 0) {
			text = c.Text(row)
		}
		if math.IsNaN(value) && !categorical {
			if number, ok := parseNumber(text); ok {
				value = number
			}
		}
		switch {
		case !categorical && math.Abs(value) <= math.MaxFloat64:
			y.Numbers++
			y.Sum += e.weight(i) * value
		case MarksMissing(text):
			y.Absent += e.weight(i)
			y.Missing++
			if y.Missing == 1 {
				y.FirstMissing = &Cell{Place: e.table.Place(row, c.Name)}
			}
		default:
			y.Words++
			if y.Words == 1 {
				y.FirstWord = &Cell{e.table.Place(row, c.Name), text}
			}
		}
		y.addLevel(text, 1)
	}
	return y
}

// sum returns the weighted sum of a column of finite numbers.
func (e *encoder) sum(c *Column) (sum float64) {
	if c.Rows == nil {
		for i := range e.count() {
			sum += e.weight(i) * c.Values[e.row(i)]
		}
	}
	for k, row := range c.Rows {
		if i, kept := e.position(row); kept {
			sum += e.weight(i) * c.Values[k]
		}
	}
	return sum
}

func (y *Tally) addLevel(text string, count int) {
	if MarksMissing(text) {
		return
	}
	if y.Levels == nil {
		y.Levels = map[string]int{}
	}
	if len(y.Levels) <= MaxLevels || y.Levels[text] > 0 {
		y.Levels[text] += count
	}
}
