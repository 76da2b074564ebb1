package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	runBytes = 8 // kernel.Run
	// Columns with up to so many entries get a loop without an inner one.
	maxUnrolled = 5
)

// columns holds the cursors into a kernel.Columns, which move by step: 1 or −1.
type columns struct {
	step                           int
	runs, run, node, index, value  reg.Register
	x, left, count, row, remaining reg.Register
}

// newColumns loads the cursors, which point at the first element to be used.
func newColumns(step int) columns {
	return columns{step, argument("n"), argument("run"), argument("node"), argument("index"), argument("value"),
		argument("x"), build.GP64(), build.GP64(), build.GP64(), build.GP64()}
}

// eachColumn emits the loops over runs and columns. The body is given the count if
// it is fixed, and otherwise −1.
func (c columns) eachColumn(body func(count int)) {
	repeat("run", c.runs, 1, func() {
		build.MOVLQSX(at(c.run, 0), c.left)
		build.MOVLQSX(at(c.run, indexBytes), c.count)
		advance(c.step*runBytes, c.run)
		for count := -1; count <= maxUnrolled; count++ {
			loop, other := fmt.Sprint("loop", count+1), fmt.Sprint("other", count+1)
			if count < 0 {
				build.CMPQ(c.count, operand.I32(maxUnrolled))
				build.JLE(operand.LabelRef(other))
			} else {
				build.CMPQ(c.count, operand.I32(count))
				build.JNE(operand.LabelRef(other))
			}
			build.Label(loop)
			body(count)
			advance(c.step*indexBytes, c.node)
			build.DECQ(c.left)
			build.JNZ(operand.LabelRef(loop))
			build.JMP(operand.LabelRef("next"))
			build.Label(other)
		}
		build.Label("next")
	})
	build.RET()
}

// unknown returns the entry of x that belongs to the i-th entry from the cursor.
func (c columns) unknown(i int) operand.Mem {
	build.MOVLQSX(at(c.index, c.step*i*indexBytes), c.row)
	return indexed(c.x, c.row, word)
}

func (c columns) skip(entries int) {
	advance(c.step*entries*indexBytes, c.index)
	advance(c.step*entries*word, c.value)
}

func forwardColumns() {
	function("forwardColumnsAVX2", "(n int, run, node, index *int32, value, x *float64)")
	c := newColumns(1)
	subtract := func(entries int) {
		for i := range entries {
			target := c.unknown(i)
			build.VMOVSD(target, x[1])
			build.VFNMADD231SD(at(c.value, i*word), x[0], x[1])
			build.VMOVSD(x[1], target)
		}
		c.skip(entries)
	}
	c.eachColumn(func(count int) {
		build.MOVLQSX(at(c.node, 0), c.row)
		build.VMOVSD(indexed(c.x, c.row, word), x[0])
		if count >= 0 {
			subtract(count)
			return
		}
		build.MOVQ(c.count, c.remaining)
		repeat("four", c.remaining, 4, func() { subtract(4) })
		repeat("one", c.remaining, 1, func() { subtract(1) })
	})
}

func backwardColumns() {
	function("backwardColumnsAVX2", "(n int, run, node, index *int32, value, x, scale *float64)")
	c := newColumns(-1)
	scale, own := argument("scale"), build.GP64()
	subtract := func(entries int) {
		for i := range entries {
			build.VMOVSD(c.unknown(i), x[2])
			build.VFNMADD231SD(at(c.value, -i*word), x[2], x[0])
		}
		c.skip(entries)
	}
	c.eachColumn(func(count int) {
		build.MOVLQSX(at(c.node, 0), own)
		build.VMOVSD(indexed(c.x, own, word), x[0])
		build.VMULSD(at(scale, 0), x[0], x[0])
		advance(-word, scale)
		if count >= 0 {
			subtract(count)
		} else {
			build.MOVQ(c.count, c.remaining)
			c.subtractFours()
			repeat("one", c.remaining, 1, func() { subtract(1) })
		}
		build.VMOVSD(x[0], indexed(c.x, own, word))
	})
}

// subtractFours subtracts products from x[0], going down, while four remain.
func (c columns) subtractFours() {
	zero(x[1])
	repeat("four", c.remaining, 4, func() {
		for pair := range 2 {
			build.VMOVSD(c.unknown(2*pair+1), x[2])
			build.VMOVHPD(c.unknown(2*pair), x[2], x[2])
			build.VFNMADD231PD(at(c.value, -(2*pair+1)*word), x[2], x[pair])
		}
		c.skip(4)
	})
	build.VADDPD(x[1], x[0], x[0])
	build.VUNPCKHPD(x[0], x[0], x[1])
	build.VADDSD(x[1], x[0], x[0])
}

// subtractSparseOuter emits kernel.SubtractSparseOuter, two columns at a time.
func subtractSparseOuter() {
	function("subtractSparseOuterAVX2", "(n int, c *float64, ldc int, d float64, rows *int32, values *float64)")
	n, c, ldc, rows, values := argument("n"), argument("c"), byteCount("ldc"), argument("rows"), argument("values")
	d, entry, sum := x[0], x[3], x[4]
	build.Load(build.Param("d"), d)
	row, b, column := build.GP64(), build.GP64(), [2]reg.Register{build.GP64(), build.GP64()}
	begin := func(j int) {
		build.MOVLQSX(at(rows, j*indexBytes), column[j])
		build.IMULQ(ldc, column[j])
		build.ADDQ(c, column[j])
		build.VMULSD(at(values, j*word), d, x[1+j])
	}
	subtract := func(width int) {
		build.MOVLQSX(indexed(rows, b, indexBytes), row)
		build.VMOVSD(indexed(values, b, word), entry)
		for j := range width {
			build.VMOVSD(indexed(column[j], row, word), sum)
			build.VFNMADD231SD(entry, x[1+j], sum)
			build.VMOVSD(sum, indexed(column[j], row, word))
		}
	}
	diagonal := func() {
		begin(0)
		build.XORQ(b, b)
		subtract(1)
	}
	repeat("pair", n, 2, func() {
		diagonal()
		begin(1)
		build.INCQ(b)
		build.Label("row")
		subtract(2)
		build.INCQ(b)
		build.CMPQ(b, n)
		build.JL(operand.LabelRef("row"))
		advance(2*indexBytes, rows)
		advance(2*word, values)
	})
	repeat("last", n, 1, diagonal)
	build.RET()
}
