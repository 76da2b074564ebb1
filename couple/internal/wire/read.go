package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/internal/input"
)

const (
	// MaxLine bounds a line in bytes. It holds ten million numbers at full precision.
	MaxLine = 256 << 20
	// BufferSize suits a reader of lines: it is what a pipe holds.
	BufferSize = 64 << 10
)

// ErrLong means that a line passes [MaxLine].
var ErrLong = fmt.Errorf("a line is longer than the limit of %d MiB", MaxLine>>20)

// ReadLine returns the next line with its end, in the storage of line. With io.EOF, it has no end.
func ReadLine(r *bufio.Reader, line []byte) ([]byte, error) {
	for line = line[:0]; ; {
		part, err := r.ReadSlice('\n')
		if len(line)+len(part) > MaxLine {
			return nil, ErrLong
		}
		if len(line)+len(part) > cap(line) {
			line = slices.Grow(line, min(len(line)+len(part), MaxLine-len(line)))
		}
		if line = append(line, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// Parse reads a request, and keeps nothing of line. The ID is set if it comes before any error.
func (r *Request) Parse(line []byte) error { return parseMessage(line, r, &r.ID, r.bulks()) }

// Parse reads an answer, and keeps nothing of line.
func (a *Answer) Parse(line []byte) error { return parseMessage(line, a, &a.ID, a.bulks()) }

func parseMessage(line []byte, message any, id *json.RawMessage, bulks []bulk) error {
	s := scanner{text: line}
	found := make([]couple.Fields, len(bulks))
	rest := []byte{'{'}
	err := s.object(func(key string) (err error) {
		if i := slices.IndexFunc(bulks, func(b bulk) bool { return b.key == key }); i >= 0 {
			found[i], err = s.fields()
			return err
		}
		var value json.RawMessage
		if err := s.decode(&value); err != nil {
			return err
		}
		switch key {
		case "id":
			*id = value
		case "points":
			err = rejectNull(value)
		}
		rest = append(appendKey(rest, key), value...)
		return err
	})
	if err != nil {
		return err
	}
	if s.skipSpace(); s.at < len(line) {
		return s.unexpected("the end of the line")
	}
	err = json.Unmarshal(append(rest, '}'), message)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("it has a JSON %s in place of %s, at %s", wrong.Value, wrong.Type, wrong.Field)
	}
	for i, b := range bulks {
		*b.fields = found[i]
	}
	return err
}

// rejectNull looks for the coordinates that encoding/json would take as zeros.
func rejectNull(points []byte) error {
	var fields map[string]json.RawMessage
	if json.Unmarshal(points, &fields) != nil {
		return errors.New("expected an object of arrays")
	}
	for _, text := range fields {
		if bytes.Contains(text, []byte("null")) {
			return errors.New("expected a number, found null")
		}
	}
	return nil
}

// scanner is a position in a line.
type scanner struct {
	text []byte
	at   int
}

func (s *scanner) skipSpace() {
	for s.at < len(s.text) &&
		(s.text[s.at] == ' ' || s.text[s.at] == '\t' || s.text[s.at] == '\r' || s.text[s.at] == '\n') {
		s.at++
	}
}

// take skips c if it comes next.
func (s *scanner) take(c byte) bool {
	s.skipSpace()
	if s.at == len(s.text) || s.text[s.at] != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) takeNull() bool {
	s.skipSpace()
	rest, found := bytes.CutPrefix(s.text[s.at:], []byte("null"))
	s.at = len(s.text) - len(rest)
	return found
}

func (s *scanner) unexpected(expected string) error {
	if s.skipSpace(); s.at == len(s.text) {
		return fmt.Errorf("expected %s, but the line ends", expected)
	}
	const shown = 20
	found := bytes.TrimSpace(s.text[s.at:min(s.at+shown, len(s.text))])
	return fmt.Errorf("expected %s at column %d, found %q", expected, s.at+1, found)
}

func (s *scanner) decode(value any) error {
	decoder := json.NewDecoder(bytes.NewReader(s.text[s.at:]))
	if decoder.Decode(value) != nil {
		return s.unexpected("valid JSON")
	}
	s.at += int(decoder.InputOffset())
	return nil
}

func (s *scanner) key() (key string, err error) {
	if !s.take('"') {
		return "", s.unexpected("a key in double quotes")
	}
	if plain, _, closed := bytes.Cut(s.text[s.at:], []byte(`"`)); closed && bytes.IndexByte(plain, '\\') < 0 {
		key = string(plain)
		s.at += len(plain) + 1
	} else {
		s.at--
		err = s.decode(&key)
	}
	if err == nil && !s.take(':') {
		err = s.unexpected("a colon")
	}
	return key, err
}

// object calls value at the value of each key.
func (s *scanner) object(value func(key string) error) error {
	if !s.take('{') {
		return s.unexpected("an object")
	}
	for first := true; !s.take('}'); first = false {
		if !first && !s.take(',') {
			return s.unexpected("a comma or }")
		}
		key, err := s.key()
		if err != nil {
			return err
		}
		if err := value(key); err != nil {
			return fmt.Errorf("%s: %w", input.Quote(key), err)
		}
	}
	return nil
}

// fields reads an object of arrays. Null, for the object or for a whole array, means absent.
func (s *scanner) fields() (couple.Fields, error) {
	if s.takeNull() {
		return nil, nil
	}
	fields := couple.Fields{}
	return fields, s.object(func(name string) (err error) {
		if _, twice := fields[name]; twice {
			return errors.New("the field is given twice")
		}
		if !s.takeNull() {
			fields[name], err = s.numbers()
		}
		return err
	})
}

func (s *scanner) numbers() ([]float64, error) {
	if !s.take('[') {
		return nil, s.unexpected("an array")
	}
	if s.take(']') {
		return []float64{}, nil
	}
	inside, _, _ := bytes.Cut(s.text[s.at:], []byte("]"))
	values := make([]float64, 0, min(bytes.Count(inside, []byte(",")), len(inside)/2)+1)
	for {
		s.skipSpace()
		v, end := input.ScanNumber(s.text, s.at, '.')
		if end == s.at {
			return nil, s.unexpected(fmt.Sprintf("a finite number for index %d", len(values)))
		}
		values, s.at = append(values, v), end
		if s.take(',') {
			continue
		}
		if !s.take(']') {
			return nil, s.unexpected("a comma or ]")
		}
		return values, nil
	}
}

// ParseNumbers reads the array of finite numbers that text starts with.
func ParseNumbers(text []byte) ([]float64, error) { return (&scanner{text: text}).numbers() }
