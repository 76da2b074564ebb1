package format_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/admm/admm"
	"github.com/admm/admm/format"
	"github.com/admm/admm/format/internal/modeltest"
)

const (
	lpText  = "min größe\nst\nc: größe >= 1\nend\n"
	mpsText = "ROWS\n N o\n G c\nCOLUMNS\n größe o 1 c 1\nRHS\n b c 1\nENDATA\n"
)

func save(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func packed(t *testing.T, text string) string {
	t.Helper()
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	_, err := w.Write([]byte(text))
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return buffer.String()
}

func TestEveryFormOfAFileGivesOneModel(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lpText)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"a.lp": lpText, "a.MPS": mpsText, "a.qps.gz": packed(t, mpsText), "a.Lp.GZ": packed(t, lpText),
		"bom.mps": "\ufeff" + mpsText, "utf16.lp": utf16,
		"crlf.mps": strings.ReplaceAll(mpsText, "\n", "\r\n"), "cr.lp": strings.ReplaceAll(lpText, "\n", "\r"),
	} {
		model, notes, err := format.ReadFile(t.Context(), save(t, name, content))
		if err != nil || notes != nil {
			t.Errorf("%s: %v, with notes %q", name, err, notes)
		} else if got := modeltest.Describe(model); got != "min 1*größe; c: 1*größe [1 +Inf]" {
			t.Errorf("%s gave %s", name, got)
		}
	}
}

func TestDamagedFilesAreInvalidInput(t *testing.T) {
	whole := packed(t, mpsText)
	for name, c := range map[string][2]string{
		"a.txt":           {lpText, "no known format"},
		"plain.lp.gz":     {lpText, "not gzipped"},
		"empty.lp.gz":     {"", "cut short"},
		"cut.mps.gz":      {whole[:len(whole)/2], "cut short"},
		"checksum.mps.gz": {whole[:len(whole)-8] + "12345678", "checksum"},
		"bomb.lp.gz":      {strings.Repeat(packed(t, strings.Repeat(" ", 1<<20)+"\n"), 20), "unpacks to over 200 times"},
	} {
		path := save(t, name, c[0])
		_, _, err := format.ReadFile(t.Context(), path)
		formatErr, ok := errors.AsType[*format.Error](err)
		if !ok || !errors.Is(err, admm.ErrInvalid) || formatErr.File != path || !strings.Contains(formatErr.Cause, c[1]) {
			t.Errorf("%s: got %v, want %s", name, err, c[1])
		}
	}
}

func TestOtherFailuresAreNotInvalidInput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for path, want := range map[string]error{
		filepath.Join(t.TempDir(), "absent.lp"): fs.ErrNotExist,
		save(t, "a.mps", mpsText):               context.Canceled,
		save(t, "a.lp.gz", packed(t, lpText)):   context.Canceled,
	} {
		if _, _, err := format.ReadFile(ctx, path); !errors.Is(err, want) || errors.Is(err, admm.ErrInvalid) {
			t.Errorf("%s: got %v, want %v", path, err, want)
		}
	}
}

func TestABlankLineInOneColumnIsAmbiguous(t *testing.T) {
	_, _, err := format.ReadTable(t.Context(), []string{save(t, "gap.csv", "x\n1\n\n3\n")}, format.TableOptions{})
	if err == nil || !strings.Contains(err.Error(), "gap.csv:3: in a table of one column") {
		t.Error(err)
	}
	if table, _, err := format.ReadTable(t.Context(), []string{save(t, "end.csv", "x\n1\n3\n\n\n")},
		format.TableOptions{}); err != nil || table.Rows != 2 {
		t.Error(table, err)
	}
}
