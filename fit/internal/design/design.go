// Package design is the matrix of features as the solver sees it: centered and
// scaled without a copy, with the intercept as its last column.
package design

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/kernel"
)

// Column is one feature. It is dense if it has a value for every row. Otherwise
// Rows lists, in increasing order, the rows that Values belong to.
type Column struct {
	Rows   []int32
	Values []float64
}

// Design has the columns (xⱼ − shiftⱼ)·Scale[j]. Only dense ones are shifted.
type Design struct {
	N       int
	Columns []Column
	shift   []float64
	// Center is all that was subtracted from the user's column. A constant column has the Scale 0.
	Center, Scale []float64
	// Size is the column's weighted mean square.
	Size []float64
	// Mean and Variance are those of the user's column.
	Mean, Variance []float64

	entries int
}

// Where the mean is this many times the deviation, subtracting it after a sum
// would cost too many digits, and the column is centered in a copy.
const farMean = 30

// New measures the columns under weights that sum to 1, and appends the intercept.
// With standardize, each gets unit variance.
func New(columns []Column, weight []float64, standardize bool, threads int) (*Design, error) {
	n, p := len(weight), len(columns)
	d := &Design{
		N: n, Columns: append(slices.Clip(columns), Column{Values: slices.Repeat([]float64{1}, n)}),
		shift: make([]float64, p+1), Center: make([]float64, p+1), Scale: make([]float64, p+1),
		Size: make([]float64, p+1),
	}
	d.Mean, d.Variance = make([]float64, p), make([]float64, p)
	d.Scale[p], d.Size[p], d.entries = 1, 1, countEntries(d.Columns)
	uniform, scratch := slices.Min(weight) == slices.Max(weight), make([][]float64, threads)
	d.eachColumn(p, threads, func(worker, j int) {
		if scratch[worker] == nil {
			scratch[worker] = make([]float64, n)
		}
		variance, square := d.measure(j, weight, uniform, scratch[worker])
		d.Variance[j] = variance
		if d.Dense(j) {
			d.Mean[j] = d.Center[j]
		}
		switch d.Scale[j] = 1; {
		case variance == 0:
			d.Scale[j] = 0
		case standardize:
			d.Scale[j] = 1 / math.Sqrt(variance)
		}
		d.Size[j] = square * d.Scale[j] * d.Scale[j]
	})
	for j, size := range d.Size {
		if !(size <= math.MaxFloat64) {
			return nil, notFinite(columns[j], j)
		}
	}
	return d, nil
}

// Restandardized returns the same columns with another center and scale, as when the rows are
// part of a larger table. A column that is not dense must have the center 0.
func (d *Design) Restandardized(center, scale []float64) *Design {
	standardized := *d
	standardized.shift = slices.Clone(d.shift)
	standardized.Center = append(slices.Clip(center), 0)
	standardized.Scale = append(slices.Clip(scale), 1)
	for j, c := range center {
		standardized.shift[j] += c - d.Center[j]
	}
	return &standardized
}

// Plain returns the columns as they are, over n rows, with an intercept that is fixed at zero.
func Plain(columns []Column, n int) *Design {
	p := len(columns)
	d := &Design{
		N: n, Columns: append(slices.Clip(columns), Column{}),
		shift: make([]float64, p+1), Center: make([]float64, p+1), Scale: make([]float64, p+1),
		Size: make([]float64, p+1),
	}
	d.entries = countEntries(columns)
	for j, c := range columns {
		d.Size[j] = kernel.Dot(c.Values, c.Values) / float64(n)
		if d.Size[j] > 0 {
			d.Scale[j] = 1
		}
	}
	return d
}

func notFinite(c Column, j int) error {
	for k, v := range c.Values {
		if !(math.Abs(v) < 1e150) {
			if k < len(c.Rows) {
				k = int(c.Rows[k])
			}
			return fmt.Errorf("row %d of column %d is %g", k, j, v)
		}
	}
	return fmt.Errorf("the variance of column %d overflows", j)
}

