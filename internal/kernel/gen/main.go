// Gen writes the amd64 assembly of package kernel. Run go generate there.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const word = 8 // bytes in a float64

// isa is a vector instruction set.
type isa struct {
	name  string
	lanes int
	v     []reg.VecPhysical
}

var (
	avx2   = isa{"AVX2", 4, vectors(reg.S256, 16)}
	avx512 = isa{"AVX512", 8, vectors(reg.S512, 32)}
	x, y   = vectors(reg.S128, 16), avx2.v
)

func main() {
	build.ConstraintExpr("!purego")
	for _, s := range []isa{avx2, avx512} {
		s.dot()
		s.axpy()
		for height := 1; height <= 3; height++ {
			s.tile(height)
		}
		s.solvePanel()
		s.addWindows()
		s.updateAndMultiply()
		s.poleSums()
		s.divideByGaps()
		s.scaleByGaps()
		s.rotate()
	}
	maxAbs()
	gatherColumns()
	forwardColumns()
	backwardColumns()
	subtractSparseOuter()
	forward()
	backward()
	build.Generate()
}

func vectors(size reg.Spec, n int) []reg.VecPhysical {
	v := make([]reg.VecPhysical, n)
	for i := range v {
		v[i] = reg.Vector.Lookup(reg.Index(i), size).(reg.VecPhysical)
	}
	return v
}

func (s isa) bytes() int { return s.lanes * word }

func function(name, signature string) {
	build.TEXT(name, build.NOSPLIT, "func"+signature)
	build.Pragma("noescape")
}

func finish() {
	build.VZEROUPPER()
	build.RET()
}

func argument(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// byteCount loads an argument that counts float64s, and converts it to bytes.
func byteCount(name string) reg.Register {
	r := argument(name)
	build.SHLQ(operand.U8(3), r)
	return r
}

func clone(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func indexed(base, index reg.Register, scale uint8) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: scale}
}

func advance(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		build.ADDQ(operand.I32(bytes), p)
	}
}

func zero(v ...reg.VecPhysical) {
	for _, r := range v {
		build.VXORPD(r, r, r)
	}
}

// repeat emits: for ; n >= step; n -= step { body }.
func repeat(label string, n reg.Register, step int, body func()) {
	build.CMPQ(n, operand.I32(step))
	build.JL(operand.LabelRef(label + "Done"))
	build.Label(label)
	body()
	build.SUBQ(operand.I32(step), n)
	build.CMPQ(n, operand.I32(step))
	build.JGE(operand.LabelRef(label))
	build.Label(label + "Done")
}

// fold combines the four lanes of y[i] into the lowest, and overwrites y[15].
func fold(i int, combine func(...operand.Op)) {
	build.VEXTRACTF128(operand.U8(1), y[i], x[15])
	combine(x[15], x[i], x[i])
	build.VUNPCKHPD(x[i], x[i], x[15])
	combine(x[15], x[i], x[i])
}
