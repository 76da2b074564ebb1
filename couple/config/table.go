package config

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/admm/admm/internal/input"
)

// Table is a table of the config. A key that is absent reads as zero. So does one of the
// wrong type, and [Table.Err] then has the error.
type Table struct {
	*document
	path   []string
	values map[string]any
}

// Err returns the first error that was found anywhere in the config.
func (t *Table) Err() error { return t.err }

// Fail records an error at the key's line, or at the table's if the key is absent.
func (t *Table) Fail(key, format string, args ...any) {
	line := 0
	for path := t.pathOf(key); len(path) > 0 && line == 0; path = path[:len(path)-1] {
		line = t.lines[joinKeyPath(path)]
	}
	if t.err == nil {
		t.err = input.Errorf(t.file, line, format, args...)
	}
}

func (t *Table) pathOf(keys ...string) []string { return slices.Concat(t.path, keys) }

// Keys returns the keys, sorted.
func (t *Table) Keys() []string { return slices.Sorted(maps.Keys(t.values)) }

// Has reports whether the key is given.
func (t *Table) Has(key string) bool { return t.values[key] != nil }

// allow rejects all other keys.
func (t *Table) allow(keys ...string) {
	for _, key := range t.Keys() {
		if slices.Contains(keys, key) {
			continue
		}
		hint := input.Suggest(key, slices.Values(keys))
		if key == "steps" {
			hint = "; put it at the top of the file, before any table"
		} else if hint == "" {
			hint = "; the keys here are " + strings.Join(keys, ", ")
		}
		t.Fail(key, "unknown key %s%s", input.Quote(key), hint)
	}
}

// read converts a key's value, or records what it should have been.
func read[T any](t *Table, key, expected string, convert func(any) (T, bool)) (zero T) {
	if !t.Has(key) {
		return zero
	}
	v, ok := convert(t.values[key])
	if !ok {
		t.Fail(key, "%s must be %s", input.Quote(key), expected)
		return zero
	}
	return v
}

func as[T any](v any) (T, bool) {
	value, ok := v.(T)
	return value, ok
}

func asNumber(v any) (float64, bool) {
	if whole, ok := v.(int64); ok {
		return float64(whole), true
	}
	number, ok := v.(float64)
	return number, ok && !math.IsNaN(number)
}

// listOf converts an array that is not empty, or a single value.
func listOf[T any](convert func(any) (T, bool)) func(any) ([]T, bool) {
	return func(v any) (list []T, ok bool) {
		items, isArray := v.([]any)
		if !isArray {
			items = []any{v}
		}
		list = make([]T, len(items))
		for i, item := range items {
			if list[i], ok = convert(item); !ok {
				break
			}
		}
		return list, ok
	}
}

// Text reads a string.
func (t *Table) Text(key string) string { return read(t, key, "text in quotes", as[string]) }

// Texts reads an array of strings, or one.
func (t *Table) Texts(key string) []string {
	return read(t, key, `an array of text in quotes, such as ["a", "b"]`, listOf(as[string]))
}

// Bool reads true or false.
func (t *Table) Bool(key string) bool { return read(t, key, "true or false, without quotes", as[bool]) }

// Numbers reads an array of numbers, or one.
func (t *Table) Numbers(key string) []float64 {
	return read(t, key, "a number or an array of numbers, without quotes", listOf(asNumber))
}

// Count reads a whole number that is not negative.
func (t *Table) Count(key string) int {
	return read(t, key, fmt.Sprintf("a whole number from 0 to %d", math.MaxInt32), func(v any) (int, bool) {
		n, ok := asNumber(v)
		return int(n), ok && n == math.Trunc(n) && n >= 0 && n <= math.MaxInt32
	})
}

// Duration reads a time with its unit.
func (t *Table) Duration(key string) time.Duration {
	return read(t, key, `a time with its unit, such as "90s" or "2h30m"`, func(v any) (time.Duration, bool) {
		text, _ := v.(string)
		d, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
		return d, err == nil && d >= 0
	})
}

// Nested reads a table, which is empty if it is absent.
func (t *Table) Nested(key string) *Table {
	path := t.pathOf(key)
	expected := "a table, as in " + key + " = { name = ... }"
	if path[0] == "field" {
		expected = "a table, under a header such as [field.temperature]"
	}
	return &Table{t.document, path, read(t, key, expected, as[map[string]any])}
}

func (t *Table) tables(key string) (tables []*Table) {
	all, ok := t.values[key].([]map[string]any)
	if _, single := t.values[key].(map[string]any); single {
		t.Fail(key, "each %s starts with [[%[1]s]], in double brackets", key)
	} else if !ok {
		all = read(t, key, "tables under the header [["+key+"]]", listOf(as[map[string]any]))
	}
	for i, values := range all {
		tables = append(tables, &Table{t.document, t.pathOf(key, strconv.Itoa(i)), values})
	}
	return tables
}

// byName reads each key of a table.
func byName[T any](t *Table, read func(*Table, string) T) map[string]T {
	all := map[string]T{}
	for _, name := range t.Keys() {
		all[name] = read(t, name)
	}
	return all
}