// measure centers column j if it is dense, and returns its variance and its mean square afterwards.
func (d *Design) measure(j int, weight []float64, uniform bool, scratch []float64) (variance, square float64) {
	c := &d.Columns[j]
	if !d.Dense(j) {
		mean := 0.0
		for k, x := range c.Values {
			w := weight[0]
			if !uniform {
				w = weight[c.Rows[k]]
			}
			mean, square = mean+w*x, square+w*x*x
		}
		d.Mean[j] = mean
		variance = square - mean*mean
		if !(variance*farMean*farMean < square) {
			return variance, square
		}
		// Nearly every row that counts has an entry, so the column is dense in all but name.
		clear(scratch)
		for k, i := range c.Rows {
			scratch[i] = c.Values[k]
		}
		*c = Column{Values: slices.Clone(scratch)}
	}
	mean := kernel.Dot(c.Values, weight)
	if uniform {
		square = kernel.Dot(c.Values, c.Values) * weight[0]
	} else {
		square = kernel.Dot(floats.MulTo(scratch, c.Values, weight), c.Values)
	}
	d.shift[j], d.Center[j] = mean, mean
	variance = square - mean*mean
	if !(variance*farMean*farMean < square) {
		return variance, variance
	}
	// Subtracting one of its own values leaves a constant column exactly zero.
	origin := c.Values[floats.MaxIdx(weight)]
	centered := append(scratch[:0], c.Values...)
	floats.AddConst(-origin, centered)
	d.shift[j], variance = kernel.Dot(centered, weight), 0
	for i, v := range centered {
		variance += weight[i] * (v - d.shift[j]) * (v - d.shift[j])
	}
	// A constant column is centered too, since it may vary over the rows of other shards.
	d.Center[j], c.Values = origin+d.shift[j], slices.Clone(centered)
	return variance, variance
}

// Dense reports whether column j has a value for every row.
func (d *Design) Dense(j int) bool { return len(d.Columns[j].Values) == d.N }

// Entries returns the number of stored values.
func (d *Design) Entries() int { return d.entries }

// Sparse reports whether fewer than half of the values are stored.
func (d *Design) Sparse() bool { return d.entries < d.N*len(d.Columns)/2 }

func countEntries(columns []Column) (sum int) {
	for _, c := range columns {
		sum += len(c.Values)
	}
	return sum
}

// A task over this many values takes long enough to fork for.
const valuesInTask = 1 << 18

// eachColumn runs job on the first count columns, in parallel where that pays.
func (d *Design) eachColumn(count, threads int, job func(worker, j int)) {
	tasks := min(count, 1+d.Entries()/valuesInTask)
	new(kernel.Team).Run(threads, tasks, func(worker, task int) {
		for j := task * count / tasks; j < (task+1)*count/tasks; j++ {
			job(worker, j)
		}
	})
}

// Dot returns the product of column j with u, whose entries add up to sum.
func (d *Design) Dot(j int, u []float64, sum float64) float64 {
	c := &d.Columns[j]
	if d.Scale[j] == 0 {
		return 0
	}
	if d.Dense(j) {
		return d.Scale[j] * (kernel.Dot(c.Values, u) - d.shift[j]*sum)
	}
	return d.Scale[j] * SparseDot(c.Rows, c.Values, u)
}

// SparseDot returns Σ values[k]·u[rows[k]]. The rows are trusted. On one short
// column this is faster than the processor's gather instruction.
func SparseDot(rows []int32, values, u []float64) (sum float64) {
	from, values := kernel.Uncheck(u), values[:len(rows)]
	for k, i := range rows {
		sum += values[k] * *from.At(int(i))
	}
	return sum
}

// SparseAxpy adds a·values[k] to f[rows[k]]. The rows are trusted.
func SparseAxpy(a float64, rows []int32, values, f []float64) {
	to, values := kernel.Uncheck(f), values[:len(rows)]
	for k, i := range rows {
		*to.At(int(i)) += a * values[k]
	}
}

// Correlate stores in each dst[b] the products of all columns with u[b]. It reads the columns once.
func (d *Design) Correlate(dst, u [][]float64, threads int) {
	sums := make([]float64, len(u))
	for b := range u {
		sums[b] = floats.Sum(u[b])
	}
	d.eachColumn(len(d.Columns), threads, func(_, j int) {
		for b := range u {
			dst[b][j] = d.Dot(j, u[b], sums[b])
		}
	})
}

// AddTo adds a times column j to f, except for a constant that it returns, for the caller to add once.
func (d *Design) AddTo(f []float64, j int, a float64) (constant float64) {
	c := &d.Columns[j]
	switch a *= d.Scale[j]; {
	case a == 0:
	case d.Dense(j):
		kernel.Axpy(a, c.Values, f)
	default:
		SparseAxpy(a, c.Rows, c.Values, f)
	}
	return -a * d.shift[j]
}

// Visit calls visit with each row that column j stores, and its value there.
func (d *Design) Visit(j int, visit func(i int32, x float64)) {
	c := &d.Columns[j]
	for k, x := range c.Values {
		if d.Dense(j) {
			visit(int32(k), (x-d.shift[j])*d.Scale[j])
		} else {
			visit(c.Rows[k], x*d.Scale[j])
		}
	}
}

// Append returns the design with one more dense column, centered at the given mean.
func (d *Design) Append(values []float64, mean float64) *Design {
	centered := slices.Clone(values)
	floats.AddConst(-mean, centered)
	return &Design{
		N: d.N, Columns: append(slices.Clip(d.Columns), Column{Values: centered}), shift: append(slices.Clip(d.shift), 0),
		Center: append(slices.Clip(d.Center), mean), Scale: append(slices.Clip(d.Scale), 1),
		entries: d.entries + len(values),
	}
}
