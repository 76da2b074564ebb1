package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneMemoryForTable suits a heap that is nearly all one matrix, which stays live and has no pointers to trace.
// Frequent collections are then cheap, and keep the heap from doubling.
func tuneMemoryForTable() {
	const gcPercent = 20
	debug.SetGCPercent(gcPercent)
}

// tuneMemoryForModel prepares the heap for the model file at path. Call finishReading once it is read.
func tuneMemoryForModel(path string) (finishReading func()) {
	// Up to this size, a model is solved in less time than a collection takes.
	const maxSmallFileSize = 8 << 10
	if info, err := os.Stat(path); err == nil && info.Size() <= maxSmallFileSize {
		return func() {}
	}
	useHugePages()
	return runtime.GC // the solver reuses the reader's memory, which lowers the peak
}
