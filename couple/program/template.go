package program

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/internal/wire"
	"github.com/admm/admm/internal/input"
)

// A placeholder starts with a letter, so that nested braces of numbers stay text.
var (
	placeholder = regexp.MustCompile(`\{\{ *([\pL_][^{}\n]*)\}\}`)
	indexed     = regexp.MustCompile(`^(.+)\[(-?\d+)\]$`)
)

// template is a batch program's input, cut at its placeholders.
type template struct {
	slots []slot
	end   []byte
	sizes map[string]int
}

// slot is a placeholder, with the text before it. It stands for the values from:to of
// an input, or for a counter where that range is empty.
type slot struct {
	before    []byte
	name      string
	from, to  int
	separator byte
}

func parseTemplate(file string, text []byte, inputs map[string]int) (*template, error) {
	t := &template{sizes: inputs}
	unused := maps.Clone(inputs)
	at := 0
	for _, match := range placeholder.FindAllSubmatchIndex(text, -1) {
		s, err := parseSlot(strings.TrimSpace(string(text[match[2]:match[3]])), inputs)
		if err != nil {
			return nil, input.Errorf(file, lineAt(text, match[0]), "%v", err)
		}
		s.before, at = text[at:match[0]], match[1]
		t.slots = append(t.slots, s)
		delete(unused, s.name)
	}
	if len(unused) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(unused)))
		return nil, input.Errorf(file, 0, "the input %q has no placeholder, such as {{%s}}", name, name)
	}
	t.end = text[at:]
	return t, nil
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

func parseSlot(token string, inputs map[string]int) (slot, error) {
	for suffix, separator := range map[string]byte{"": ' ', ":commas": ',', ":lines": '\n'} {
		if name, cut := strings.CutSuffix(token, suffix); cut && inputs[name] > 0 {
			return slot{name: name, to: inputs[name], separator: separator}, nil
		}
	}
	if token == "call" || token == "step" {
		return slot{name: token}, nil
	}
	if parts := indexed.FindStringSubmatch(token); parts != nil && inputs[parts[1]] > 0 {
		name := parts[1]
		i, err := strconv.Atoi(parts[2])
		if err != nil || i < 0 || i >= inputs[name] {
			return slot{}, fmt.Errorf("{{%s}} is outside the field, whose indices are 0 to %d", token, inputs[name]-1)
		}
		return slot{name: name, from: i, to: i + 1}, nil
	}
	known := append(slices.Sorted(maps.Keys(inputs)), "call", "step")
	return slot{}, fmt.Errorf("the placeholder %s is not an input%s",
		input.Quote(token), input.Suggest(token, slices.Values(known)))
}

func (t *template) fill(inputs couple.Fields, call, step int) (text []byte, err error) {
	for _, s := range t.slots {
		text = append(text, s.before...)
		switch values := inputs[s.name]; {
		case s.to == 0 && s.name == "call":
			text = strconv.AppendInt(text, int64(call), 10)
		case s.to == 0:
			text = strconv.AppendInt(text, int64(step), 10)
		case len(values) != t.sizes[s.name]:
			return nil, fmt.Errorf("the input %q has length %d, but its size is %d", s.name, len(values), t.sizes[s.name])
		default:
			if text, err = wire.AppendNumbers(text, values[s.from:s.to], s.separator); err != nil {
				return nil, fmt.Errorf("the input %q %w", s.name, err)
			}
		}
	}
	return append(text, t.end...), nil
}
