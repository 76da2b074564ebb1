package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	strip = 8 // kernel.Strip
	// A shallower product ends before a prefetched line would arrive.
	prefetchDepth = 16
)

// tile emits C −= ABᵀ for height vectors of rows and up to s.lanes columns. The
// lanes of the last vector that are stored are those set at mask.
func (s isa) tile(height int) {
	function(fmt.Sprintf("tile%d%s", height, s.name),
		"(depth int, a *float64, lda int, b, c *float64, ldc, cols int, mask *int64)")
	depth, a, lda, b := argument("depth"), argument("a"), byteCount("lda"), argument("b")
	c, ldc, cols, mask := argument("c"), byteCount("ldc"), argument("cols"), argument("mask")
	sums, column, entry := s.v[:height*s.lanes], s.v[3*s.lanes:][:height], s.v[3*s.lanes+3]
	zero(sums...)
	build.CMPQ(depth, operand.I32(prefetchDepth))
	build.JL(operand.LabelRef("multiply"))
	ahead := clone(c)
	for range s.lanes {
		for line := 0; line < height*s.bytes(); line += strip * word {
			build.PREFETCHT0(at(ahead, line))
		}
		build.ADDQ(ldc, ahead)
	}
	build.Label("multiply")
	repeat("deeper", depth, 1, func() {
		for i, v := range column {
			build.VMOVUPD(at(a, i*s.bytes()), v)
		}
		for j := range s.lanes {
			build.VBROADCASTSD(at(b, j*word), entry)
			for i, v := range column {
				build.VFMADD231PD(entry, v, sums[j*height+i])
			}
		}
		build.ADDQ(lda, a)
		advance(strip*word, b)
	})
	build.VMOVUPD(at(mask, 0), entry)
	if s.lanes == avx512.lanes {
		build.VPMOVQ2M(entry, reg.K1)
	}
	for j := range s.lanes {
		s.subtractColumn(c, sums[j*height:][:height], column[0], entry)
		build.ADDQ(ldc, c)
		build.DECQ(cols)
		build.JZ(operand.LabelRef("done"))
	}
	build.Label("done")
	finish()
}

func (s isa) subtractColumn(c reg.Register, sums []reg.VecPhysical, t, mask reg.VecPhysical) {
	for i, sum := range sums {
		address := at(c, i*s.bytes())
		switch {
		case i < len(sums)-1:
			build.VMOVUPD(address, t)
			build.VSUBPD(sum, t, t)
			build.VMOVUPD(t, address)
		case s.lanes == avx512.lanes:
			build.VMOVUPD_Z(address, reg.K1, t)
			build.VSUBPD(sum, t, t)
			build.VMOVUPD(t, reg.K1, address)
		default:
			build.VMASKMOVPD(address, mask, t)
			build.VSUBPD(sum, t, t)
			build.VMASKMOVPD(t, mask, address)
		}
	}
}

// solvePanel emits kernel.SolvePanel.
func (s isa) solvePanel() {
	function("solvePanel"+s.name, "(strips, cols int, a *float64, lda int, triangle, w *float64, ldw int)")
	strips, cols, a, lda := argument("strips"), argument("cols"), argument("a"), byteCount("lda")
	triangle, w, ldw := argument("triangle"), argument("w"), byteCount("ldw")
	entry := s.v[strip]
	repeat("strip", strips, 1, func() {
		for part := 0; part < strip*word; part += s.bytes() {
			done, column := fmt.Sprint("done", part), clone(a)
			for j := range strip {
				build.VMOVUPD(at(column, part), s.v[j])
				for p := range j {
					build.VBROADCASTSD(at(triangle, (p*strip+j)*word), entry)
					build.VFNMADD231PD(entry, s.v[p], s.v[j])
				}
				build.VMOVUPD(s.v[j], at(w, j*strip*word+part))
				build.VBROADCASTSD(at(triangle, (j*strip+j)*word), entry)
				build.VMULPD(s.v[j], entry, entry)
				build.VMOVUPD(entry, at(column, part))
				build.ADDQ(lda, column)
				build.CMPQ(cols, operand.I32(j+1))
				build.JE(operand.LabelRef(done))
			}
			build.Label(done)
		}
		advance(strip*word, a)
		build.ADDQ(ldw, w)
	})
	finish()
}

// addWindows emits the loop of kernel.ExtendAdd. A window is three int32s: its
// first row in dst, its first row in src, and the mask of the lanes it fills.
// AVX2 has no expanding load, so it looks up a permutation and a mask in spread.
func (s isa) addWindows() {
	const windowBytes = 12
	function("addWindows"+s.name, "(n int, dst *float64, ldd int, src *float64, lds int, position, windows *int32, count int, spread *int32)")
	n, dst, ldd, src, lds := argument("n"), argument("dst"), byteCount("ldd"), argument("src"), byteCount("lds")
	position, first, end, spread := argument("position"), argument("windows"), argument("count"), argument("spread")
	build.IMUL3Q(operand.I32(windowBytes), end, end)
	build.ADDQ(first, end)
	column, to, from := build.GP64(), build.GP64(), build.GP64()
	repeat("column", n, 1, func() {
		build.MOVLQSX(at(position, 0), column)
		build.MOVLQSX(at(first, 0), to)
		advance(s.lanes, to)
		build.CMPQ(column, to)
		build.JL(operand.LabelRef("onDiagonal"))
		advance(windowBytes, first)
		build.Label("onDiagonal")
		build.IMULQ(ldd, column)
		build.ADDQ(dst, column)
		window := clone(first)
		build.Label("window")
		build.MOVLQSX(at(window, 4), from)
		if s.lanes == avx512.lanes {
			build.KMOVW(at(window, 8), reg.K1)
			build.VMOVUPD(indexed(src, from, word), s.v[1])
			build.VEXPANDPD_Z(s.v[1], reg.K1, s.v[0])
		} else {
			build.MOVLQSX(at(window, 8), to)
			build.SHLQ(operand.U8(6), to)
			build.VMOVDQU(indexed(spread, to, 1), y[1])
			build.VPERMPS(indexed(src, from, word), y[1], y[0])
			build.VANDPD(indexed(spread, to, 1).Offset(s.bytes()), y[0], y[0])
		}
		build.MOVLQSX(at(window, 0), to)
		build.VADDPD(indexed(column, to, word), s.v[0], s.v[0])
		build.VMOVUPD(s.v[0], indexed(column, to, word))
		advance(windowBytes, window)
		build.CMPQ(window, end)
		build.JB(operand.LabelRef("window"))
		build.ADDQ(lds, src)
		advance(4, position)
	})
	finish()
}
