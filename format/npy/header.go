package npy

import (
	"bytes"
	"encoding/binary"
	"math"
	"regexp"
	"strconv"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/table"
)

const (
	magic = "\x93NUMPY"
	// The header of a plain array takes about a hundred bytes.
	maxHeader = 1 << 16
)

// The header is a Python dictionary, whose keys may come in any order.
var (
	typeKey  = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|])(\w+)['"]`)
	orderKey = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeKey = regexp.MustCompile(`['"]shape['"]\s*:\s*\(\s*(\d+)L?\s*,\s*(?:(\d+)L?\s*,?\s*)?\)`)
)

// Matches reports whether the start of a file is that of this format.
func Matches(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// readHeader reads the magic string, the version, the header's length and the header.
func (r *reader) readHeader() error {
	start, err := r.take(len(magic) + 2)
	if err != nil {
		return err
	}
	version := int(start[len(magic)])
	if !Matches(start) || version < 1 || version > 3 {
		return input.Errorf(r.file, 0, "the file is not an array as numpy.save writes it")
	}
	length, err := r.take(2 * min(version, 2))
	if err != nil {
		return err
	}
	var padded [4]byte
	copy(padded[:], length)
	size := binary.LittleEndian.Uint32(padded[:])
	if size > maxHeader {
		return input.Errorf(r.file, 0, "the header is longer than the limit of %d bytes", maxHeader)
	}
	header, err := r.take(int(size))
	if err != nil {
		return err
	}
	return r.parseHeader(string(header))
}

func (r *reader) parseHeader(header string) error {
	kind, order, shape := typeKey.FindStringSubmatch(header), orderKey.FindStringSubmatch(header), shapeKey.FindStringSubmatch(header)
	if kind == nil || decoders[kind[2]] == nil {
		return input.Errorf(r.file, 0, "the array does not hold plain real numbers; save it with astype(float), or as CSV")
	}
	if order == nil || shape == nil {
		return input.Errorf(r.file, 0, "the header gives no array of one or two dimensions: %s", input.Quote(header))
	}
	r.decode, r.size, r.bigEndian = decoders[kind[2]], int(kind[2][1]-'0'), kind[1] == ">"
	// Atoi gives the largest int for a number that is too long.
	r.rows, _ = strconv.Atoi(shape[1])
	r.columns = 1
	if shape[2] != "" {
		r.columns, _ = strconv.Atoi(shape[2])
	}
	r.fortran = order[1] == "True"
	switch {
	case r.rows == 0 || r.columns == 0:
		return input.Errorf(r.file, 0, "the array is empty")
	case r.rows > table.MaxRows || r.columns > table.MaxColumns:
		return input.Errorf(r.file, 0, "the array is larger than the limit of %d rows and %d columns",
			table.MaxRows, table.MaxColumns)
	}
	return nil
}

var little = binary.LittleEndian

// decoders read a little-endian element, by its kind and its size in bytes.
var decoders = map[string]func([]byte) float64{
	"f8": func(b []byte) float64 { return math.Float64frombits(little.Uint64(b)) },
	"f4": func(b []byte) float64 { return float64(math.Float32frombits(little.Uint32(b))) },
	"f2": func(b []byte) float64 { return half(little.Uint16(b)) },
	"i8": func(b []byte) float64 { return float64(int64(little.Uint64(b))) },
	"i4": func(b []byte) float64 { return float64(int32(little.Uint32(b))) },
	"i2": func(b []byte) float64 { return float64(int16(little.Uint16(b))) },
	"i1": func(b []byte) float64 { return float64(int8(b[0])) },
	"u8": func(b []byte) float64 { return float64(little.Uint64(b)) },
	"u4": func(b []byte) float64 { return float64(little.Uint32(b)) },
	"u2": func(b []byte) float64 { return float64(little.Uint16(b)) },
	"u1": func(b []byte) float64 { return float64(b[0]) },
	"b1": func(b []byte) float64 { return float64(min(b[0], 1)) },
}

// half widens a float16, which has a sign, 5 bits of exponent and 10 of fraction.
// Placed in a float32's fields, it lacks only the difference of their biases.
func half(bits uint16) float64 {
	const exponent, biases = 0x7c00, 1 << (127 - 15)
	wide := uint32(bits&0x8000)<<16 | uint32(bits&0x7fff)<<13
	if bits&exponent == exponent {
		wide |= 0x7f800000 // infinite, or NaN
	}
	return float64(math.Float32frombits(wide)) * biases
}
