//go:build cgo && unix

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func run(t *testing.T, program string, arguments ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return string(output)
}

// findFencedBlock returns the first block of a page in that language.
func findFencedBlock(page, language string) string {
	_, rest, _ := strings.Cut(page, "```"+language+"\n")
	block, _, _ := strings.Cut(rest, "```")
	return block
}

func TestProgramsInC(t *testing.T) {
	if testing.Short() {
		t.Skip("building the library takes too long for -short")
	}
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("there is no C compiler called cc")
	}
	directory := t.TempDir()
	// These are the flags of python/build_library.py, so that the two share Go's cache.
	run(t, "go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o",
		filepath.Join(directory, "libadmm.so"))
	compileAndRun := func(source string) string {
		program := filepath.Join(directory, "program")
		run(t, "cc", "-std=c99", "-pedantic", "-Wall", "-Werror", "-I.", "-o", program, source, "-L"+directory,
			"-Wl,-rpath,"+directory, "-ladmm", "-lm")
		return run(t, program)
	}
	if _, err := os.Stat("testdata/check.c"); err != nil { // it also tells Go's test cache about the file
		t.Fatal(err)
	}
	compileAndRun("testdata/check.c")

	page, err := os.ReadFile("../../docs/c.md")
	if err != nil {
		t.Fatal(err)
	}
	example := filepath.Join(directory, "example.c")
	if err := os.WriteFile(example, []byte(findFencedBlock(string(page), "c")), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, want := compileAndRun(example), findFencedBlock(string(page), "text"); got != want {
		t.Errorf("the manual's example prints %q, and the manual says %q", got, want)
	}
}

func TestPanicBecomesAStatus(t *testing.T) {
	const internalError = 2 // of admm.h, which a test cannot include
	if status := serve(nil, func(context.Context) error { panic("a bug") }); status != internalError {
		t.Errorf("got the status %d", status)
	}
}
