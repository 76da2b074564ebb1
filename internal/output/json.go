package output

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/kernel"
)

// ResultVersion rises when a field of a saved result changes its meaning.
const ResultVersion = 1

// Timings holds the durations of a command's read, setup and solve phases.
type Timings struct{ Read, Setup, Solve time.Duration }

// A Header holds the fields that start the JSON of every command.
type Header struct {
	Version    int         `json:"version"`
	Status     admm.Status `json:"status"`
	Iterations int         `json:"iterations"`
	Seconds    struct {
		Read  Number `json:"read"`
		Setup Number `json:"setup"`
		Solve Number `json:"solve"`
	} `json:"seconds"`
}

// NewHeader returns the header of a result in the current version.
func NewHeader(status admm.Status, iterations int, durations Timings) Header {
	h := Header{Version: ResultVersion, Status: status, Iterations: iterations}
	h.Seconds.Read = Number(durations.Read.Seconds())
	h.Seconds.Setup = Number(durations.Setup.Seconds())
	h.Seconds.Solve = Number(durations.Solve.Seconds())
	return h
}

// A Number is written with the fewest digits that read back as its value, or as null if it is not finite.
type Number float64

// MarshalJSONTo implements [json.MarshalerTo].
func (v Number) MarshalJSONTo(e *jsontext.Encoder) error {
	return e.WriteValue(appendNumber(e.AvailableBuffer(), float64(v)))
}

func appendNumber(text []byte, v float64) []byte {
	if !kernel.IsFinite(v) {
		return append(text, "null"...)
	}
	return strconv.AppendFloat(text, v, 'g', -1, 64)
}

// Numbers is written as an array of [Number].
type Numbers []float64

// MarshalJSONTo implements [json.MarshalerTo].
func (values Numbers) MarshalJSONTo(e *jsontext.Encoder) error {
	const maxEntryLength = len("-1.7976931348623157e+308,")
	text := append(make([]byte, 0, 2+maxEntryLength*len(values)), '[')
	for i, v := range values {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendNumber(text, v)
	}
	return e.WriteValue(append(text, ']'))
}

// An OrderedMap is written as an object whose keys are in the order of insertion.
type OrderedMap[T any] struct {
	keys   []string
	values []T
}

// Add appends a key and its value.
func (m *OrderedMap[T]) Add(key string, value T) {
	m.keys, m.values = append(m.keys, key), append(m.values, value)
}

// MarshalJSONTo implements [json.MarshalerTo].
func (m OrderedMap[T]) MarshalJSONTo(e *jsontext.Encoder) error {
	if err := e.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for k, key := range m.keys {
		if err := e.WriteToken(jsontext.String(key)); err != nil {
			return err
		}
		if err := json.MarshalEncode(e, &m.values[k]); err != nil {
			return err
		}
	}
	return e.WriteToken(jsontext.EndObject)
}

// MarshalLine returns v as one line of JSON, with every character escaped that a terminal would interpret.
func MarshalLine(v any) ([]byte, error) {
	// Names come from users' files, and two of them can differ only in bytes that are not UTF-8.
	text, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return append(escapeJSON(text), '\n'), err
}

// escapeJSON escapes the non-graphic characters from U+007F up. The encoder has escaped those below.
func escapeJSON(text []byte) []byte {
	first := slices.IndexFunc(text, func(b byte) bool { return b >= unicode.MaxASCII })
	if first < 0 {
		return text
	}
	escaped := append(make([]byte, 0, len(text)+1), text[:first]...)
	for _, r := range string(text[first:]) {
		if unicode.IsGraphic(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}
