// Package report draws the project's charts as self-contained SVG, and sets them in HTML pages.
//
// A chart has no script, style sheet or id, so it can be a file of its own, and
// any number can be placed in one HTML page. It shrinks to fit its container.
package report

import (
	"fmt"
	"slices"
)

// Chart is lines, dots and bands over one pair of axes, which span all that is drawn.
// Every string is plain text. One that is too long is cut short, and whole in its tooltip.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
	// Caption says how to read the chart. A Page sets it underneath, and the SVG leaves it out.
	Caption string
}

// Axis is one direction of a chart.
type Axis struct {
	Label string
	Log   bool
	// Whole keeps the ticks at whole numbers, as for a count of steps.
	Whole bool
	Marks []Mark
}

// Mark is a dashed line across the chart at one value of an axis, such as a tolerance.
type Mark struct {
	Label string
	At    float64
}

// Series is a line through points, in their order.
//
// A point that is not finite, or not positive on a log axis, is skipped, and its
// neighbors are joined. A long series is decimated to the image's resolution,
// and keeps its extremes.
type Series struct {
	// Name is the entry in the legend. Beside named series, one without a name is grey.
	Name string
	// A nil X counts from 1.
	X, Y []float64
	// Low and High, where set, bound a shaded band at each X.
	Low, High []float64
	// Scatter draws dots instead of a line.
	Scatter bool
}

// SVG returns the chart as an svg element. It fails only if a series' slices differ in length.
func (c Chart) SVG() ([]byte, error) {
	for i, s := range c.Series {
		if err := s.validate(); err != nil {
			return nil, fmt.Errorf("chart %q, series %d: %w", c.Title, i+1, err)
		}
	}
	styles := chooseStrokeStyles(c.Series)
	var body canvas
	top := body.heading(c, styles)
	f := newPlotArea(c, top)
	f.drawAxes(&body)
	for _, named := range []bool{false, true} { // color goes over grey
		for i, s := range c.Series {
			if named == (s.Name != "") {
				f.drawSeries(&body, s, styles[i])
			}
		}
	}
	f.drawMarks(&body)
	return body.document(c.Title, f.height()), nil
}

func (s Series) validate() error {
	n := len(s.Y)
	if s.X != nil && len(s.X) != n {
		return fmt.Errorf("there are %d values of X and %d of Y", len(s.X), n)
	}
	if (s.Low != nil || s.High != nil) && (len(s.Low) != n || len(s.High) != n) {
		return fmt.Errorf("the band has %d low and %d high values, and Y has %d", len(s.Low), len(s.High), n)
	}
	return nil
}

// A strokeStyle is a series' color and dash pattern.
type strokeStyle struct{ color, dashes string }

var (
	// Okabe and Ito's colors, which color-blind readers can tell apart, without
	// the yellow, which is faint on white.
	palette = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"}
	// Each pass through the palette takes the next pattern.
	patterns   = []string{"none", "7 5", "1 4"}
	grayStroke = strokeStyle{"#b0b0b0", "none"}
)

func chooseStrokeStyles(series []Series) []strokeStyle {
	anyNamed := slices.ContainsFunc(series, func(s Series) bool { return s.Name != "" })
	styles, used := make([]strokeStyle, len(series)), 0
	for i, s := range series {
		if anyNamed && s.Name == "" {
			styles[i] = grayStroke
			continue
		}
		styles[i] = strokeStyle{palette[used%len(palette)], patterns[used/len(palette)%len(patterns)]}
		used++
	}
	return styles
}
