package export

import (
	"bufio"
	"fmt"
	"io"
)

// Text is a file being written. Its first error is kept for [Text.Flush].
type Text struct{ buffer *bufio.Writer }

// NewText returns the text of w.
func NewText(w io.Writer) Text { return Text{bufio.NewWriter(w)} }

// Printf adds to the text.
func (t Text) Printf(format string, args ...any) { _, _ = fmt.Fprintf(t.buffer, format, args...) }

// Flush ends the text.
func (t Text) Flush() error { return t.buffer.Flush() }
