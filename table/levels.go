package table

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/text/width"

	"github.com/admm/admm/internal/input"
)

const (
	month    = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)\.?`
	currency = `(\p{Sc}|[A-Z]{1,2}\$|USD|EUR|GBP|CHF|JPY)?`
	unit     = `(%|‰|°[CF]?|[kMB]|(?i:[kmµ]?g|[kcm]?m[²³23]?|m?l|m?s|min|h|lbs?|oz|ft|in|mph|km/h|kwh?|[kmgt]b|years?|days?|units?|pcs))?`
	signs    = `[-+−–(<>≤≥~' ]*`
	digits   = `[.,]?\p{Nd}[\p{Nd}.,．，'’_\p{Zs}]*([eE][-+−]?\d+)?`
)

var (
	// datePattern matches 2024-03-01, 1/3/24, 2024-03, 1 Mar 2024, March 1, 2024 and 12:30, with any time after.
	datePattern = regexp.MustCompile(`(?i)^(\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}|(19|20)\d\d[-/][01]\d|\d{4}[-/.]\d\d?[-/.]\d|\d\d?:\d\d(:[\d.]+)?|` +
		`([a-z]+, )?(\d\d?[-. ]+` + month + `[-, ]+\d{2,4}|` + month + `[- ]\d\d?,? ?\d{2,4}|` + month + `-\d\d))([T ,].*)?$`)
	// amountPattern matches $1,200, 12%, (35), 1 234,5, 7-, <0.1 and 12 kg.
	amountPattern = regexp.MustCompile(`^` + signs + currency + `\p{Zs}?` + signs + digits + unit + currency + `[-)]?$`)
)

func parseNumber(text string) (float64, bool) { return input.Number([]byte(text), '.') }

// isIndex reports whether a name is one that a LIBSVM column could have.
func isIndex(name string) bool { return name != "" && strings.Trim(name, "0123456789") == "" }

// levelKey is the same for spellings of one category, such as "Red", "red." and "ｒｅｄ", or "1.0" and "+1".
func levelKey(text string) string {
	if value, ok := parseNumber(text); ok {
		return formatNumber(value)
	}
	key := input.Fold(width.Fold.String(text))
	return cmp.Or(strings.TrimSuffix(key, "."), key)
}

// CompareNames is the natural order: numbers by value, then words in any letter
// case, with each run of digits by its value, so that "g2" comes before "g10".
func CompareNames(a, b string) int {
	x, aIsNumber := parseNumber(a)
	y, bIsNumber := parseNumber(b)
	switch {
	case aIsNumber && bIsNumber:
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
	case aIsNumber:
		return -1
	case bIsNumber:
		return 1
	}
	return cmp.Or(cmp.Compare(sortKey(a), sortKey(b)), cmp.Compare(a, b))
}

var digitRuns = regexp.MustCompile(`\d+`)

// sortKey pads each run of digits to the length of the longest 64-bit number.
func sortKey(word string) string {
	const longest = 20
	return digitRuns.ReplaceAllStringFunc(strings.ToLower(word), func(run string) string {
		return strings.Repeat("0", max(0, longest-len(run))) + run
	})
}
