package input

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"sync"
)

// BlockSize is the usual size in bytes of a [Block], which fits in a core's cache with its numbers.
const BlockSize = 512 << 10

// Block is complete records of decoded text, in which every line ends in LF.
type Block struct {
	Text []byte
	// Line is the number of the first line, from 1.
	Line int
	// FractionRead is the fraction of the file that ends with this block, or 0 if that is not known.
	FractionRead float64
}

// Blocks cuts text into blocks, to be parsed in parallel. A line may end in LF, CRLF or CR.
type Blocks struct {
	// Cut returns the length of the complete records that text starts with. By default a record is a line.
	Cut func(text []byte) int

	file         string
	source, text io.Reader
	rest         []byte
	line         int
	afterCR, end bool
}

// NewBlocks returns the blocks of r, which messages will call file.
func NewBlocks(r io.Reader, file string) *Blocks {
	return &Blocks{Cut: CompleteLinesLength, file: file, source: r, text: Text(bufio.NewReaderSize(r, blockSize)), line: 1}
}

// CompleteLinesLength returns the length of text up to the end of its last line.
func CompleteLinesLength(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }

// Peek returns the next lines, at least lineCount of them unless they
// are very long or the last.
func (b *Blocks) Peek(lineCount int) (text []byte, err error) {
	// Past this many bytes, minPeekLines lines are enough, so that a wide table is not held twice.
	const maxPeekBytes, minPeekLines = 4 * BlockSize, 8
	for err == nil && !b.end && len(b.rest) < MaxLine {
		if lines := bytes.Count(b.rest, []byte{'\n'}); lines >= lineCount ||
			lines >= minPeekLines && len(b.rest) >= maxPeekBytes {
			break
		}
		b.rest, err = b.extend(b.rest)
	}
	if end := CompleteLinesLength(b.rest); err != nil || end > 0 || b.end {
		return b.rest[:end], err
	}
	return nil, b.tooLong()
}

// Discard skips the first n bytes of the text that [Blocks.Peek] returned.
func (b *Blocks) Discard(n int) {
	b.line += bytes.Count(b.rest[:n], []byte{'\n'})
	b.rest = b.rest[n:]
}

func (b *Blocks) tooLong() error {
	return Errorf(b.file, b.line, "the row is longer than the limit of %d MiB; is a quote left open?", MaxLine>>20)
}

// extend appends more text, at least doubling a long one so that searching it again stays linear.
func (b *Blocks) extend(text []byte) ([]byte, error) {
	start, more := len(text), max(BlockSize, len(text))
	text = slices.Grow(text, more+1)
	for len(text) < start+more && !b.end {
		n, err := b.text.Read(text[len(text) : start+more])
		b.end = err == io.EOF
		if err != nil && !b.end {
			return nil, err
		}
		text = text[:len(text)+n]
	}
	text = text[:start+b.unifyEnds(text[start:])]
	if b.end && CompleteLinesLength(text) < len(text) {
		text = append(text, '\n')
	}
	return text, nil
}

// unifyEnds turns CRLF and CR into LF in place, and returns the new length.
func (b *Blocks) unifyEnds(text []byte) (n int) {
	for rest := text; len(rest) > 0; {
		if b.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		}
		var line []byte
		line, rest, b.afterCR = bytes.Cut(rest, []byte{'\r'})
		if len(line) == len(text) {
			return len(text)
		}
		n += copy(text[n:], line)
		if b.afterCR {
			text[n] = '\n'
			n++
		}
	}
	return n
}

// next fills the block, in its own storage. Its text is empty after the last.
func (b *Blocks) next(block *Block) (err error) {
	text, end := append(block.Text[:0], b.rest...), 0
	if len(text) >= BlockSize {
		end = b.Cut(text)
	}
	for end == 0 && !b.end {
		if len(text) > MaxLine {
			return b.tooLong()
		}
		text, err = b.extend(text)
		if err != nil {
			return err
		}
		end = b.Cut(text)
	}
	if b.end {
		end = len(text)
	}
	*block = Block{text[:end], b.line, FractionRead(b.source)}
	b.rest = append(b.rest[:0], text[end:]...)
	b.line += bytes.Count(block.Text, []byte{'\n'})
	return nil
}

// A Parser is one thread's state.
type Parser interface {
	// Parse reads a block, while other parsers read theirs.
	Parse(Block) error
	// Merge hands on what Parse read. Calls come one at a time, in the order of the blocks.
	Merge() error
}

// Parse gives each block to one of at most threads parsers, which newParser makes
// one at a time. It returns the error that comes first in the file.
func (b *Blocks) Parse(threads int, newParser func() Parser) error {
	type slot struct {
		Parser
		block Block
		done  chan error
	}
	var running sync.WaitGroup
	defer running.Wait()
	var queue []*slot // oldest first
	for {
		var s *slot
		if len(queue) < threads {
			s = &slot{done: make(chan error, 1)}
		} else {
			s, queue = queue[0], queue[1:]
			if err := finish(s.Parser, s.done); err != nil {
				return err
			}
		}
		if readErr := b.next(&s.block); readErr != nil || len(s.block.Text) == 0 {
			for _, s := range queue {
				if err := finish(s.Parser, s.done); err != nil {
					return err
				}
			}
			return readErr
		}
		if s.Parser == nil {
			s.Parser = newParser()
		}
		queue = append(queue, s)
		if threads == 1 {
			s.done <- s.Parse(s.block)
		} else {
			running.Go(func() { s.done <- s.Parse(s.block) })
		}
	}
}

func finish(p Parser, done <-chan error) error {
	if err := <-done; err != nil {
		return err
	}
	return p.Merge()
}
