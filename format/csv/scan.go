package csv

import (
	"bytes"
	"errors"

	"github.com/admm/admm/internal/input"
)

var (
	errOpenQuote  = errors.New("the cell's quote is never closed")
	errAfterQuote = errors.New(`text follows the cell's closing quote; write a quote inside quotes as ""`)
)

// A scanner reads the cells of text whose last byte is a line feed.
type scanner struct {
	text      []byte
	separator byte
	at, line  int
	unquoted  []byte // storage for a cell that had doubled quotes
}

func isPadding(c, separator byte) bool { return (c == ' ' || c == '\t') && c != separator }

func (s *scanner) skipPadding() {
	for isPadding(s.text[s.at], s.separator) {
		s.at++
	}
}

// cell returns the next cell without its quotes and outer spaces, valid until the
// next call, and whether it ends its row.
func (s *scanner) cell() (cell []byte, last bool, err error) {
	s.skipPadding()
	if s.text[s.at] == '"' {
		cell, err = s.quoted()
		if err != nil {
			return nil, false, err
		}
	} else {
		text, end := s.text, s.at
		for text[end] != s.separator && text[end] != '\n' {
			end++
		}
		cell, s.at = text[s.at:end], end
	}
	last = s.text[s.at] == '\n'
	if last {
		s.line++
	}
	s.at++
	return bytes.TrimSpace(cell), last, nil
}

func (s *scanner) quoted() ([]byte, error) {
	end := closingQuote(s.text, s.at)
	if end < 0 {
		return nil, errOpenQuote
	}
	cell := s.text[s.at+1 : end]
	s.at = end + 1
	s.skipPadding()
	if s.text[s.at] != s.separator && s.text[s.at] != '\n' {
		return nil, errAfterQuote
	}
	s.line += bytes.Count(cell, []byte{'\n'})
	if bytes.IndexByte(cell, '"') < 0 {
		return cell, nil
	}
	s.unquoted = s.unquoted[:0]
	for i := 0; i < len(cell); i++ {
		s.unquoted = append(s.unquoted, cell[i])
		if cell[i] == '"' {
			i++
		}
	}
	return s.unquoted, nil
}

// closingQuote returns the index of the quote that closes the one at text[open], or −1.
func closingQuote(text []byte, open int) int {
	for i := open + 1; ; i++ {
		k := bytes.IndexByte(text[i:], '"')
		if k < 0 {
			return -1
		}
		i += k + 1
		if i == len(text) || text[i] != '"' {
			return i - 1
		}
	}
}

// completeRowsLength returns the length of text up to its last line feed outside quotes.
// A quote that does not start a cell, as in 5" disk, is an ordinary character.
func completeRowsLength(text []byte, separator byte) (end int) {
	for i := 0; ; {
		quote := len(text)
		if k := bytes.IndexByte(text[i:], '"'); k >= 0 {
			quote = i + k
		}
		if n := input.CompleteLinesLength(text[i:quote]); n > 0 {
			end = i + n
		}
		if quote == len(text) {
			return end
		}
		start := quote
		for start > 0 && isPadding(text[start-1], separator) {
			start--
		}
		i = quote + 1
		if start == 0 || text[start-1] == separator || text[start-1] == '\n' {
			i = closingQuote(text, quote) + 1
			if i == 0 {
				return end
			}
		}
	}
}
