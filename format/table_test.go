package format_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/admm/admm/format"
)

// saveShards writes each name's text, gzipped if the name says so, and returns the paths.
func saveShards(t *testing.T, namesAndTexts ...string) (paths []string) {
	t.Helper()
	for k := 0; k < len(namesAndTexts); k += 2 {
		path, content := filepath.Join(t.TempDir(), namesAndTexts[k]), []byte(namesAndTexts[k+1])
		if strings.HasSuffix(path, ".gz") {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, _ = w.Write(content)
			_ = w.Close()
			content = packed.Bytes()
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	return paths
}

func TestShardsOfAnyFormMakeOneTable(t *testing.T) {
	const header = "{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2), }\n"
	array := fmt.Sprintf("\x93NUMPY\x01\x00%c\x00%s\x07\x08", len(header), header)
	for want, files := range map[string][]string{
		"x: 1.5 2.5 c: a b ":          {"a.csv", "x,c\n1.5,a\n", "b.TSV.gz", "C\tx\nb\t2,5\n"},
		"label: 1 -1 2: 0 4 10: 3 0 ": {"a.libsvm.gz", "1 10:3\n", "b.txt", "-1 2:4\n"},
		"0: 7 5 1: 8 6 ":              {"a.npy.gz", array, "b.csv", "0,1\n5,6\n"},
	} {
		paths := saveShards(t, files...)
		whole, _, err := format.ReadTable(t.Context(), paths, format.TableOptions{})
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, c := range whole.Columns {
			got += fmt.Sprintf("%s: %s %s ", c.Name, c.Text(0), c.Text(1))
		}
		if got != want || whole.Rows != 2 || whole.Place(1, "").File != paths[1] {
			t.Errorf("got %s from %v, want %s", got, whole.Origins, want)
		}
	}
}

func TestReadingATableStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := format.ReadTable(ctx, saveShards(t, "a.csv", "x\n1\n"), format.TableOptions{}); !errors.Is(err,
		context.Canceled) {
		t.Error(err)
	}
}

func TestColumnsOfAFileHaveLittleSpareCapacity(t *testing.T) {
	const rows = 600_000
	whole, _, err := format.ReadTable(t.Context(), saveShards(t, "a.csv", "x,y\n"+strings.Repeat("1.5,2.5\n", rows)),
		format.TableOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if values := whole.Columns[0].Values; len(values) != rows || cap(values) > rows*1.1 {
		t.Errorf("%d values have capacity %d", len(values), cap(values))
	}
}
