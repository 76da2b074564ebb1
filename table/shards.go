package table

import (
	"cmp"
	"math"
	"slices"

	"github.com/admm/admm/internal/input"
)

// shardNames are the names of the columns of one shard.
type shardNames struct {
	file   string
	names  []string
	sparse bool
}

// align returns the columns of the whole table, and each one's index in each
// shard, which is −1 where a sparse shard lacks it.
func align(shards []shardNames) (names []string, indices [][]int, err error) {
	first := shards[0]
	names = slices.Clone(first.names)
	for _, shard := range shards[1:] {
		if shard.sparse != first.sparse {
			return nil, nil, input.Errorf(shard.file, 0,
				"LIBSVM files cannot be shards of one table with files of another format, as this and %s are", first.file)
		}
		if shard.sparse {
			names = append(names, shard.names...)
		}
	}
	if first.sparse {
		slices.SortFunc(names, compareIndexes)
		names = slices.Compact(names)
	}
	for _, shard := range shards {
		columnIndex, err := shard.findColumns(names, first.file)
		if err != nil {
			return nil, nil, err
		}
		indices = append(indices, columnIndex)
	}
	return names, indices, nil
}

// compareIndexes puts the label first, and then the indexes by value.
func compareIndexes(a, b string) int {
	rank := func(name string) int {
		if name == Label {
			return 0
		}
		return len(name)
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b))
}

// findColumns returns the index in the shard of each of the names, which the other file has.
func (s shardNames) findColumns(names []string, other string) ([]int, error) {
	index, taken := input.NewIndex(s.names, input.Fold), make([]bool, len(s.names))
	indices := make([]int, len(names))
	for j, name := range names {
		indices[j] = index.Find(name)
		if indices[j] >= 0 && !taken[indices[j]] {
			taken[indices[j]] = true
		} else if !s.sparse {
			return nil, input.Errorf(s.file, 0, "there is no column %s%s, which %s has", input.Quote(name),
				input.Suggest(name, slices.Values(s.names)), other)
		}
	}
	if j := slices.Index(taken, false); j >= 0 {
		return nil, input.Errorf(s.file, 0, "column %s is not in %s; pass --ignore to leave it out",
			input.Quote(s.names[j]), other)
	}
	return indices, nil
}

// Join stacks shards into one table, matching their columns by name. It takes
// their storage as it goes, so the shards must not be used again. An unnamed or
// empty column that is not in every shard is left out.
func Join(shards ...*Table) (*Table, error) {
	if len(shards) == 0 {
		return &Table{}, nil
	} else if len(shards) == 1 {
		return shards[0], nil
	}
	dropStragglers(shards)
	combined, headers := &Table{Sparse: shards[0].Sparse}, []shardNames{}
	for _, shard := range shards {
		headers = append(headers, shardNames{shard.file(), shard.Names(), shard.Sparse})
		for _, origin := range shard.Origins {
			combined.Origins = append(combined.Origins, Origin{combined.Rows + origin.Row, origin.File, origin.Line})
		}
		if shard.Rows > MaxRows-combined.Rows {
			return nil, input.Errorf(shard.file(), 0, "the table has more rows than the limit of %d", MaxRows)
		}
		combined.Rows += shard.Rows
	}
	names, indices, err := align(headers)
	if err != nil {
		return nil, err
	}
	var reclaimer input.Reclaimer
	combined.Columns = make([]Column, len(names))
	for j, name := range names {
		c, start := &combined.Columns[j], 0
		c.Name = name
		for k, shard := range shards {
			if columnIndex := indices[k][j]; columnIndex >= 0 {
				c.insert(&shard.Columns[columnIndex], start, combined.Rows)
				shard.Columns[columnIndex] = Column{}
			}
			start += shard.Rows
		}
		reclaimer.Discarded(8*len(c.Values) + 4*len(c.Codes))
	}
	return combined, nil
}

// dropStragglers removes the unnamed and the empty columns that some shard lacks.
func dropStragglers(shards []*Table) {
	count := map[string]int{}
	for _, shard := range shards {
		for _, name := range shard.Names() {
			count[input.Fold(name)]++
		}
	}
	for _, shard := range shards {
		shard.Columns = slices.DeleteFunc(shard.Columns, func(c Column) bool {
			return count[input.Fold(c.Name)] < len(shards) && (c.Unnamed || c.isEmpty(shard.Rows))
		})
	}
}

// insert copies a shard's column to the rows from start, in a column of n rows.
func (c *Column) insert(part *Column, start, n int) {
	c.Unnamed = c.Unnamed || part.Unnamed
	if part.Rows != nil {
		if c.Rows == nil {
			c.Rows = []int32{}
		}
		for _, row := range part.Rows {
			c.Rows = append(c.Rows, int32(start)+row)
		}
		c.Values = append(c.Values, part.Values...)
		return
	}
	if part.Values != nil {
		if c.Values == nil {
			c.Values = slices.Repeat([]float64{math.NaN()}, n)
		}
		copy(c.Values[start:], part.Values)
	}
	if part.Codes != nil {
		if c.Codes == nil {
			c.Codes = slices.Repeat([]int32{NoWord}, n)
		}
		c.insertWords(part, start)
	}
}

func (c *Column) insertWords(part *Column, start int) {
	codes := make(map[string]int32, len(c.Levels))
	for code, level := range c.Levels {
		codes[level] = int32(code)
	}
	recode := make([]int32, len(part.Levels))
	for k, level := range part.Levels {
		code, known := codes[level]
		if !known {
			code, c.Levels = int32(len(c.Levels)), append(c.Levels, level)
		}
		recode[k] = code
	}
	for row, code := range part.Codes {
		if code != NoWord {
			c.Codes[start+row] = recode[code]
		}
	}
}
