package kernel

const (
	// Strip is the number of float64s in a cache line. A matrix B is packed in
	// strips of so many rows: B(j, p) is at j/Strip·ldb + p·Strip + j%Strip.
	Strip = 8
	// TileRows is the height of the block of a product that fits the registers.
	TileRows = 3 * Strip
)

// RoundUp returns the least multiple of [Strip] that is at least n.
func RoundUp(n int) int { return (n + Strip - 1) &^ (Strip - 1) }

// SubtractProduct computes C −= ABᵀ, where C is rows × cols with at most
// [TileRows] rows, A is rows × depth and B is packed in strips. No size may be
// zero. A and B are read, though not used, up to a whole number of strips.
func SubtractProduct(rows, cols, depth int, a []float64, lda int, b []float64, ldb int, c []float64, ldc int) {
	_, _, _ = a[(depth-1)*lda+RoundUp(rows)-1], b[(cols-1)/Strip*ldb+depth*Strip-1], c[(cols-1)*ldc+rows-1]
	subtractProduct(rows, cols, depth, a, lda, b, ldb, c, ldc)
}

// subtractProductPlain keeps 4 × 2 sums in registers.
func subtractProductPlain(rows, cols, depth int, a []float64, lda int, b []float64, ldb int, c []float64, ldc int) {
	for j := 0; j < cols; j += 2 {
		right := Uncheck(b[j/Strip*ldb+j%Strip:])
		for i := 0; i < rows; i += 4 {
			sums := productTile(depth, Uncheck(a[i:]), lda, right)
			for q := range min(2, cols-j) {
				column := c[(j+q)*ldc+i:][:min(4, rows-i)]
				for p := range column {
					column[p] -= sums[q][p]
				}
			}
		}
	}
}

func productTile(depth int, a Unchecked[float64], lda int, b Unchecked[float64]) [2][4]float64 {
	var s0, s1, s2, s3, t0, t1, t2, t3 float64
	for i, j := 0, 0; j < depth*Strip; i, j = i+lda, j+Strip {
		u, v := *b.At(j), *b.At(j + 1)
		a0, a1, a2, a3 := *a.At(i), *a.At(i + 1), *a.At(i + 2), *a.At(i + 3)
		s0, s1, s2, s3 = s0+a0*u, s1+a1*u, s2+a2*u, s3+a3*u
		t0, t1, t2, t3 = t0+a0*v, t1+a1*v, t2+a2*v, t3+a3*v
	}
	return [2][4]float64{{s0, s1, s2, s3}, {t0, t1, t2, t3}}
}

// Triangle is a factored diagonal block LDLᵀ, indexed by column and then by row.
// It holds L below the diagonal and D⁻¹ on it.
type Triangle [Strip][Strip]float64

// SolvePanel computes W = AL⁻ᵀ, packed in strips, and overwrites A with WD⁻¹.
// A has strips·[Strip] rows and between 1 and Strip columns.
func SolvePanel(strips, cols int, a []float64, lda int, t *Triangle, w []float64, ldw int) {
	_, _ = a[(cols-1)*lda+strips*Strip-1], w[(strips-1)*ldw+cols*Strip-1]
	solvePanel(strips, cols, a, lda, t, w, ldw)
}

func solvePanelPlain(strips, cols int, a []float64, lda int, t *Triangle, w []float64, ldw int) {
	for s := range strips {
		for j := range cols {
			column, sum := (*[Strip]float64)(a[j*lda+s*Strip:]), (*[Strip]float64)(w[s*ldw+j*Strip:])
			*sum = *column
			for p := range j {
				axpyPlain(-t[p][j], w[s*ldw+p*Strip:][:Strip], sum[:])
			}
			for i, v := range sum {
				column[i] = v * t[j][j]
			}
		}
	}
}

// ExtendAdd adds src(i, j) to dst(position[i], position[j]) for i ≥ j, where position
// increases and is not empty. It may change dst above the diagonal. ldd is a
// multiple of [Strip], src has Strip readable entries past its end, and scratch
// has three entries for each of position.
func ExtendAdd(dst []float64, ldd int, src []float64, lds int, position, scratch []int32) {
	n := len(position)
	_, _ = dst[int(position[n-1]+1)*ldd-1], src[(n-1)*lds+n+Strip-1]
	extendAdd(dst, ldd, src, lds, position, scratch)
}

func extendAddPlain(dst []float64, ldd int, src []float64, lds int, position []int32) {
	for j, col := range position {
		to, from := Uncheck(dst[int(col)*ldd:]), Uncheck(src[j*lds+j:])
		for i, row := range position[j:] {
			*to.At(int(row)) += *from.At(i)
		}
	}
}
