package format

import (
	"context"
	"io"

	"github.com/admm/admm/format/csv"
	"github.com/admm/admm/format/libsvm"
	"github.com/admm/admm/format/npy"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/table"
)

// TableOptions say how to read a table. Text and Skip apply to CSV and TSV alone.
type TableOptions = csv.Options

// ReadTable reads files as the shards of one table. A file is a NumPy array or
// LIBSVM if its name (.npy, .libsvm, .svm) or its start says so, and otherwise CSV
// or TSV. Each may be gzipped as .gz. The notes are warnings about skipped text.
func ReadTable(ctx context.Context, paths []string, options TableOptions) (t *table.Table, notes []string, err error) {
	shards := make([]*table.Table, len(paths))
	for k, path := range paths {
		var more []string
		if err := input.ReadFile(ctx, path, func(content io.Reader) (err error) {
			shards[k], more, err = readShard(content, path, options)
			return err
		}); err != nil {
			return nil, nil, err
		}
		notes = append(notes, more...)
	}
	t, err = table.Join(shards...)
	return t, notes, err
}

func readShard(content io.Reader, path string, options TableOptions) (t *table.Table, notes []string, err error) {
	buffered := input.NewBuffered(content)
	head, err := buffered.Peek(buffered.Size())
	switch extension := input.Extension(path); {
	case err != nil && err != io.EOF:
	case extension == ".npy" || npy.Matches(head):
		t, err = npy.Read(buffered, path)
	case extension == ".libsvm" || extension == ".svm" || libsvm.Matches(head):
		t, err = libsvm.Read(buffered, path, options.Threads)
	default:
		return csv.Read(buffered, path, options)
	}
	return t, nil, err
}
