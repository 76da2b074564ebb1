// Package journal keeps the solver calls of a run in a file, so that it can be resumed.
package journal

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/internal/wire"
)

// The first line is these, and the hash of the fingerprint.
const (
	signature = "admm journal "
	version   = "1 "
)

// ErrForeign means that a journal has another fingerprint.
var ErrForeign = errors.New("it is the journal of another configuration")

// File is a [couple.Journal] on disk. Only an index is held in memory. One run at a time may use it.
type File struct {
	file *os.File

	mutex sync.Mutex
	end   int64
	index map[key]span
	calls map[string]int
}

// span is where a record lies in the file.
type span struct {
	offset int64
	length int
}

// Create starts a journal. It fails with fs.ErrExist rather than replace a file. The
// fingerprint is any text that changes when the answers to equal requests would.
func Create(path, fingerprint string) (*File, error) {
	f, err := open(path, fingerprint, os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	// The file's name must reach the disk too, where the system can sync a directory.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return f, nil
}

// Open opens a journal that was created with the same fingerprint. It truncates an incomplete last record and
// skips corrupt ones, whose calls are then repeated.
func Open(path, fingerprint string) (*File, error) { return open(path, fingerprint, 0) }

func open(path, fingerprint string, flags int) (*File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|flags, 0o666)
	if err != nil {
		return nil, err
	}
	f := &File{file: file, index: map[key]span{}, calls: map[string]int{}}
	if err := f.load(fmt.Sprintf("%s%s%x", signature, version, sha256.Sum256([]byte(fingerprint)))); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return f, nil
}

func (f *File) load(header string) error {
	reader := bufio.NewReaderSize(f.file, wire.BufferSize)
	first, err := reader.ReadSlice('\n')
	switch found := strings.TrimRight(string(first), "\r\n"); {
	case errors.Is(err, io.EOF) && strings.HasPrefix(header, found):
		return f.write([]byte(header + "\n"))
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
		return err
	case !strings.HasPrefix(found, signature):
		return errors.New("it is not a journal")
	case !strings.HasPrefix(found, signature+version):
		return errors.New("it is a journal in a format that this version cannot read")
	case found != header:
		return ErrForeign
	}
	f.end = int64(len(first))
	for line := []byte(nil); ; f.end += int64(len(line)) {
		if line, err = wire.ReadLine(reader, line); errors.Is(err, io.EOF) {
			return f.file.Truncate(f.end)
		} else if err != nil {
			return err
		}
		if k, _, valid := decode(line); valid {
			f.indexRecord(k, span{f.end, len(line)})
		}
	}
}

func (f *File) indexRecord(k key, at span) {
	f.index[k] = at
	f.calls[k.member] = max(f.calls[k.member], k.call+1)
}

// write adds a line, and returns when it is on the disk. The next overwrites one that fails.
func (f *File) write(line []byte) error {
	if _, err := f.file.WriteAt(line, f.end); err != nil {
		return err
	}
	f.end += int64(len(line))
	return f.file.Sync()
}

// Recall implements [couple.Journal].
func (f *File) Recall(member string, call int, request couple.Request) (couple.Answer, bool) {
	if call >= f.Calls(member) {
		return couple.Answer{}, false
	}
	expectedKey := keyOf(member, call, request)
	f.mutex.Lock()
	at := f.index[expectedKey]
	f.mutex.Unlock()
	line := make([]byte, at.length)
	_, err := f.file.ReadAt(line, at.offset)
	found, text, valid := decode(line)
	var answer wire.Answer
	if err != nil || !valid || found != expectedKey || answer.Parse(text) != nil {
		return couple.Answer{}, false
	}
	return answer.Answer, true
}

// Save implements [couple.Journal]. It returns when the record is on the disk.
func (f *File) Save(member string, call int, request couple.Request, answer couple.Answer) error {
	k := keyOf(member, call, request)
	line, err := encode(k, answer)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	at := span{f.end, len(line)}
	if err == nil {
		err = f.write(line)
	}
	if err != nil {
		return fmt.Errorf("saving a call of %q in the journal: %w", member, err)
	}
	f.indexRecord(k, at)
	return nil
}

// Calls returns one more than the number of a member's last saved call.
func (f *File) Calls(member string) int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.calls[member]
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }
