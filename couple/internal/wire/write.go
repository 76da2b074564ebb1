// Package wire writes and reads the protocol's lines. It handles the arrays of numbers
// itself, exactly and without null or NaN, and leaves the rest to encoding/json.
package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/internal/kernel"
)

// Request is a line to a participant.
type Request struct {
	ID json.RawMessage `json:"id,omitempty"`
	couple.Request
}

// Answer is a line from a participant.
type Answer struct {
	ID    json.RawMessage `json:"id,omitempty"`
	Error any             `json:"error,omitempty"`
	couple.Answer
}

// bulk is a key whose value holds fields.
type bulk struct {
	key    string
	fields *couple.Fields
}

func (r *Request) bulks() []bulk {
	return []bulk{{"target", &r.Target}, {"rho", &r.Rho}, {"values", &r.Values}}
}

func (a *Answer) bulks() []bulk {
	return []bulk{{"start", &a.Start}, {"values", &a.Values}, {"noise", &a.Noise}}
}

// Append appends the request, without a line end.
func (r Request) Append(text []byte) ([]byte, error) { return appendMessage(text, &r, r.bulks()) }

// Append appends the answer, without a line end.
func (a Answer) Append(text []byte) ([]byte, error) { return appendMessage(text, &a, a.bulks()) }

// appendMessage takes the bulks out of message, and writes them after the rest of it.
func appendMessage(text []byte, message any, bulks []bulk) ([]byte, error) {
	taken := make([]couple.Fields, len(bulks))
	for i, b := range bulks {
		taken[i], *b.fields = *b.fields, nil
	}
	rest, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	text = append(text, rest[:len(rest)-1]...)
	for i, fields := range taken {
		if fields == nil {
			continue
		}
		text = append(appendKey(text, bulks[i].key), '{')
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if text, err = AppendNumbers(append(appendKey(text, name), '['), fields[name], ','); err != nil {
				return nil, fmt.Errorf("%q for %q %w", bulks[i].key, name, err)
			}
			text = append(text, ']')
		}
		text = append(text, '}')
	}
	return append(text, '}'), nil
}

func appendKey(text []byte, key string) []byte {
	if text[len(text)-1] != '{' {
		text = append(text, ',')
	}
	quoted, _ := json.Marshal(key) // A string cannot fail.
	return append(append(text, quoted...), ':')
}

// The most bytes in a number and its separator: -1.2345678901234567e-308,
const numberWidth = 25

// AppendNumbers appends the shortest text that gives each value back. Each has a decimal
// point, so that no language takes it for an integer. It fails on one that is not finite.
func AppendNumbers(text []byte, values []float64, separator byte) ([]byte, error) {
	text = slices.Grow(text, numberWidth*len(values))
	var last []byte
	for i, v := range values {
		if i > 0 {
			text = append(text, separator)
			// Penalties come in long runs of one value.
			if math.Float64bits(v) == math.Float64bits(values[i-1]) {
				text = append(text, last...)
				continue
			}
		}
		if !kernel.IsFinite(v) {
			return nil, fmt.Errorf("has %g at index %d", v, i)
		}
		start := len(text)
		text = strconv.AppendFloat(text, v, 'g', -1, 64)
		if bytes.IndexByte(text[start:], '.') < 0 {
			mantissa, _, _ := bytes.Cut(text[start:], []byte("e"))
			text = slices.Insert(text, start+len(mantissa), '.', '0')
		}
		last = text[start:]
	}
	return text, nil
}
