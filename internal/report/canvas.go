package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"
	"unicode"
)

// Lengths are in the picture's own units.
const (
	// At this ratio the text is still 10 pixels high in a phone's 343-pixel column.
	width, fontSize = 480.0, 14.0
	// Pixels for each unit, if the container is wide enough.
	zoom       = 1.25
	lineHeight = 20.0
	margin     = 8.0
	lineWidth  = 2.0
	dotWidth   = 5.0
	swatch     = 20.0 // the length of a line in the legend

	textColor, mutedColor, gridColor = "#222", "#555", "#e4e4e4"
)

type point struct{ x, y float64 }

// A canvas collects SVG elements.
type canvas struct{ elements []byte }

func (c *canvas) printf(format string, args ...any) {
	c.elements = fmt.Appendf(c.elements, format, args...)
}

// document wraps the elements, on white whatever the page's color.
func (c *canvas) document(title string, height float64) []byte {
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 %g %g" width="%g" height="%g"`+
		` style="max-width:100%%;height:auto" font-family="Helvetica,Arial,sans-serif" font-size="%g"`+
		` stroke-linecap="round" stroke-linejoin="round">`+"\n"+
		`<title>%s</title><rect width="100%%" height="100%%" fill="#fff"/>`+"\n%s</svg>\n",
		width, height, zoom*width, zoom*height, fontSize, escape(title), c.elements)
}

// A label is text with its baseline through a point.
type label struct {
	text     string
	at       point
	anchor   string // start, middle or end
	color    string
	maxWidth float64 // the width that it must fit
	bold     bool
}

// Bold letters are this much wider.
const boldWidth = 1.08

func (c *canvas) text(l label) { c.styled(l, "") }

// outlined is text that stays legible where a series passes under it.
func (c *canvas) outlined(l label) {
	c.styled(l, ` stroke="#fff" stroke-width="4" paint-order="stroke"`)
}

func (c *canvas) styled(l label, style string) {
	if l.text == "" {
		return
	}
	if l.bold {
		style, l.maxWidth = style+` font-weight="bold"`, l.maxWidth/boldWidth
	}
	shown := shorten(l.text, l.maxWidth)
	c.printf(`<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s"%s>%s`, l.at.x, l.at.y, l.anchor, l.color, style, escape(shown))
	if shown != l.text {
		c.printf(`<title>%s</title>`, escape(l.text))
	}
	c.printf("</text>\n")
}

// coordinates writes the points with a separator between them.
func (c *canvas) coordinates(points []point, separator string) {
	for i, p := range points {
		if i > 0 {
			c.printf("%s", separator)
		}
		c.printf("%.1f,%.1f", p.x, p.y)
	}
}

func (c *canvas) line(p strokeStyle, thickness float64, points ...point) {
	c.printf(`<polyline fill="none" stroke="%s" stroke-width="%g" stroke-dasharray="%s" points="`, p.color, thickness, p.dashes)
	c.coordinates(points, " ")
	c.printf("\"/>\n")
}

// dots draws each point as a stroke of no length, which is a third the text of a circle.
func (c *canvas) dots(p strokeStyle, points ...point) {
	c.printf(`<path stroke="%s" stroke-width="%g" stroke-opacity=".75" d="M`, p.color, dotWidth)
	c.coordinates(points, "h0M")
	c.printf("h0\"/>\n")
}

func (c *canvas) shade(p strokeStyle, outline []point) {
	c.printf(`<polygon fill="%s" fill-opacity=".18" points="`, p.color)
	c.coordinates(outline, " ")
	c.printf("\"/>\n")
}

// escape makes s safe as the text of an element. What XML cannot hold becomes U+FFFD.
func escape(s string) []byte {
	var b bytes.Buffer
	_ = xml.EscapeText(&b, []byte(s)) // a Buffer never fails
	return b.Bytes()
}

// runeWidth is a generous guess, since the reader's machine chooses the font.
func runeWidth(r rune) float64 {
	switch {
	case r > unicode.MaxLatin1, strings.ContainsRune("mwMW@%", r):
		return fontSize
	case strings.ContainsRune(" .,:;'|()-fijlrtI", r):
		return 0.35 * fontSize
	case unicode.IsUpper(r):
		return 0.75 * fontSize
	}
	return 0.6 * fontSize
}

func textWidth(s string) (sum float64) {
	for _, r := range s {
		sum += runeWidth(r)
	}
	return sum
}

// shorten ends s with an ellipsis if it is wider than maxWidth.
func shorten(s string, maxWidth float64) string {
	if textWidth(s) <= maxWidth {
		return s
	}
	used := runeWidth('…')
	for i, r := range s {
		used += runeWidth(r)
		if used > maxWidth {
			return s[:i] + "…"
		}
	}
	return s
}
