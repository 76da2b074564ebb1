package report

import (
	"math"
	"slices"
)

const (
	plotHeight = 250.0
	fullRow    = width - 2*margin
	// A baseline this far below a point centres the text on it.
	centring = 0.35 * fontSize
	// The maximum tick count of an axis, and the minimum gap between two labels in a row.
	maxTicks, labelGap = 8, 16.0
)

// heading draws the title, the legend and the y axis' label, which stays level
// to be easy to read. It returns where the plot begins.
func (c *canvas) heading(chart Chart, styles []strokeStyle) (top float64) {
	top = margin
	if chart.Title != "" {
		c.text(label{chart.Title, point{margin, top + fontSize}, "start", textColor, fullRow, true})
		top += lineHeight + margin/2
	}
	top = c.legend(chart.Series, styles, top)
	if chart.Y.Label != "" {
		c.text(label{chart.Y.Label, point{margin, top + fontSize}, "start", mutedColor, fullRow, false})
		top += lineHeight
	}
	return top + margin
}

// legend sets the names in rows from top, and returns where they end.
func (c *canvas) legend(series []Series, styles []strokeStyle, top float64) float64 {
	const indent = swatch + margin
	x := margin
	for i, s := range series {
		if s.Name == "" {
			continue
		}
		span := min(indent+textWidth(s.Name), fullRow)
		if x+span > width-margin {
			x, top = margin, top+lineHeight
		}
		y := top + fontSize - centring
		if s.Scatter {
			c.dots(styles[i], point{x + swatch/2, y})
		} else {
			c.line(styles[i], lineWidth, point{x, y}, point{x + swatch, y})
		}
		c.text(label{s.Name, point{x + indent, top + fontSize}, "start", textColor, fullRow - indent, false})
		x += span + labelGap
	}
	if x == margin {
		return top
	}
	return top + lineHeight + margin/2
}

// A plotArea is the plot's rectangle, and the map from data into it.
type plotArea struct {
	x, y                     scale
	left, right, top, bottom float64
}

func newPlotArea(c Chart, top float64) *plotArea {
	f := &plotArea{x: newScale(c.X), y: newScale(c.Y), right: width - 2*margin, top: top, bottom: top + plotHeight}
	for _, s := range c.Series {
		for _, values := range [][]float64{s.Y, s.Low, s.High} {
			f.each(s.X, values, func(x, y float64) {
				f.x.include(x)
				f.y.include(y)
			})
		}
	}
	f.x.pad()
	f.y.pad()
	f.left = 2*margin + widest(f.y.ticks(maxTicks))
	return f
}

// each visits the points that the axes can show.
func (f *plotArea) each(xs, ys []float64, visit func(x, y float64)) {
	for i, y := range ys {
		x := float64(i + 1)
		if xs != nil {
			x = xs[i]
		}
		if f.x.shows(x) && f.y.shows(y) {
			visit(x, y)
		}
	}
}

func (f *plotArea) across(x float64) float64 { return f.left + (f.right-f.left)*f.x.normalize(x) }
func (f *plotArea) down(y float64) float64   { return f.bottom - plotHeight*f.y.normalize(y) }

func (f *plotArea) toPoints(xs, ys []float64) []point {
	points := make([]point, 0, len(ys))
	f.each(xs, ys, func(x, y float64) { points = append(points, point{f.across(x), f.down(y)}) })
	return points
}

func (f *plotArea) height() float64 {
	if f.x.Label == "" {
		return f.bottom + lineHeight + margin
	}
	return f.bottom + 2*lineHeight + margin
}

func widest(ticks []tick) (w float64) {
	for _, t := range ticks {
		w = max(w, textWidth(t.label))
	}
	return math.Ceil(w)
}

// xLabel centres a tick's label under it, or as nearly as the picture's edge allows.
func (f *plotArea) xLabel(t tick) label {
	x := min(f.across(t.value), width-textWidth(t.label)/2)
	return label{t.label, point{x, f.bottom + lineHeight}, "middle", mutedColor, fullRow, false}
}

// xTicks returns the largest set of ticks whose labels do not overlap.
func (f *plotArea) xTicks() []tick {
	for maxCount := maxTicks; ; maxCount-- {
		ticks, crowded := f.x.ticks(maxCount), false
		for i := 1; i < len(ticks); i++ {
			crowded = crowded || f.xLabel(ticks[i]).at.x-f.xLabel(ticks[i-1]).at.x < widest(ticks[i-1:i+1])+labelGap/2
		}
		if !crowded || maxCount == 1 {
			return ticks
		}
	}
}

func (f *plotArea) drawAxes(c *canvas) {
	grid := strokeStyle{gridColor, "none"}
	for _, t := range f.xTicks() {
		x := f.across(t.value)
		c.line(grid, 1, point{x, f.top}, point{x, f.bottom})
		c.text(f.xLabel(t))
	}
	for _, t := range f.y.ticks(maxTicks) {
		y := f.down(t.value)
		c.line(grid, 1, point{f.left, y}, point{f.right, y})
		c.text(label{t.label, point{f.left - margin, y + centring}, "end", mutedColor, fullRow, false})
	}
	c.line(strokeStyle{mutedColor, "none"}, 1, point{f.left, f.top}, point{f.left, f.bottom}, point{f.right, f.bottom})
	c.text(label{f.x.Label, point{(f.left + f.right) / 2, f.bottom + 2*lineHeight}, "middle", mutedColor, f.right - f.left, false})
}

func (f *plotArea) drawSeries(c *canvas, s Series, p strokeStyle) {
	high, low := decimateLine(f.toPoints(s.X, s.High)), decimateLine(f.toPoints(s.X, s.Low))
	if len(high) > 0 && len(low) > 0 {
		slices.Reverse(low)
		c.shade(p, append(high, low...))
	}
	switch points := f.toPoints(s.X, s.Y); {
	case len(points) == 0:
	case s.Scatter || len(points) == 1:
		c.dots(p, decimateDots(points)...)
	default:
		c.line(p, lineWidth, decimateLine(points)...)
	}
}

// drawMarks labels each vertical mark in a row of its own, to its right if the
// label fits, and each horizontal one at the left.
func (f *plotArea) drawMarks(c *canvas) {
	const inset = margin / 2
	dashed := strokeStyle{mutedColor, "3 4"}
	for row, m := range f.x.Marks {
		x := f.across(m.At)
		c.line(dashed, 1, point{x, f.top}, point{x, f.bottom})
		y := f.top + fontSize + math.Mod(float64(row)*lineHeight, plotHeight-lineHeight)
		if min(x-f.left, textWidth(m.Label)+inset) > f.right-x {
			c.outlined(label{m.Label, point{x - inset, y}, "end", textColor, x - f.left - inset, false})
		} else {
			c.outlined(label{m.Label, point{x + inset, y}, "start", textColor, f.right - x - inset, false})
		}
	}
	for _, m := range f.y.Marks {
		y := f.down(m.At)
		c.line(dashed, 1, point{f.left, y}, point{f.right, y})
		baseline := y - inset
		if baseline < f.top+fontSize {
			baseline = y + fontSize
		}
		c.outlined(label{m.Label, point{f.left + inset, baseline}, "start", textColor, f.right - f.left - inset, false})
	}
}
