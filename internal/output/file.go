package output

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// WriteFile atomically replaces the file at path with content.
func WriteFile(path string, content []byte) error {
	return WrapWriteError(path, maybe.WriteFile(path, CompressIfGzip(path, content), 0o666))
}

// CompressIfGzip gzips the content of a file whose name ends in .gz, as the readers expect.
func CompressIfGzip(path string, content []byte) []byte {
	if !strings.EqualFold(filepath.Ext(path), ".gz") {
		return content
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write(content) // a Buffer never fails
	_ = w.Close()
	return zipped.Bytes()
}

// WrapWriteError adds path to err, unless err is nil.
func WrapWriteError(path string, err error) error {
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
