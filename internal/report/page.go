package report

import (
	"bytes"
	_ "embed" // for the template
	"encoding/base64"
	"html/template"
	"math"
)

// Page is the report of one run, shown in the order of its fields. Every string
// is plain text, and a part that is empty is left out.
type Page struct {
	// Title says what was done, and Subject to what, such as the input's name.
	Title, Subject string
	// Status is the termination status, in a sentence or two. Unsolved marks it as a warning.
	Status   string
	Unsolved bool

	Figures []Figure
	Notes   []string
	// Findings are the tables that explain the termination status.
	Findings []Table
	Charts   []Chart
	Bars     []Bars
	Pictures []Picture
	Tables   []Table
}

// Figure is one key value.
type Figure struct{ Label, Value string }

// Bars shows how a whole is divided.
type Bars struct {
	Title, Caption string
	Bars           []Bar
}

// Bar is one part. Text gives its Size in words.
type Bar struct {
	Label, Text string
	Size        float64
}

// Percent returns part.Size as a percentage of the total.
func (b Bars) Percent(part Bar) int {
	total := math.SmallestNonzeroFloat64
	for _, bar := range b.Bars {
		total += bar.Size
	}
	return int(math.Round(100 * part.Size / total))
}

// Picture is an image, which the page holds a copy of.
type Picture struct {
	Title, Caption string
	PNG            []byte
	// Sharp shows it at no more than its own size, with crisp pixels.
	Sharp bool
}

// Table has a name in the first cell of each row, and values, which are set flush right, in the others.
type Table struct {
	Title, Caption string
	Header         []string
	Rows           [][]string
	// Kinds makes the first cell one short word for the kind of row, and the second the name.
	Kinds bool
}

// A table with more rows than this would push the rest of the page out of sight.
const maxUnboxedRows = 20

// Boxed reports whether the table scrolls within a box.
func (t Table) Boxed() bool { return len(t.Rows) > maxUnboxedRows }

//go:embed page.html
var pageSource string

// HTML returns the page as one file that has no script and fetches nothing.
// It fails only if a chart does.
func (p Page) HTML() ([]byte, error) {
	layout, err := template.New("page").Funcs(template.FuncMap{
		"svg": func(c Chart) (template.HTML, error) {
			svg, err := c.SVG()
			return template.HTML(svg), err // a chart escapes its own text
		},
		"png": func(p Picture) template.URL {
			return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(p.PNG))
		},
	}).Parse(pageSource)
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	if err := layout.Execute(&page, p); err != nil {
		return nil, err
	}
	return page.Bytes(), nil
}
