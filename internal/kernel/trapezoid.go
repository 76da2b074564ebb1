package kernel

// A trapezoid is the first cols columns of a unit lower triangular matrix L, laid
// out in the order in which a solve reads them. Its rows are padded with zeros to
// a multiple of four. Each block of four columns is a header, which holds its
// triangle as l₃₀ l₃₁ l₃₂ 0 l₂₀ l₂₁ l₁₀ 0, and then 4 × 4 tiles. The last cols%4
// columns follow one by one, each from the row after the last block's triangle.
const (
	quad       = 4
	headerSize = 8
	tileSize   = quad * quad
)

// PaddedRows returns the length of the vectors that a trapezoid solves with.
func PaddedRows(rows int) int { return (rows + quad - 1) &^ (quad - 1) }

// TrapezoidSize returns the number of entries that [PackTrapezoid] writes.
func TrapezoidSize(rows, cols int) int {
	quads, blocks := PaddedRows(rows)/quad, cols/quad
	return blocks*headerSize + tileSize*(blocks*quads-blocks*(blocks+1)/2) + cols%quad*(quads-blocks)*quad
}

// PackTrapezoid lays out in l what lies below the diagonal of the rows × cols
// matrix A. A has [PaddedRows] rows in memory, and those past its last are zero.
func PackTrapezoid(l, a []float64, lda, rows, cols int) {
	type four = [quad]float64
	rows = PaddedRows(rows)
	j := 0
	for ; j+quad <= cols; j += quad {
		c0, c1, c2, c3 := a[j*lda:][j:rows], a[(j+1)*lda:][j:rows], a[(j+2)*lda:][j:rows], a[(j+3)*lda:][j:rows]
		h := (*[headerSize]float64)(l)
		h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7] = c0[3], c1[3], c2[3], 0, c0[2], c1[2], c0[1], 0
		l = l[headerSize:]
		for i := quad; i+quad <= len(c0); i += quad {
			tile := (*[tileSize]float64)(l)
			v0, v1, v2, v3 := four(c0[i:i+quad]), four(c1[i:i+quad]), four(c2[i:i+quad]), four(c3[i:i+quad])
			*(*four)(tile[:]), *(*four)(tile[quad:]), *(*four)(tile[2*quad:]), *(*four)(tile[3*quad:]) = v0, v1, v2, v3
			l = l[tileSize:]
		}
	}
	for first := j; j < cols; j++ {
		copy(l, a[j*lda:][first:rows])
		clear(l[:j-first+1])
		l = l[rows-first:]
	}
}

// Forward overwrites t with L⁻¹t, for the trapezoid l of cols ≥ 1 columns. t has
// [PaddedRows] entries, and its padding is zero.
func Forward(l, t []float64, cols int) { forward(l[:TrapezoidSize(len(t), cols)], t, cols) }

// Backward overwrites t with L⁻ᵀt. The arguments are those of [Forward].
func Backward(l, t []float64, cols int) { backward(l[:TrapezoidSize(len(t), cols)], t, cols) }

func forwardPlain(l, t []float64, cols int) {
	for ; cols >= quad; cols -= quad {
		x0 := t[0]
		x1 := t[1] - l[6]*x0
		x2 := t[2] - l[4]*x0 - l[5]*x1
		x3 := t[3] - l[0]*x0 - l[1]*x1 - l[2]*x2
		t[1], t[2], t[3] = x1, x2, x3
		l, t = l[headerSize:], t[quad:]
		for below := t; len(below) >= quad; below, l = below[quad:], l[tileSize:] {
			tile := (*[tileSize]float64)(l)
			for i := range quad {
				below[i] -= tile[i]*x0 + tile[quad+i]*x1 + tile[2*quad+i]*x2 + tile[3*quad+i]*x3
			}
		}
	}
	for j := range cols {
		axpyPlain(-t[j], l[j*len(t):][:len(t)], t)
	}
}

func backwardPlain(l, t []float64, cols int) {
	first := cols &^ (quad - 1)
	for j := cols - 1; j >= first; j-- {
		start := len(l) - len(t[first:])
		t[j] -= dotPlain(l[start:], t[first:])
		l = l[:start]
	}
	for j := first - quad; j >= 0; j -= quad {
		x0, x1, x2, x3 := t[j], t[j+1], t[j+2], t[j+3]
		for i := len(t) - quad; i > j; i -= quad {
			tile, v := (*[tileSize]float64)(l[len(l)-tileSize:]), (*[quad]float64)(t[i:])
			x0 -= tile[0]*v[0] + tile[1]*v[1] + tile[2]*v[2] + tile[3]*v[3]
			x1 -= tile[4]*v[0] + tile[5]*v[1] + tile[6]*v[2] + tile[7]*v[3]
			x2 -= tile[8]*v[0] + tile[9]*v[1] + tile[10]*v[2] + tile[11]*v[3]
			x3 -= tile[12]*v[0] + tile[13]*v[1] + tile[14]*v[2] + tile[15]*v[3]
			l = l[:len(l)-tileSize]
		}
		h := l[len(l)-headerSize:]
		x2 -= h[2] * x3
		x1 -= h[1]*x3 + h[5]*x2
		x0 -= h[0]*x3 + h[4]*x2 + h[6]*x1
		t[j], t[j+1], t[j+2], t[j+3] = x0, x1, x2, x3
		l = l[:len(l)-headerSize]
	}
}
