package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

type versionCommand struct{}

// Run prints the version that the Go toolchain recorded: the module's tag, or its commit.
func (*versionCommand) Run(c *console) error {
	var version string
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	_, err := fmt.Fprintf(c.out, "admm %s %s %s/%s\n", cmp.Or(version, "(devel)"), runtime.Version(), runtime.GOOS,
		runtime.GOARCH)
	return err
}
