package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// Four independent sums hide the latency of an addition.
const unroll = 4

func (s isa) dot() {
	function("dot"+s.name, "(x, y *float64, n int) float64")
	p, q, n := argument("x"), argument("y"), argument("n")
	zero(s.v[:unroll]...)
	step := func(count int) {
		for i := range count {
			build.VMOVUPD(at(p, i*s.bytes()), s.v[unroll])
			build.VFMADD231PD(at(q, i*s.bytes()), s.v[unroll], s.v[i])
		}
		advance(count*s.bytes(), p, q)
	}
	repeat("wide", n, unroll*s.lanes, func() { step(unroll) })
	repeat("narrow", n, s.lanes, func() { step(1) })
	build.VADDPD(s.v[1], s.v[0], s.v[0])
	build.VADDPD(s.v[3], s.v[2], s.v[2])
	build.VADDPD(s.v[2], s.v[0], s.v[0])
	if s.lanes == avx512.lanes {
		build.VEXTRACTF64X4(operand.U8(1), s.v[0], y[1])
		build.VADDPD(y[1], y[0], y[0])
	}
	fold(0, build.VADDPD)
	repeat("single", n, 1, func() {
		build.VMOVSD(at(p, 0), x[1])
		build.VFMADD231SD(at(q, 0), x[1], x[0])
		advance(word, p, q)
	})
	build.VZEROUPPER()
	build.Store(x[0], build.ReturnIndex(0))
	build.RET()
}

func (s isa) axpy() {
	function("axpy"+s.name, "(a float64, x, y *float64, n int)")
	p, q, n := argument("x"), argument("y"), argument("n")
	build.Load(build.Param("a"), x[0])
	build.VBROADCASTSD(x[0], s.v[0])
	step := func(count int) {
		for i := range count {
			build.VMOVUPD(at(q, i*s.bytes()), s.v[1])
			build.VFMADD231PD(at(p, i*s.bytes()), s.v[0], s.v[1])
			build.VMOVUPD(s.v[1], at(q, i*s.bytes()))
		}
		advance(count*s.bytes(), p, q)
	}
	repeat("wide", n, unroll*s.lanes, func() { step(unroll) })
	repeat("narrow", n, s.lanes, func() { step(1) })
	repeat("single", n, 1, func() {
		build.VMOVSD(at(q, 0), x[1])
		build.VFMADD231SD(at(p, 0), x[0], x[1])
		build.VMOVSD(x[1], at(q, 0))
		advance(word, p, q)
	})
	finish()
}

// maxAbs keeps the NaNs apart, since the maximum instruction drops them. A
// comparison leaves all bits set for one, and that is a NaN too.
func maxAbs() {
	const unordered = operand.U8(3)
	function("maxAbsAVX2", "(x *float64, n int) float64")
	p, n := argument("x"), argument("n")
	zero(y[:2*unroll]...)
	magnitude, entry := y[2*unroll], 2*unroll+1
	build.VPCMPEQQ(magnitude, magnitude, magnitude)
	build.VPSRLQ(operand.U8(1), magnitude, magnitude)
	include := func(i int) {
		build.VANDPD(magnitude, y[entry], y[entry])
		build.VMAXPD(y[entry], y[i], y[i])
		build.VCMPPD(unordered, y[entry], y[entry], y[entry])
		build.VORPD(y[entry], y[unroll+i], y[unroll+i])
	}
	step := func(count int) {
		for i := range count {
			build.VMOVUPD(at(p, i*avx2.bytes()), y[entry])
			include(i)
		}
		advance(count*avx2.bytes(), p)
	}
	repeat("wide", n, unroll*avx2.lanes, func() { step(unroll) })
	repeat("narrow", n, avx2.lanes, func() { step(1) })
	repeat("single", n, 1, func() {
		build.VMOVSD(at(p, 0), x[entry])
		include(1)
		advance(word, p)
	})
	for i := 1; i < unroll; i++ {
		build.VMAXPD(y[i], y[0], y[0])
		build.VORPD(y[unroll+i], y[unroll], y[unroll])
	}
	fold(0, build.VMAXPD)
	fold(unroll, func(o ...operand.Op) { build.VORPD(o...) })
	build.VORPD(x[unroll], x[0], x[0])
	build.VZEROUPPER()
	build.Store(x[0], build.ReturnIndex(0))
	build.RET()
}
