// Package input is what every reader of files shares: opening, gzip, text
// decoding, lines, limits of size, and errors and notes that name their location.
package input

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxExpansion bounds how many times its own size a gzipped file may unpack
	// to. Real models stay below 20, and a file made to exhaust memory nears 1000.
	MaxExpansion = 200
	// FreeExpansion is the unpacked size in bytes up to which any ratio is harmless.
	FreeExpansion = 16 << 20
)

// Extension returns the extension that gives the file's format: in lower case,
// with its dot, and from before a final ".gz".
func Extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

// Text decodes r as its byte order mark says, to UTF-8. Without one, r passes unchanged.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadFile calls read with the content of the file, unpacked where its name ends
// in ".gz". Reading fails with the context's error once that is done.
func ReadFile(ctx context.Context, path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // nothing was written, so nothing can be lost
	info, err := file.Stat()
	if err != nil {
		return err
	}
	source := &countingReader{ctx: ctx, reader: file, size: info.Size()}
	if !strings.EqualFold(filepath.Ext(path), ".gz") {
		return read(source)
	}
	content := &gzipReader{path: path, packed: source}
	content.reader, err = gzip.NewReader(source)
	if err != nil {
		return content.wrapError(err)
	}
	return read(content)
}

// countingReader counts the bytes read, and stops when its context is done.
type countingReader struct {
	ctx    context.Context
	reader io.Reader
	count  int64
	size   int64 // 0 for a pipe
}

// FractionRead returns the fraction of its file that a reader from [ReadFile] has read,
// or 0 if that is not known.
func FractionRead(r io.Reader) float64 {
	switch r := r.(type) {
	case *Buffered:
		return FractionRead(r.source)
	case *gzipReader:
		return FractionRead(r.packed)
	case *countingReader:
		if r.size > 0 {
			return min(1, float64(r.count)/float64(r.size))
		}
	}
	return 0
}

// Buffered is a buffered reader that [FractionRead] sees through.
type Buffered struct {
	*bufio.Reader
	source io.Reader
}

// NewBuffered returns a buffered reader of r.
func NewBuffered(r io.Reader) *Buffered { return &Buffered{bufio.NewReader(r), r} }

func (c *countingReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := c.reader.Read(p)
	c.count += int64(n)
	return n, err
}

// gzipReader unpacks a file within MaxExpansion.
type gzipReader struct {
	path     string
	packed   *countingReader
	reader   *gzip.Reader
	unpacked int64
}

func (g *gzipReader) Read(p []byte) (int, error) {
	n, err := g.reader.Read(p)
	g.unpacked += int64(n)
	if g.unpacked > max(FreeExpansion, MaxExpansion*g.packed.count) {
		return 0, Errorf(g.path, 0, "the file unpacks to over %d times its size; if that is right, unpack it first",
			MaxExpansion)
	}
	if err != nil && err != io.EOF {
		err = g.wrapError(err)
	}
	return n, err
}

// wrapError distinguishes a corrupt archive, which is invalid input, from an I/O error.
func (g *gzipReader) wrapError(err error) error {
	if _, failed := errors.AsType[*fs.PathError](err); failed || errors.Is(err, g.packed.ctx.Err()) {
		return err
	}
	return Errorf(g.path, 0, "the file is cut short, damaged or not gzipped: %v", err)
}
