// Package compatibility_test checks that the names and stored formats of release 9fe3609 still work.
// testdata/README.md describes the snapshots and fixtures.
package compatibility_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	sourceDirectory = flag.String("source", "../..", "root of the source tree to inspect")
	commandPath     = flag.String("command", "", "absolute path of the admm binary to run (default: build it)")
	updateSnapshots = flag.Bool("update", false, "rewrite the snapshots; use only with a release's -source and -command")
)

func checkError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, pathElements ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(pathElements...))
	checkError(t, err)
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

func readSnapshot(t *testing.T, name string) []string {
	t.Helper()
	return strings.Split(strings.TrimSpace(readFile(t, "testdata/snapshots", name)), "\n")
}

func writeSnapshot(t *testing.T, name string, entries []string) {
	t.Helper()
	content := strings.Join(slices.Compact(slices.Sorted(slices.Values(entries))), "\n") + "\n"
	checkError(t, os.WriteFile(filepath.Join("testdata/snapshots", name), []byte(content), 0o666))
}

// checkSnapshot reports each entry of the named snapshot that is not in actual, so additions pass.
// An entry has the form "item" or "item: definition".
func checkSnapshot(t *testing.T, name string, actual []string) {
	t.Helper()
	if *updateSnapshots {
		writeSnapshot(t, name, actual)
	}
	for _, expected := range readSnapshot(t, name) {
		if slices.Contains(actual, expected) {
			continue
		}
		item, _, _ := strings.Cut(expected, ": ")
		index := slices.IndexFunc(actual, func(entry string) bool { return strings.HasPrefix(entry, item+": ") })
		if index < 0 {
			t.Errorf("%s: released item was removed or renamed: %s", name, expected)
		} else {
			t.Errorf("%s: released item was changed:\nexpected %s\nactual   %s", name, expected, actual[index])
		}
	}
}

// listSourceFiles returns the paths of the non-test Go files. It stats each one, which makes
// the test cache depend on files that only a subprocess reads.
func listSourceFiles(t *testing.T) []string {
	t.Helper()
	var paths []string
	err := filepath.WalkDir(*sourceDirectory, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == *sourceDirectory:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return filepath.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			paths = append(paths, path)
			_, err = os.Stat(path)
		}
		return err
	})
	checkError(t, err)
	return paths
}
