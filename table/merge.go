package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/admm/admm"
)

// Merge adds the summary of a later shard, made with the same options.
func (s *Summary) Merge(other *Summary) error {
	if s.Sparse != other.Sparse || s.Options.Classes != other.Options.Classes {
		return fmt.Errorf("%w: %s and %s are not shards of one table", admm.ErrInvalid, s.File, other.File)
	}
	names, indices, err := align([]shardNames{s.names(), other.names()})
	if err != nil {
		return err
	}
	shards, columns := []*Summary{s, other}, make([]Tally, len(names))
	for j, name := range names {
		columns[j] = Tally{
			Name: name, Empty: s.column(indices[0][j], name).Empty && other.column(indices[1][j], name).Empty,
		}
	}
	combined := *s
	combined.Columns = columns
	combined.Rows = 0
	combined.Weight = 0
	combined.Target = Tally{Name: s.Target.Name, Categorical: s.Target.Categorical}
	for k, shard := range shards {
		if shard.losesEveryRow(columns, indices[k]) {
			continue
		}
		for j, name := range names {
			columns[j].add(shard.column(indices[k][j], name))
		}
		combined.Rows, combined.Weight = combined.Rows+shard.Rows, combined.Weight+shard.Weight
		combined.Target.add(&shard.Target)
	}
	*s = combined
	return nil
}

// losesEveryRow reports whether the shard kept its rows only because a column that
// is empty in it seemed to be left out, though the whole table has cells there.
func (s *Summary) losesEveryRow(combined []Tally, indices []int) bool {
	for j, columnIndex := range indices {
		if columnIndex >= 0 && s.Columns[columnIndex].Empty && !combined[j].Empty {
			return s.Options.Missing == Drop
		}
	}
	return false
}

// column returns the statistics at columnIndex, or for −1 those of an all-zero column that a sparse shard omits.
func (s *Summary) column(columnIndex int, name string) *Tally {
	if columnIndex >= 0 {
		return &s.Columns[columnIndex]
	}
	if slices.Contains(s.Options.Categorical, name) {
		return &Tally{Categorical: true, Words: s.Rows, Levels: map[string]int{"0": s.Rows}}
	}
	return &Tally{Numbers: s.Rows}
}

func (s *Summary) names() shardNames {
	shard := shardNames{file: s.File, sparse: s.Sparse}
	for j := range s.Columns {
		shard.names = append(shard.names, s.Columns[j].Name)
	}
	return shard
}

func (y *Tally) add(other *Tally) {
	y.Categorical = y.Categorical || other.Categorical
	y.Numbers += other.Numbers
	y.Words += other.Words
	y.Missing += other.Missing
	y.Sum += other.Sum
	y.Absent += other.Absent
	y.FirstWord = cmp.Or(y.FirstWord, other.FirstWord)
	y.FirstMissing = cmp.Or(y.FirstMissing, other.FirstMissing)
	for _, text := range slices.Sorted(maps.Keys(other.Levels)) {
		y.addLevel(text, other.Levels[text])
	}
}
