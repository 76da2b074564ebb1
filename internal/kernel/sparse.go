package kernel

// GatherColumns sets dst[j] to Σ value[k]·x[index[k]] over start[j] ≤ k < start[j+1].
func GatherColumns(dst []float64, start, index []int32, value, x []float64) {
	if len(dst) > 0 {
		gatherColumns(dst, start[:len(dst)+1], index, value, x)
	}
}

func gatherColumnsPlain(dst []float64, start, index []int32, value, x []float64) {
	rows, values, in := Uncheck(index), Uncheck(value), Uncheck(x)
	k := int(start[0])
	for j, end := range start[1:][:len(dst)] {
		var even, odd float64
		for ; k+1 < int(end); k += 2 {
			even += *values.At(k) * *in.At(int(*rows.At(k)))
			odd += *values.At(k + 1) * *in.At(int(*rows.At(k + 1)))
		}
		if k < int(end) {
			even += *values.At(k) * *in.At(int(*rows.At(k)))
			k++
		}
		dst[j] = even + odd
	}
}

// Run is a stretch of one or more sparse columns that have equally many entries.
// Loops over one are unrolled, or at least have branches that can be predicted.
type Run struct{ Columns, Count int32 }

// Columns is a part of a unit lower triangular matrix L, in any numbering. Column
// j belongs to the unknown Node[j], and its entries follow those of column j−1 in
// Index and Value.
type Columns struct {
	Runs        []Run
	Node, Index []int32
	Value       []float64
}

// Forward overwrites x with L⁻¹x.
func (c *Columns) Forward(x []float64) { c.forward(x) }

func (c *Columns) forwardPlain(x []float64) {
	nodes, rows, l, y := Uncheck(c.Node), Uncheck(c.Index), Uncheck(c.Value), Uncheck(x)
	j, k := 0, 0
	for _, run := range c.Runs {
		end, count := j+int(run.Columns), int(run.Count)
		switch count {
		case 0:
			j = end
		case 1:
			for ; j < end; j, k = j+1, k+1 {
				*y.At(int(*rows.At(k))) -= *l.At(k) * *y.At(int(*nodes.At(j)))
			}
		case 2:
			for ; j < end; j, k = j+1, k+2 {
				v := *y.At(int(*nodes.At(j)))
				*y.At(int(*rows.At(k))) -= *l.At(k) * v
				*y.At(int(*rows.At(k + 1))) -= *l.At(k + 1) * v
			}
		default:
			for ; j < end; j++ {
				v, last := *y.At(int(*nodes.At(j))), k+count-1
				for ; k < last; k += 2 {
					*y.At(int(*rows.At(k))) -= *l.At(k) * v
					*y.At(int(*rows.At(k + 1))) -= *l.At(k + 1) * v
				}
				if k == last {
					*y.At(int(*rows.At(k))) -= *l.At(k) * v
					k++
				}
			}
		}
	}
}

// Backward overwrites x with L⁻ᵀSx, where S scales the unknown of column j by
// scale[j]. It takes a column's first entry last, as that one waits for the most
// recent result.
func (c *Columns) Backward(x, scale []float64) { c.backward(x, scale) }

func (c *Columns) backwardPlain(x, scale []float64) {
	nodes, rows, l, y, s := Uncheck(c.Node), Uncheck(c.Index), Uncheck(c.Value), Uncheck(x), Uncheck(scale)
	j, k := len(c.Node)-1, len(c.Index)-1
	for r := len(c.Runs) - 1; r >= 0; r-- {
		end, count := j-int(c.Runs[r].Columns), int(c.Runs[r].Count)
		switch count {
		case 1:
			for ; j > end; j, k = j-1, k-1 {
				v := y.At(int(*nodes.At(j)))
				*v = *v**s.At(j) - *l.At(k)**y.At(int(*rows.At(k)))
			}
		case 2:
			for ; j > end; j, k = j-1, k-2 {
				v := y.At(int(*nodes.At(j)))
				*v = *v**s.At(j) - *l.At(k)**y.At(int(*rows.At(k))) - *l.At(k - 1)**y.At(int(*rows.At(k - 1)))
			}
		default:
			for ; j > end; j-- {
				v, first := y.At(int(*nodes.At(j))), k-count+1
				even, odd := *v**s.At(j), 0.0
				for ; k > first; k -= 2 {
					odd += *l.At(k) * *y.At(int(*rows.At(k)))
					even -= *l.At(k - 1) * *y.At(int(*rows.At(k - 1)))
				}
				even -= odd
				if k == first {
					even -= *l.At(k) * *y.At(int(*rows.At(k)))
					k--
				}
				*v = even
			}
		}
	}
}

// SubtractSparseOuter subtracts d·vvᵀ from the lower triangle of C, where v has the
// given values in the given rows, which increase. It takes two columns at a time.
func SubtractSparseOuter(c []float64, ldc int, d float64, rows []int32, values []float64) {
	subtractSparseOuter(c, ldc, d, rows, values)
}

func subtractSparseOuterPlain(c []float64, ldc int, d float64, rows []int32, values []float64) {
	to, v := Uncheck(c), Uncheck(values)
	a := 0
	for ; a+1 < len(rows); a += 2 {
		left, right := int(rows[a])*ldc, int(rows[a+1])*ldc
		u, w := d**v.At(a), d**v.At(a + 1)
		*to.At(left + int(rows[a])) -= u * *v.At(a)
		for b := a + 1; b < len(rows); b++ {
			i, l := int(rows[b]), *v.At(b)
			*to.At(left + i) -= u * l
			*to.At(right + i) -= w * l
		}
	}
	if a < len(rows) {
		*to.At(int(rows[a]) * (ldc + 1)) -= d * *v.At(a) * *v.At(a)
	}
}
