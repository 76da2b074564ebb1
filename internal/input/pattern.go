package input

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// CutRule splits PATTERN=NUMBER. The pattern may hold = too. It is empty if the
// text has another form, and the value is NaN if it is not a number.
func CutRule(text string) (pattern string, value float64) {
	at := strings.LastIndexByte(text, '=')
	value, err := strconv.ParseFloat(text[at+1:], 64)
	if err != nil {
		value = math.NaN()
	}
	return text[:max(at, 0)], value
}

// The parts of a pattern, without and with sets such as [1-3] and [!a].
var (
	plainParts = regexp.MustCompile(`(?s)\\.|.`)
	setParts   = regexp.MustCompile(`(?s)\\.|\[[^]]+]|.`)
)

// MatchGlob returns the indices of the names that match pattern. Names often hold
// slashes and subscripts, so * matches a slash, and brackets make a set only
// where they match no name as they stand.
func MatchGlob(pattern string, names []string) (matches []int) {
	for _, parts := range []*regexp.Regexp{plainParts, setParts} {
		glob, err := regexp.Compile(`(?s)^` + parts.ReplaceAllStringFunc(pattern, translateGlob) + `$`)
		if err != nil {
			break // a set such as [z-a] matches nothing
		}
		for i, name := range names {
			if glob.MatchString(name) {
				matches = append(matches, i)
			}
		}
		if len(matches) > 0 {
			break
		}
	}
	return matches
}

// translateGlob turns one part of a glob into a regular expression.
func translateGlob(part string) string {
	switch {
	case part == "*":
		return ".*"
	case part == "?":
		return "."
	case len(part) > 1 && part[0] == '[':
		return strings.Replace(part, "[!", "[^", 1)
	case len(part) > 1 && part[0] == '\\':
		part = part[1:]
	}
	return regexp.QuoteMeta(part)
}
