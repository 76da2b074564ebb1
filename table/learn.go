package table

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/admm/admm/internal/input"
)

const (
	// Text is near-unique if it has more levels than half its cells, and at least
	// this many. Fewer are what real categories give in a small table.
	manyLevels = 10
	// Text of which no two cells are alike is near-unique from this many cells.
	manyUnique = 5
)

// Schema infers each column's type, or returns an error that names the cell that makes it ambiguous.
func (s *Summary) Schema() (*Schema, error) {
	if s.Rows == 0 {
		return nil, input.Errorf(s.File, 0, "every row has a missing cell; --ignore the columns that have many, or pass --missing impute")
	}
	schema := &Schema{Target: s.Target.Name, Weights: s.Options.Weights, Missing: s.Options.Missing}
	for _, name := range s.Unnamed {
		schema.warnf("column %s has no name in the header, and is left out", input.Quote(name))
	}
	if err := s.learnTarget(schema); err != nil {
		return nil, err
	}
	schema.Columns = make([]Source, 0, len(s.Columns))
	for j := range s.Columns {
		if y := &s.Columns[j]; y.Numbers+y.Words == 0 {
			schema.warnf("column %s is empty, and is left out", input.Quote(y.Name))
		} else if err := s.learnSource(schema, y); err != nil {
			return nil, err
		}
	}
	if len(schema.Columns) == 0 {
		return nil, input.Errorf(s.File, 0, "no column is left to be a feature")
	}
	return schema, nil
}

func (s *Schema) warnf(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// wordError is an error about the column's first word, which the cause follows.
func (y *Tally) wordError(format string, args ...any) error {
	cell := cmp.Or(y.FirstWord, &Cell{Column: y.Name})
	return cell.Errorf("%s %s", input.Quote(cell.Text), fmt.Sprintf(format, args...))
}

func (s *Summary) learnTarget(schema *Schema) error {
	y := &s.Target
	switch {
	case y.FirstMissing != nil:
		return y.FirstMissing.Errorf("the target is empty or NA; pass --missing drop to leave out such rows")
	case s.Options.Classes:
		return y.learnClasses(schema)
	case y.Words > y.Numbers && !y.mostlyMatches(amountPattern):
		return y.wordError("is not a number; for a target of classes, pass --loss logistic or --loss multinomial")
	case y.Words > 0:
		return y.wordError("is not a plain finite number")
	}
	return nil
}

func (y *Tally) learnClasses(schema *Schema) error {
	if y.isNearUnique() && len(y.Levels) >= manyLevels || len(y.Levels) > MaxLevels {
		return y.wordError("is one of %d different values in %d rows, too many to be classes", len(y.Levels), y.Words)
	}
	schema.Classes = y.joinSpellings(schema, "")
	return nil
}

func (s *Summary) learnSource(schema *Schema, y *Tally) error {
	if err := y.checkWords(); err != nil {
		return err
	}
	if y.FirstMissing != nil && s.Options.Missing != Impute {
		return y.FirstMissing.Errorf("the cell is empty or NA (%d of the table's cells are); %s", s.missingCells(),
			missingAdvice)
	}
	source := Source{Name: y.Name}
	switch {
	case y.Words == 0:
		if mean := y.Sum / (s.Weight - y.Absent); math.Abs(mean) <= math.MaxFloat64 {
			source.Fill = mean
		}
	case y.Categorical:
		source.Levels = slices.SortedFunc(maps.Keys(y.Levels), CompareNames)
	default:
		source.Levels = y.joinSpellings(schema, "; --categorical keeps them apart")
	}
	if y.Words > 0 && y.Missing > 0 {
		source.FillLevel = MissingLevel
		if y.Levels[MissingLevel] == 0 {
			source.Levels = append(source.Levels, MissingLevel)
		}
	} else if len(source.Levels) > 0 {
		source.FillLevel = slices.MaxFunc(source.Levels, func(a, b string) int { return y.Levels[a] - y.Levels[b] })
	}
	schema.Columns = append(schema.Columns, source)
	return nil
}

func (s *Summary) missingCells() (count int) {
	for j := range s.Columns {
		count += s.Columns[j].Missing
	}
	return count
}

// checkWords rejects a column whose words are unlikely to be meant as categories.
func (y *Tally) checkWords() error {
	if y.Words == 0 {
		return nil
	}
	flags := fmt.Sprintf("pass --ignore %[1]s to leave the column out or --categorical %[1]s to make categories of it",
		input.Quote(y.Name))
	switch {
	case y.Categorical && len(y.Levels) > MaxLevels:
		return y.wordError("is one of more categories than the limit of %d; pass --ignore %s", MaxLevels,
			input.Quote(y.Name))
	case y.Categorical:
		return nil
	case y.Numbers >= y.Words:
		return y.wordError("is not a plain finite number, though %d of the column's %d cells are; correct it, or %s",
			y.Numbers, y.Numbers+y.Words, flags)
	case y.mostlyMatches(datePattern):
		return y.wordError("looks like a date or a time; turn the column into numbers, or %s", flags)
	case y.mostlyMatches(amountPattern):
		return y.wordError("looks like a formatted number; write it without units or thousands marks, or %s", flags)
	case y.isNearUnique() || len(y.Levels) > MaxLevels:
		return y.wordError("looks like an ID or free text, as the column's cells are seldom alike; %s", flags)
	case y.Numbers > 0 && y.distinctNumbers() >= max(manyLevels, len(y.Levels)/2):
		return y.wordError("is not a number, though most of the column's different values are; correct it, or %s", flags)
	case y.countListedCells() < y.Words+y.Numbers:
		return y.wordError("is not a number, though in another shard the column holds only numbers; correct it, or %s",
			flags)
	}
	return nil
}

// countListedCells counts the cells in Levels.
func (y *Tally) countListedCells() (cells int) {
	for _, count := range y.Levels {
		cells += count
	}
	return cells
}

func (y *Tally) isNearUnique() bool {
	levels, cells := len(y.Levels), y.Words+y.Numbers
	return levels >= manyLevels && 2*levels > cells || levels >= manyUnique && levels == cells
}

// mostlyMatches reports whether over half of the cells in Levels match a pattern.
func (y *Tally) mostlyMatches(pattern *regexp.Regexp) bool {
	lead := 0
	for text, count := range y.Levels {
		if !pattern.MatchString(text) {
			count = -count
		}
		lead += count
	}
	return lead > 0
}

func (y *Tally) distinctNumbers() (count int) {
	for text := range y.Levels {
		if _, ok := parseNumber(text); ok {
			count++
		}
	}
	return count
}

// joinSpellings returns the most frequent spelling of each level, in natural order.
func (y *Tally) joinSpellings(schema *Schema, advice string) []string {
	spellings := slices.SortedFunc(maps.Keys(y.Levels), func(a, b string) int {
		return cmp.Or(y.Levels[b]-y.Levels[a], cmp.Compare(a, b))
	})
	chosen, noted := map[string]string{}, false
	for _, text := range spellings {
		key := levelKey(text)
		if usual, found := chosen[key]; !found {
			chosen[key] = text
		} else if !noted {
			schema.warnf("column %s: %s is read as %s, and other such spellings alike%s", input.Quote(y.Name),
				input.Quote(text), input.Quote(usual), advice)
			noted = true
		}
	}
	return slices.SortedFunc(maps.Values(chosen), CompareNames)
}
