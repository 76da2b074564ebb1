package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// MaxLine bounds a line in bytes. Some programs write a whole objective on one.
	MaxLine = 64 << 20
	// Lines are cut from blocks of about this size, at one allocation a block.
	blockSize = 32 << 10
)

// Lines reads decoded text line by line, and locates errors and warnings. A line may
// end in LF, CRLF or CR.
type Lines struct {
	// File is the name used in messages.
	File string
	// Number is the number of the line last read, from 1.
	Number int

	blocks   *bufio.Scanner
	searched int // bytes of the unfinished line that are known to hold no end
	rest     string
	warnings []warning
}

// A warning is a message with its first location and its repeat count.
type warning struct {
	kind, text string
	repeats    int
}

// NewLines returns the lines of r, which messages will call file.
func NewLines(r io.Reader, file string) *Lines {
	blocks := bufio.NewScanner(Text(r))
	blocks.Buffer(make([]byte, blockSize), MaxLine)
	l := &Lines{File: file, blocks: blocks}
	blocks.Split(l.splitCompleteLines)
	return l
}

// splitCompleteLines splits after the last line end. A CR that ends the data may be half of one.
func (l *Lines) splitCompleteLines(data []byte, atEOF bool) (advance int, block []byte, err error) {
	if atEOF && len(data) > 0 {
		l.searched = 0
		return len(data), data, nil
	}
	sure := bytes.TrimSuffix(data, []byte("\r"))
	end := l.searched + bytes.LastIndexAny(sure[l.searched:], "\r\n") + 1
	if end == l.searched {
		l.searched = len(sure)
		return 0, nil, nil
	}
	l.searched = 0
	return end, data[:end], nil
}

// Next returns the next line without its end, or false after the last line or a
// failure, which [Lines.Err] then reports. The line shares storage with its
// neighbors, so clone any part that is to be kept.
func (l *Lines) Next() (string, bool) {
	if l.rest == "" {
		if !l.blocks.Scan() || l.blocks.Err() != nil {
			return "", false
		}
		l.rest = l.blocks.Text()
		if strings.Contains(l.rest, "\r") {
			l.rest = strings.ReplaceAll(strings.ReplaceAll(l.rest, "\r\n", "\n"), "\r", "\n")
		}
	}
	line := l.rest
	if end := strings.IndexByte(line, '\n'); end >= 0 {
		line, l.rest = line[:end], line[end+1:]
	} else {
		l.rest = ""
	}
	l.Number++
	return line, true
}

// Err returns what stopped [Lines.Next] before the end of the text, if anything did.
func (l *Lines) Err() error {
	if errors.Is(l.blocks.Err(), bufio.ErrTooLong) {
		return Errorf(l.File, l.Number+1, "the line is longer than the limit of %d MiB", MaxLine>>20)
	}
	return l.blocks.Err()
}

// Errorf returns an [*Error] at the line last read.
func (l *Lines) Errorf(format string, args ...any) error {
	return Errorf(l.File, l.Number, format, args...)
}

// Notef records a warning on the given line. Later ones of the same format are only counted.
func (l *Lines) Notef(line int, format string, args ...any) {
	for i := range l.warnings {
		if l.warnings[i].kind == format {
			l.warnings[i].repeats++
			return
		}
	}
	l.warnings = append(l.warnings, warning{kind: format, text: Errorf(l.File, line, format, args...).Error()})
}

// Notes returns the warnings, each as "file:line: text".
func (l *Lines) Notes() []string {
	var warnings []string
	for _, n := range l.warnings {
		if n.repeats > 0 {
			n.text += fmt.Sprintf(" (and %d more like it)", n.repeats)
		}
		warnings = append(warnings, n.text)
	}
	return warnings
}

// Append is append for a list that grows with a file. It doubles the capacity,
// where append adds a quarter and so copies a long list five times over.
func Append[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list))
	}
	return append(list, item)
}
