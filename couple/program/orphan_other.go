//go:build unix && !linux

package program

import "syscall"

// Without a parent-death signal, an orphan learns of it from the end of its input.
func dieWithParent(*syscall.SysProcAttr) {}
