package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout is that of kernel.PackTrapezoid. These loops wait on memory, so
// they have no AVX-512 form.
const (
	quad        = 4
	quadBytes   = quad * word
	headerBytes = 8 * word
	// Far enough ahead to cover the latency of main memory.
	streamAhead = 2048
)

// header[i][j] is the offset of L(i, j) in a block's header.
var header = [quad][]int{1: {6}, 2: {4, 5}, 3: {0, 1, 2}}

func forward() {
	function("forwardAVX2", "(l, t *float64, rows, cols int)")
	l, t, rows, cols := argument("l"), argument("t"), argument("rows"), argument("cols")
	sum, entry := y[quad], y[quad+1]
	repeat("block", cols, quad, func() {
		for i := range quad {
			build.VBROADCASTSD(at(t, i*word), y[i])
			for j, offset := range header[i] {
				build.VBROADCASTSD(at(l, offset*word), entry)
				build.VFNMADD231PD(entry, y[j], y[i])
			}
			build.VMOVSD(x[i], at(t, i*word))
		}
		advance(headerBytes, l)
		advance(quadBytes, t)
		advance(-quad, rows)
		below := clone(t)
		repeat("tile", clone(rows), quad, func() {
			prefetchTile(l, streamAhead)
			build.VMOVUPD(at(below, 0), sum)
			for j := range quad {
				build.VFNMADD231PD(at(l, j*quadBytes), y[j], sum)
			}
			build.VMOVUPD(sum, at(below, 0))
			advance(quad*quadBytes, l)
			advance(quadBytes, below)
		})
	})
	pivot := clone(t)
	repeat("column", cols, 1, func() {
		build.VBROADCASTSD(at(pivot, 0), y[0])
		below := clone(t)
		repeat("rows", clone(rows), quad, func() {
			build.VMOVUPD(at(below, 0), sum)
			build.VFNMADD231PD(at(l, 0), y[0], sum)
			build.VMOVUPD(sum, at(below, 0))
			advance(quadBytes, l, below)
		})
		advance(word, pivot)
	})
	finish()
}

func prefetchTile(l reg.Register, offset int) {
	build.PREFETCHT0(at(l, offset))
	build.PREFETCHT0(at(l, offset+2*quadBytes))
}

// backward reads the trapezoid from its last entry to its first.
func backward() {
	function("backwardAVX2", "(l *float64, size int, t *float64, rows, cols int)")
	l, t, rows, cols := argument("l"), argument("t"), argument("rows"), argument("cols")
	build.ADDQ(byteCount("size"), l)
	end, single := build.GP64(), clone(cols)
	build.LEAQ(indexed(t, rows, word), end)
	build.ANDQ(operand.I32(quad-1), single)
	build.SUBQ(single, cols)
	build.SUBQ(cols, rows)
	build.LEAQ(indexed(t, cols, word), t)
	repeat("column", single, 1, func() {
		zero(y[0])
		below := clone(end)
		repeat("rows", clone(rows), quad, func() {
			advance(-quadBytes, l, below)
			build.VMOVUPD(at(below, 0), y[1])
			build.VFNMADD231PD(at(l, 0), y[1], y[0])
		})
		fold(0, build.VADDPD)
		pivot := indexed(t, single, word).Offset(-word)
		build.VADDSD(pivot, x[0], x[0])
		build.VMOVSD(x[0], pivot)
	})
	repeat("block", cols, quad, func() {
		zero(y[:quad]...)
		below := clone(end)
		repeat("tile", clone(rows), quad, func() {
			advance(-quad*quadBytes, l)
			advance(-quadBytes, below)
			prefetchTile(l, -streamAhead)
			build.VMOVUPD(at(below, 0), y[quad])
			for j := range quad {
				build.VFNMADD231PD(at(l, j*quadBytes), y[quad], y[j])
			}
		})
		advance(-headerBytes, l)
		advance(-quadBytes, t)
		advance(quad, rows)
		backwardHeader(l, t)
	})
	finish()
}

// backwardHeader adds the sum of the lanes of y[j] to t[j], and then solves with
// the transposed triangle at l.
func backwardHeader(l, t reg.Register) {
	const everyLane = 0x55 // times a lane's number, it selects that lane four times
	build.VHADDPD(y[1], y[0], y[0])
	build.VHADDPD(y[3], y[2], y[2])
	build.VPERM2F128(operand.U8(0x21), y[2], y[0], y[1])
	build.VBLENDPD(operand.U8(0b1100), y[2], y[0], y[0])
	build.VADDPD(at(t, 0), y[0], y[0])
	build.VADDPD(y[1], y[0], y[0])
	build.VMOVUPD(at(l, header[3][0]*word), y[3])
	build.VMOVUPD(at(l, header[2][0]*word), x[2])
	build.VMOVSD(at(l, header[1][0]*word), x[1])
	for i := quad - 1; i > 0; i-- {
		build.VPERMPD(operand.U8(i*everyLane), y[0], y[quad])
		build.VFNMADD231PD(y[i], y[quad], y[0])
	}
	build.VMOVUPD(y[0], at(t, 0))
}
