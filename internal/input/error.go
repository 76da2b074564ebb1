package input

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/admm/admm"
)

// Error is an error in the content of a file. It matches [admm.ErrInvalid], which
// a failure to open or read the file does not.
type Error struct {
	File  string
	Line  int // from 1, or 0 where the error has no line
	Cause string
}

// Errorf returns an [*Error] with a formatted cause.
func Errorf(file string, line int, format string, args ...any) error {
	return &Error{file, line, fmt.Sprintf(format, args...)}
}

// Error returns "file:line: cause".
func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// Unwrap returns [admm.ErrInvalid].
func (e *Error) Unwrap() error { return admm.ErrInvalid }

// A message quotes no more of a token than this, so that it stays readable.
const maxQuoted = 80

// Quote returns the start of token in double quotes, with control characters escaped.
func Quote(token string) string {
	if len(token) > maxQuoted {
		return strconv.Quote(strings.ToValidUTF8(token[:maxQuoted], "")) + "..."
	}
	return strconv.Quote(token)
}

// Suggest returns ` (did you mean "name"?)` for the name nearest to token, whatever
// their letter case, or nothing where none is near.
func Suggest(token string, names iter.Seq[string]) string {
	// Beyond this many edits, or half of the token, a difference is not treated as a typo.
	const maxEdits = 3
	if len(token) > maxQuoted {
		return ""
	}
	token = strings.ToLower(token)
	best, fewest := "", min(maxEdits, len(token)/2)+1
	for name := range names {
		if max(len(name)-len(token), len(token)-len(name)) >= fewest {
			continue
		}
		if edits := editDistance(token, strings.ToLower(name)); edits < fewest {
			best, fewest = name, edits
		}
	}
	if best == "" {
		return ""
	}
	return " (did you mean " + Quote(best) + "?)"
}

// editDistance counts the bytes to insert, delete or replace to turn a into b.
func editDistance(a, b string) int {
	distance := make([]int, 0, 2*maxQuoted)
	for j := range len(b) + 1 {
		distance = append(distance, j)
	}
	for i := range len(a) {
		diagonal := distance[0]
		distance[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, distance[j+1] = distance[j+1], min(diagonal, distance[j]+1, distance[j+1]+1)
		}
	}
	return distance[len(b)]
}
