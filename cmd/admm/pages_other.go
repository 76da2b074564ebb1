//go:build !linux

package main

// useHugePages does nothing, since only Linux takes the advice.
func useHugePages() {}
