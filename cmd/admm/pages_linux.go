package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// The first hugeHeap bytes of the heap get huge pages. Beyond that, page faults are a negligible part of a solve.
const hugeHeap = 60 << 20

// useHugePages asks the kernel for huge pages where the heap will grow next. A first touch of
// each small page otherwise takes a tenth of a short solve. It costs one collection.
func useHugePages() {
	_ = unix.Madvise(make([]byte, hugeHeap), unix.MADV_HUGEPAGE) // advice that is not taken does no harm
	runtime.GC()
}
