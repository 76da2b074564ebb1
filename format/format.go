// Package format reads and writes a model in the format that a file's name gives.
// The packages below it each handle one format on any stream.
package format

import (
	"context"
	"io"

	"github.com/admm/admm/format/cbf"
	"github.com/admm/admm/format/lp"
	"github.com/admm/admm/format/mps"
	"github.com/admm/admm/format/sdpa"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/qp"
)

// Error is an error in the content of a file, with its File, Line and Cause. It
// matches admm.ErrInvalid, which a failure to open or read the file does not.
type Error = input.Error

// ReadFile reads the model in an .mps, .qps, .lp, .cbf, .dat-s or .sdpa file, which
// may be gzipped as .gz. The extension's letter case does not matter. The notes
// are warnings about text that other programs may read in another way.
func ReadFile(ctx context.Context, path string) (model *qp.Model, notes []string, err error) {
	err = input.ReadFile(ctx, path, func(content io.Reader) error {
		f, err := formatOf(path, "known format")
		if err == nil {
			model, notes, err = f.read(content, path)
		}
		return err
	})
	return model, notes, err
}

// Writer writes a model as text, with numbers that read back exactly. The notes tell what it
// had to rename or restate. A model that its format cannot express gives an error that matches
// admm.ErrInvalid, and no text.
type Writer func(w io.Writer, model *qp.Model) (notes []string, err error)

// WriterFor returns the writer of the format that [ReadFile] expects under that name.
// A final .gz is ignored: the caller handles compression.
func WriterFor(path string) (Writer, error) {
	f, err := formatOf(path, "format to write")
	return f.write, err
}

type modelFormat struct {
	read  func(r io.Reader, name string) (*qp.Model, []string, error)
	write Writer
}

// formatOf returns the format for the extension of path, or an error that names expectedKind.
func formatOf(path, expectedKind string) (modelFormat, error) {
	switch input.Extension(path) {
	case ".mps", ".qps":
		return modelFormat{mps.Read, mps.Write}, nil
	case ".lp":
		return modelFormat{lp.Read, lp.Write}, nil
	case ".cbf":
		return modelFormat{cbf.Read, cbf.Write}, nil
	case ".dat-s", ".sdpa":
		return modelFormat{sdpa.Read, sdpa.Write}, nil
	}
	return modelFormat{}, input.Errorf(path, 0,
		"the name gives no %s: end it in .mps, .qps, .lp, .cbf, .dat-s or .sdpa, with or without .gz", expectedKind)
}
