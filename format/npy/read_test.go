package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	reference "codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
)

// array returns a file of version 1.
func array(kind, fortran, shape string, data any) []byte {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }  \n", kind, fortran, shape)
	file := append(little.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header))), header...)
	var order binary.ByteOrder = little
	if strings.Contains(kind, ">") {
		order = binary.BigEndian
	}
	file, _ = binary.Append(file, order, data)
	return file
}

func TestTypesAndOrders(t *testing.T) {
	for _, c := range []struct {
		file []byte
		want string
	}{
		{array("'<f8'", "False", "(2, 3)", []float64{1, 2, 3, 4, 5, math.NaN()}), "0[1 4]1[2 5]2[3 NaN]"},
		{array("'>f4'", "True", "(2, 3)", []float32{1, 2, 3, 4, 5, 6.5}), "0[1 2]1[3 4]2[5 6.5]"},
		{array("'<f2'", "False", "(5,)", []uint16{0x3c00, 0xc100, 0x7bff, 1, 0x7e00}), "0[1 -2.5 65504 5.960464477539063e-08 NaN]"},
		{array("'>i8'", "False", "(1L, 2L)", []int64{-1, 2}), "0[-1]1[2]"},
		{array("'<i4'", "False", "(1,)", []int32{-7}), "0[-7]"},
		{array("'<i2'", "False", "(1,)", []int16{-7}), "0[-7]"},
		{array("'|i1'", "False", "(1,)", []int8{-7}), "0[-7]"},
		{array("'<u8'", "False", "(1,)", []uint64{1 << 63}), "0[9.223372036854776e+18]"},
		{array("'<u4'", "False", "(1,)", []uint32{1 << 31}), "0[2.147483648e+09]"},
		{array("'>u2'", "False", "(1,)", []uint16{40000}), "0[40000]"},
		{array("'|u1'", "False", "(1,)", []uint8{200}), "0[200]"},
		{array("'|b1'", "False", "(2,)", []bool{true, false}), "0[1 0]"},
	} {
		got, err := Read(bytes.NewReader(c.file), "a.npy")
		if err != nil {
			t.Fatal(err)
		}
		text := ""
		for _, column := range got.Columns {
			text += fmt.Sprint(column.Name, column.Values)
		}
		if text != c.want {
			t.Errorf("got %s, want %s", text, c.want)
		}
	}
}

func TestReadsWhatAnotherLibraryWrites(t *testing.T) {
	const rows, columns = 20_000, 7
	rng, want := rand.New(rand.NewPCG(1, 2)), mat.NewDense(rows, columns, nil)
	want.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, want)
	var file bytes.Buffer
	if err := reference.Write(&file, want); err != nil {
		t.Fatal(err)
	}
	got, err := Read(&file, "a.npy")
	if err != nil || got.Rows != rows || len(got.Columns) != columns {
		t.Fatal(err)
	}
	for j, c := range got.Columns {
		if !slices.Equal(c.Values, mat.Col(nil, j, want)) {
			t.Errorf("column %d differs", j)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	one := []float64{1}
	for _, c := range []struct {
		file []byte
		want string
	}{
		{[]byte("a,b\n1,2\n3,4\n"), "not an array"},
		{[]byte(magic + "\x02\x00\xff\xff\xff\xff"), "longer than the limit"},
		{array("'<c16'", "False", "(1,)", one), "plain real numbers"},
		{array("[('a', '<f8')]", "False", "(1,)", one), "plain real numbers"},
		{array("'<f8'", "False", "(1, 1, 1)", one), "one or two dimensions"},
		{array("'<f8'", "False", "(0, 3)", one), "empty"},
		{array("'<f8'", "False", "(99999999999999999999, 3)", one), "larger than the limit"},
		{array("'<f8'", "False", "(2000000000, 4000000)", one), "cut short"},
		{array("'<f8'", "True", "(2000000000, 4000000)", one), "cut short"},
		{array("'<f8'", "False", "(1,)", []float64{1, 2}), "more data follows"},
	} {
		if _, err := Read(bytes.NewReader(c.file), "a.npy"); !errors.Is(err, admm.ErrInvalid) ||
			!strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %v, want %s", c.file, err, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(array("'>f2'", "False", "(2, 2)", []uint16{1, 2, 3, 4}))
	f.Add(array("'<i4'", "True", "(1,)", []int32{1}))
	f.Fuzz(func(t *testing.T, file []byte) {
		got, err := Read(bytes.NewReader(file), "a.npy")
		if err != nil && !errors.Is(err, admm.ErrInvalid) {
			t.Fatal(err)
		}
		if err == nil && (got.Rows*len(got.Columns) > len(file) || len(got.Columns[0].Values) != got.Rows) {
			t.Fatalf("%d bytes gave %d rows of %d columns", len(file), got.Rows, len(got.Columns))
		}
	})
}
