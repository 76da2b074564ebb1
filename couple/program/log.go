package program

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A failure shows this much of the log: enough for a traceback, and no more than a screen.
const (
	tailBytes = 4 << 10
	tailLines = 30
)

// logBuffer keeps the end of what a program prints.
type logBuffer struct {
	live io.Writer

	mutex sync.Mutex
	tail  []byte
	// open holds each stream's unfinished line.
	open [2][]byte
}

// stream is one of a logBuffer's two sources.
type stream struct {
	buffer *logBuffer
	open   *[]byte
}

func (l *logBuffer) stdout() stream { return stream{l, &l.open[0]} }
func (l *logBuffer) stderr() stream { return stream{l, &l.open[1]} }

func (s stream) Write(text []byte) (int, error) {
	s.buffer.mutex.Lock()
	defer s.buffer.mutex.Unlock()
	open := append(*s.open, text...)
	completeLength := bytes.LastIndexByte(open, '\n') + 1
	if len(open)-completeLength > tailBytes {
		open = append(open, '\n')
		completeLength = len(open)
	}
	s.buffer.record(open[:completeLength])
	*s.open = slices.Delete(open, 0, completeLength)
	return len(text), nil
}

func (l *logBuffer) record(lines []byte) {
	if l.live != nil && len(lines) > 0 {
		_, _ = l.live.Write(lines) // A write error on the live log does not fail the run.
	}
	l.tail = append(l.tail, lines...)
	l.tail = slices.Delete(l.tail, 0, max(len(l.tail)-tailBytes, 0))
}

// finish ends the unfinished lines.
func (l *logBuffer) finish() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for i, open := range l.open {
		if len(open) > 0 {
			l.record(append(open, '\n'))
			l.open[i] = nil
		}
	}
}

// String returns the last lines, with terminal control characters replaced.
func (l *logBuffer) String() string {
	l.mutex.Lock()
	text := string(l.tail) + string(l.open[0]) + "\n" + string(l.open[1])
	l.mutex.Unlock()
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.Join(lines[max(len(lines)-tailLines, 0):], "\n"))
}

// readAll logs a pipe until it ends or is closed.
func (s stream) readAll(pipe io.Reader) { _, _ = io.Copy(s, pipe) }
