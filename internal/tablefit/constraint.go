package tablefit

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/admm/admm/internal/kernel"
)

// A Constraint is lower ≤ Σ terms ≤ upper, on the coefficients.
type Constraint struct {
	text         string
	terms        []summand
	lower, upper float64
}

// A summand is a multiple of the sum of the coefficients that a pattern matches.
type summand struct {
	multiple float64
	pattern  string
}

var (
	termSyntax = regexp.MustCompile(`^\s*([-+]?)\s*` + // a sign,
		`(?:((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:\s*\*\s*|\s+))?` + // a multiple,
		`(?:"([^"]+)"|([^-+=<>"\s](?:\[[^]]*]|[^-+=<>"])*))\s*`) // and a pattern, in quotes or bare
	relationSyntax = regexp.MustCompile(`^(?:<=|>=|==?)`)
)

// UnmarshalText reads a sum of terms, then =, <= or >=, then a number or another sum.
// Columns may be named by numbers, so a number is a constant only as the whole right side.
func (c *Constraint) UnmarshalText(text []byte) error {
	*c = Constraint{text: string(text)}
	left := c.readSum(c.text, 1)
	relation := relationSyntax.FindString(left)
	if len(c.terms) == 0 || relation == "" {
		return c.expected(left, "a column, +, -, =, <= or >=")
	}
	right := strings.TrimSpace(left[len(relation):])
	bound, err := strconv.ParseFloat(right, 64)
	if err != nil || !kernel.IsFinite(bound) {
		bound = 0
		if rest := c.readSum(right, -1); rest != "" || right == "" {
			return c.expected(rest, "a number or a sum of columns")
		}
	}
	c.lower, c.upper = bound, bound
	switch relation {
	case "<=":
		c.lower = math.Inf(-1)
	case ">=":
		c.upper = math.Inf(1)
	}
	return nil
}

// readSum adds the terms that begin the text, times the sign, and returns the rest.
func (c *Constraint) readSum(text string, sign float64) (rest string) {
	for first := true; ; first = false {
		parts := termSyntax.FindStringSubmatch(text)
		if parts == nil || !first && parts[1] == "" {
			return text
		}
		multiple, err := strconv.ParseFloat(parts[1]+cmp.Or(parts[2], "1"), 64)
		if err != nil {
			return text
		}
		c.terms = append(c.terms, summand{sign * multiple, cmp.Or(parts[3], strings.TrimSpace(parts[4]))})
		text = text[len(parts[0]):]
	}
}

func (c *Constraint) expected(rest, what string) error {
	location := "its end"
	if rest != "" {
		location = strconv.Quote(rest)
	}
	return fmt.Errorf("%q needs %s at %s; write it like 'a + 2 b <= 1', with double quotes around a name that holds any of + - = < >",
		c.text, what, location)
}
