package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// panel holds the registers of kernel.UpdateAndMultiply, which takes as many
// columns at a time as half the lanes.
type panel struct {
	isa
	columns            []reg.Register
	vectors            [3]reg.Register // v, w and u
	p, row             reg.Register
	sums, factors, own []reg.VecPhysical
}

func (s isa) updateAndMultiply() {
	function("updateAndMultiply"+s.name, "(n int, a *float64, lda int, v, w, u, p *float64)")
	width := s.lanes / 2
	n, lda, first := argument("n"), byteCount("lda"), build.GP64()
	k := panel{
		isa: s, columns: []reg.Register{argument("a")},
		vectors: [3]reg.Register{argument("v"), argument("w"), argument("u")}, p: argument("p"), row: build.GP64(),
		sums: s.v[:width], factors: s.v[width : 4*width], own: s.v[4*width:],
	}
	for range width - 1 {
		k.columns = append(k.columns, build.GP64())
	}
	build.XORQ(first, first)
	build.Label("panel")
	for j := range width {
		if j > 0 {
			build.LEAQ(indexed(k.columns[j-1], lda, 1), k.columns[j])
		}
		for i, vector := range k.vectors {
			build.VBROADCASTSD(indexed(vector, first, word).Offset(j*word), k.factors[3*j+i])
		}
	}
	zero(k.sums...)
	build.MOVQ(first, k.row)
	build.ANDQ(operand.I32(-strip), k.row)
	for range strip / s.lanes {
		k.rows(false)
	}
	build.JMP(operand.LabelRef("test"))
	build.Label("below")
	k.rows(true)
	build.Label("test")
	build.CMPQ(k.row, n)
	build.JL(operand.LabelRef("below"))
	k.addSums(indexed(k.p, first, word))
	build.LEAQ(indexed(k.columns[width-1], lda, 1), k.columns[0])
	advance(width, first)
	build.CMPQ(first, n)
	build.JL(operand.LabelRef("panel"))
	finish()
}

// rows does one vector of rows. Below the diagonal block, each entry also stands for its mirror image.
func (k panel) rows(mirrored bool) {
	v, w, u, p, entry := k.own[0], k.own[1], k.own[2], k.own[3], k.own[4]
	for i, vector := range k.vectors {
		build.VMOVUPD(indexed(vector, k.row, word), k.own[i])
	}
	build.VMOVUPD(indexed(k.p, k.row, word), p)
	for j, column := range k.columns {
		build.VMOVUPD(indexed(column, k.row, word), entry)
		build.VFNMADD231PD(w, k.factors[3*j], entry)
		build.VFNMADD231PD(v, k.factors[3*j+1], entry)
		build.VMOVUPD(entry, indexed(column, k.row, word))
		build.VFMADD231PD(entry, k.factors[3*j+2], p)
		if mirrored {
			build.VFMADD231PD(entry, u, k.sums[j])
		}
	}
	build.VMOVUPD(p, indexed(k.p, k.row, word))
	advance(k.lanes, k.row)
}

// addSums adds the total of each column's sums to its entry of p.
func (k panel) addSums(p operand.Mem) {
	for j := 0; j < len(k.sums); j += 2 {
		k.foldPair(j)
		build.VADDPD(p.Offset(j*word), x[j], x[j])
		build.VMOVUPD(x[j], p.Offset(j*word))
	}
}

// foldPair leaves the totals of vectors i and i+1 in the halves of x[i], and overwrites y[15].
func (s isa) foldPair(i int) {
	if s.lanes == avx512.lanes {
		for _, j := range []int{i, i + 1} {
			build.VEXTRACTF64X4(operand.U8(1), s.v[j], y[15])
			build.VADDPD(y[15], y[j], y[j])
		}
	}
	build.VHADDPD(y[i+1], y[i], y[i])
	build.VEXTRACTF128(operand.U8(1), y[i], x[15])
	build.VADDPD(x[15], x[i], x[i])
}

// broadcast fills vector i with a float64 argument. It reads memory directly, since
// build.Load would emit an SSE move, which stalls once a wide register is in use.
func (s isa) broadcast(name string, i int) reg.VecPhysical {
	parameter, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	build.VBROADCASTSD(parameter.Addr, s.v[i])
	return s.v[i]
}

// overPoles emits a loop over whole vectors of d and z. The body gets d and (d − origin) − offset.
func (s isa) overPoles(name, more string, setUp func(), body func(z operand.Mem, d, gap reg.VecPhysical)) {
	function(name+s.name, fmt.Sprintf("(n int, d, z *float64, origin, offset float64, %s)", more))
	n, d, z := argument("n"), argument("d"), argument("z")
	origin, offset, pole, gap := s.broadcast("origin", 4), s.broadcast("offset", 5), s.v[6], s.v[7]
	setUp()
	repeat("poles", n, s.lanes, func() {
		build.VMOVUPD(at(d, 0), pole)
		build.VSUBPD(origin, pole, gap)
		build.VSUBPD(offset, gap, gap)
		body(at(z, 0), pole, gap)
		advance(s.bytes(), d, z)
	})
}

func (s isa) poleSums() {
	s.overPoles("poleSums", "sums *[2]float64", func() { zero(s.v[:2]...) }, func(z operand.Mem, _, gap reg.VecPhysical) {
		build.VMOVUPD(z, s.v[2])
		build.VDIVPD(gap, s.v[2], gap)
		build.VFMADD231PD(gap, s.v[2], s.v[0])
		build.VFMADD231PD(gap, gap, s.v[1])
	})
	s.foldPair(0)
	build.VMOVUPD(x[0], at(argument("sums"), 0))
	finish()
}

func (s isa) divideByGaps() {
	var dst reg.Register
	s.overPoles("divideByGaps", "dst *float64", func() { dst = argument("dst") }, func(z operand.Mem, _, gap reg.VecPhysical) {
		build.VMOVUPD(z, s.v[0])
		build.VDIVPD(gap, s.v[0], gap)
		build.VMOVUPD(gap, at(dst, 0))
		advance(s.bytes(), dst)
	})
	finish()
}

func (s isa) scaleByGaps() {
	s.overPoles("scaleByGaps", "pole float64", func() { s.broadcast("pole", 0) }, func(z operand.Mem, d, gap reg.VecPhysical) {
		build.VSUBPD(s.v[0], d, d)
		build.VDIVPD(d, gap, gap)
		build.VMULPD(z, gap, gap)
		build.VMOVUPD(gap, z)
	})
	finish()
}

func (s isa) rotate() {
	function("rotate"+s.name, "(n int, x, y *float64, c, s float64)")
	n, p, q := argument("n"), argument("x"), argument("y")
	cosine, sine := s.broadcast("c", 4), s.broadcast("s", 5)
	repeat("pairs", n, s.lanes, func() {
		build.VMOVUPD(at(p, 0), s.v[0])
		build.VMOVUPD(at(q, 0), s.v[1])
		build.VMULPD(s.v[0], cosine, s.v[2])
		build.VMULPD(s.v[1], cosine, s.v[3])
		build.VFMADD231PD(s.v[1], sine, s.v[2])
		build.VFNMADD231PD(s.v[0], sine, s.v[3])
		build.VMOVUPD(s.v[2], at(p, 0))
		build.VMOVUPD(s.v[3], at(q, 0))
		advance(s.bytes(), p, q)
	})
	finish()
}
