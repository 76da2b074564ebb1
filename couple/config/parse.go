package config

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/admm/admm/internal/input"
)

const (
	// MaxBytes bounds a config. Long starts and meshes belong in a participant's description.
	MaxBytes = 4 << 20
	// MaxNesting bounds the open brackets and the dots of a key, for which the parser's time is quadratic.
	MaxNesting = 200
)

// document is a parsed file, with the first error that was found in it.
type document struct {
	file  string
	lines map[string]int // by key path
	err   error
}

// joinKeyPath names a key by its path, in which a participant has its number.
func joinKeyPath(path []string) string { return strings.Join(path, "\x00") }

func parse(ctx context.Context, path string) (*Table, error) {
	var content []byte
	if err := input.ReadFile(ctx, path, func(r io.Reader) (err error) {
		content, err = io.ReadAll(io.LimitReader(input.Text(r), MaxBytes+1))
		return err
	}); err != nil {
		return nil, err
	}
	if len(content) > MaxBytes {
		return nil, input.Errorf(path, 0, "a config may have up to %d MiB", MaxBytes>>20)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	lines := strings.Split(text, "\n")
	if line := tooDeep(lines); line > 0 {
		return nil, input.Errorf(path, line, "tables and arrays may nest up to %d deep", MaxNesting)
	}
	var values map[string]any
	meta, err := toml.Decode(text, &values)
	if parseErr, ok := errors.AsType[toml.ParseError](err); ok {
		line := min(max(parseErr.Position.Line, 1), len(lines))
		return nil, input.Errorf(path, line, "%s%s", parseErr.Message, syntaxHint(lines[line-1]))
	} else if err != nil {
		return nil, input.Errorf(path, 0, "%v", err)
	}
	return &Table{document: &document{file: path, lines: locate(meta.Keys(), lines)}, values: values}, nil
}

// tooDeep returns the line at which the nesting may pass MaxNesting, or 0.
func tooDeep(lines []string) int {
	open := 0
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		dots := 0
		for _, r := range line {
			switch r {
			case '[', '{':
				open++
			case ']', '}':
				open = max(open-1, 0)
			case '.':
				dots++
			case ',':
				dots = 0
			}
			if open+dots > MaxNesting {
				return i + 1
			}
		}
	}
	return 0
}

func syntaxHint(line string) string {
	switch {
	case strings.ContainsAny(line, "“”‘’"):
		return `; use straight quotes (")`
	case strings.Contains(line, `\`):
		return `; write a path with / or in single quotes, as in 'C:\codes\run.exe'`
	case strings.TrimSpace(line) == "[participant]":
		return "; each participant starts with [[participant]]"
	}
	return ""
}

// locate finds the line of each key, which the parser does not give. It does give their order.
func locate(keys []toml.Key, lines []string) map[string]int {
	found, participants, line, from := map[string]int{}, -1, 0, 0
	for _, key := range keys {
		for ; line < len(lines); line, from = line+1, 0 {
			if end := endOfKey(lines[line], from, key[len(key)-1]); end >= 0 {
				from = end
				break
			}
		}
		if line == len(lines) {
			break // a key is spelled with escapes, and later messages go without a line
		}
		path := []string(key)
		if path[0] == "participant" {
			if len(path) == 1 {
				participants++
			}
			path = slices.Concat(path[:1], []string{strconv.Itoa(participants)}, path[1:])
		}
		for ; len(path) > 0 && found[joinKeyPath(path)] == 0; path = path[:len(path)-1] {
			found[joinKeyPath(path)] = line + 1
		}
	}
	return found
}

// endOfKey returns where the word ends as a key or a header, searching from an offset, or -1.
func endOfKey(line string, from int, token string) int {
	for token != "" && !strings.HasPrefix(strings.TrimSpace(line), "#") {
		at := strings.Index(line[from:], token)
		if at < 0 {
			break
		}
		from += at + len(token)
		rest := strings.TrimLeft(line[from:], "\"' \t")
		if strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, "]") && strings.HasPrefix(strings.TrimSpace(line), "[") {
			return from
		}
	}
	return -1
}
