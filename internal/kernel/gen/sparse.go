package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const indexBytes = 4

// gatherColumns loads entries of x in pairs, which beats the gather instruction on
// many processors.
func gatherColumns() {
	function("gatherColumnsAVX2", "(n int, dst *float64, start, index *int32, value, x *float64)")
	n, dst, start := argument("n"), argument("dst"), argument("start")
	index, value, in := argument("index"), argument("value"), argument("x")
	k, end, ahead, row := build.GP64(), build.GP64(), build.GP64(), build.GP64()
	entry := func(i int) operand.Mem {
		build.MOVLQSX(indexed(index, k, indexBytes).Offset(i*indexBytes), row)
		return indexed(in, row, word)
	}
	pair := func(i int, sum reg.VecPhysical) {
		build.VMOVSD(entry(i), x[2])
		build.VMOVHPD(entry(i+1), x[2], x[2])
		build.VFMADD231PD(indexed(value, k, word).Offset(i*word), x[2], sum)
	}
	unlessLeft := func(count int, label string) {
		build.LEAQ(at(k, count), ahead)
		build.CMPQ(ahead, end)
		build.JG(operand.LabelRef(label))
	}
	build.MOVLQSX(at(start, 0), k)
	repeat("column", n, 1, func() {
		build.MOVLQSX(at(start, indexBytes), end)
		zero(x[0])
		unlessLeft(4, "two")
		zero(x[1])
		build.Label("four")
		pair(0, x[0])
		pair(2, x[1])
		advance(4, k, ahead)
		build.CMPQ(ahead, end)
		build.JLE(operand.LabelRef("four"))
		build.VADDPD(x[1], x[0], x[0])
		build.Label("two")
		unlessLeft(2, "one")
		pair(0, x[0])
		advance(2, k)
		build.Label("one")
		build.CMPQ(k, end)
		build.JGE(operand.LabelRef("store"))
		build.VMOVSD(entry(0), x[2])
		build.VFMADD231SD(indexed(value, k, word), x[2], x[0])
		advance(1, k)
		build.Label("store")
		build.VUNPCKHPD(x[0], x[0], x[1])
		build.VADDSD(x[1], x[0], x[0])
		build.VMOVSD(x[0], at(dst, 0))
		advance(word, dst)
		advance(indexBytes, start)
	})
	build.RET()
}
