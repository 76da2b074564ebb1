// Package npy reads a table from a NumPy array of one or two dimensions.
package npy

import (
	"bytes"
	"io"
	"slices"
	"strconv"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/table"
)

type reader struct {
	source io.Reader
	file   string
	buffer bytes.Buffer

	rows, columns      int
	fortran, bigEndian bool
	size               int // of an element, in bytes
	decode             func([]byte) float64
}

// Read reads the array in source, which messages will call file. Its columns are
// named 0, 1, and so on, and NaN is a missing cell.
func Read(source io.Reader, file string) (*table.Table, error) {
	r := &reader{source: source, file: file}
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	read := r.byRows
	if r.fortran {
		read = r.byColumns
	}
	columns, err := read()
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, source, 1); err == nil {
		return nil, input.Errorf(file, 0, "more data follows the array; save one array to a file")
	} else if err != io.EOF {
		return nil, err
	}
	t := &table.Table{Rows: r.rows, Columns: make([]table.Column, r.columns), Origins: []table.Origin{{File: file}}}
	for j, values := range columns {
		t.Columns[j] = table.Column{Name: strconv.Itoa(j), Values: values}
	}
	return t, nil
}

// take returns the next n bytes, valid until the next call. Its storage grows only as they arrive.
func (r *reader) take(n int) ([]byte, error) {
	r.buffer.Reset()
	_, err := io.CopyN(&r.buffer, r.source, int64(n))
	if err == io.EOF {
		err = input.Errorf(r.file, 0, "the file is cut short, or is not a NumPy array")
	}
	return r.buffer.Bytes(), err
}

// elements returns the next n elements, in little-endian order.
func (r *reader) elements(n int) ([]byte, error) {
	data, err := r.take(n * r.size)
	if r.bigEndian {
		for element := range slices.Chunk(data, r.size) {
			slices.Reverse(element)
		}
	}
	return data, err
}

// fill decodes an element at every stride bytes of data.
func (r *reader) fill(values []float64, data []byte, stride int) {
	for i := range values {
		values[i] = r.decode(data[i*stride:])
	}
}

func (r *reader) byColumns() (columns [][]float64, err error) {
	for range r.columns {
		data, err := r.elements(r.rows)
		if err != nil {
			return nil, err
		}
		values := make([]float64, r.rows)
		r.fill(values, data, r.size)
		columns = append(columns, values)
	}
	return columns, nil
}

func (r *reader) byRows() (columns [][]float64, err error) {
	var reclaimer input.Reclaimer
	stride, capacity := r.columns*r.size, 0
	for start, end := 0, 0; start < r.rows; start = end {
		end = min(r.rows, start+1+input.BlockSize/stride)
		data, err := r.elements((end - start) * r.columns)
		if err != nil {
			return nil, err
		}
		if columns == nil {
			columns = make([][]float64, r.columns)
		}
		if end > capacity {
			capacity = min(r.rows, input.Capacity(end, float64(end)/float64(r.rows)))
		}
		for j := range columns {
			columns[j] = input.Extend(&reclaimer, columns[j], end, capacity)
			r.fill(columns[j][start:], data[j*r.size:], stride)
		}
	}
	return columns, nil
}
