// Package output writes results as text, JSON, CSV and report tables, and replaces files atomically.
package output

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// EscapeNonGraphic escapes the non-graphic characters of text, which a terminal could interpret as commands.
func EscapeNonGraphic(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// MaxListed is the number of lines that a list shows, so that a summary fits on a screen.
const MaxListed = 20

// A TextWriter builds human-readable output, with non-graphic characters escaped.
type TextWriter struct{ strings.Builder }

// WriteLine formats one line, and escapes its non-graphic characters.
func (p *TextWriter) WriteLine(format string, args ...any) {
	p.WriteString(EscapeNonGraphic(fmt.Sprintf(format, args...)) + "\n")
}

// WriteTable writes at most maxListed of count lines in aligned columns, then the number of omitted lines.
func (p *TextWriter) WriteTable(count int, cells func(line int) []string) {
	var (
		lines  [][]string
		widths = map[int]int{}
	)
	for line := range min(count, MaxListed) {
		var shown []string
		for k, cell := range cells(line) {
			shown = append(shown, EscapeNonGraphic(cell))
			widths[k] = max(widths[k], runewidth.StringWidth(shown[k]))
		}
		lines = append(lines, shown)
	}
	for _, line := range lines {
		for k, cell := range line {
			line[k] = runewidth.FillRight(cell, widths[k])
		}
		p.WriteString(strings.TrimRight("  "+strings.Join(line, "  "), " ") + "\n")
	}
	if count > MaxListed {
		p.WriteLine("  and %d more; --json or -o gives every value", count-MaxListed)
	}
}

// WriteRows is [TextWriter.WriteTable] for cells that are already formatted.
func (p *TextWriter) WriteRows(rows [][]string) {
	p.WriteTable(len(rows), func(line int) []string { return rows[line] })
}

// FormatNumber formats v to the six digits that the default tolerance supports.
func FormatNumber(v float64) string {
	if v == 0 {
		return "0" // never -0
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

// FormatCount returns "1 row" or "2 rows".
func FormatCount(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}

// FormatDuration formats d to about three digits.
func FormatDuration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// FormatRounded rounds v to digits significant digits, and writes 12000 where %g would write 1.2e+04.
func FormatRounded(v float64, digits int) string {
	kept, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64) // it reads all that it writes
	return FormatNumber(kept)
}

// FormatSigned is formatNumber with a leading space for v ≥ 0, so that a column's digits align.
func FormatSigned(v float64) string {
	if text := FormatNumber(v); !strings.HasPrefix(text, "-") {
		return " " + text
	}
	return FormatNumber(v)
}
