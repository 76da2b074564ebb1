package report

import (
	"bytes"
	"encoding/xml"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A picture is what an XML parser finds in a chart.
type picture struct {
	Title string `xml:"title"`
	Texts []struct {
		Shown string  `xml:",chardata"`
		Whole string  `xml:"title"`
		X     float64 `xml:"x,attr"`
		Y     float64 `xml:"y,attr"`
	} `xml:"text"`
	Shapes []struct {
		XMLName xml.Name
		Stroke  string `xml:"stroke,attr"`
		Points  string `xml:"points,attr"`
		Path    string `xml:"d,attr"`
	} `xml:",any"`
	source []byte
}

func draw(t *testing.T, c Chart) (p picture) {
	t.Helper()
	var err error
	p.source, err = c.SVG()
	if err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal(p.source, &p); err != nil {
		t.Fatal(err)
	}
	return p
}

// points returns those of the last shape with this element's name and stroke.
func (p picture) points(element, stroke string) (points []point) {
	for _, shape := range p.Shapes {
		if shape.XMLName.Local != element || shape.Stroke != stroke {
			continue
		}
		points = nil
		for pair := range strings.FieldsSeq(strings.NewReplacer("M", " ", "h0", " ").Replace(shape.Points + shape.Path)) {
			first, second, _ := strings.Cut(pair, ",")
			x, _ := strconv.ParseFloat(first, 64)
			y, _ := strconv.ParseFloat(second, 64)
			points = append(points, point{x, y})
		}
	}
	return points
}

func (p picture) find(t *testing.T, text string) point {
	t.Helper()
	for _, l := range p.Texts {
		if l.Shown == text || l.Whole == text {
			return point{l.X, l.Y - centring}
		}
	}
	t.Fatalf("no text %q among %v", text, p.Texts)
	return point{}
}

func near(a, b float64) bool { return math.Abs(a-b) < 0.11 }

func TestPointsBandsAndMarksLineUpWithTheirTickLabels(t *testing.T) {
	p := draw(t, Chart{
		X: Axis{Marks: []Mark{{"here", 30}, {"nowhere", math.NaN()}}}, Y: Axis{Log: true},
		Series: []Series{{X: []float64{10, 40}, Y: []float64{1e-2, 1e-5}, Low: []float64{1e-3, 1e-6}, High: []float64{1e-1, 1e-4}}},
	})
	got := append(p.points("polyline", palette[0]), p.points("polygon", "")...)
	want := [][2]string{{"10", "1e−2"}, {"40", "1e−5"}, {"10", "1e−1"}, {"40", "1e−4"}, {"40", "1e−6"}, {"10", "1e−3"}}
	if !slices.EqualFunc(got, want, func(at point, labels [2]string) bool {
		return near(at.x, p.find(t, labels[0]).x) && near(at.y, p.find(t, labels[1]).y)
	}) {
		t.Errorf("the points %v are not at %v", got, want)
	}
	if mark := p.points("polyline", mutedColor); !near(mark[0].x, p.find(t, "30").x) {
		t.Errorf("the mark at 30 is at %v", mark)
	}
}

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		log       bool
		low, high float64
		want      string
	}{
		{false, 0, 1, "0 0.2 0.4 0.6 0.8 1.0"},
		{false, -7, 23, "−5 0 5 10 15 20"},
		{false, 0, 3e9, "0 5e8 1.0e9 1.5e9 2.0e9 2.5e9 3.0e9"},
		{false, 1000.01, 1000.04, "1000.010 1000.015 1000.020 1000.025 1000.030 1000.035 1000.040"},
		{false, 0, 0, "−1.0 −0.5 0 0.5 1.0"},
		{true, 1, 1e4, "1 10 100 1000 10000"},
		{true, 1e-12, 1, "1e−12 1e−10 1e−8 1e−6 1e−4 1e−2 1"},
		{true, 0.1, 9, "0.1 0.2 0.5 1 2 5 10"},
		{true, 3, 7, "3 4 5 6 7"},
	} {
		s := scale{Axis{Log: c.log}, math.Inf(1), math.Inf(-1)}
		s.include(c.low)
		s.include(c.high)
		s.pad()
		var labels []string
		for _, tick := range s.ticks(maxTicks) {
			labels = append(labels, tick.label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("%g to %g has ticks %s, want %s", c.low, c.high, got, c.want)
		}
	}
}

func TestAnyRangeStaysInsideTheImage(t *testing.T) {
	values := []float64{-math.MaxFloat64, -1, 0, 5e-324, 2e-323, 1e-300, 3e-300, 1e-9, 1, 1 + 1e-15, 1 + 1e-10, 1e15, 1e308, math.MaxFloat64}
	for _, log := range []bool{false, true} {
		for _, a := range values {
			for _, b := range values {
				v := []float64{a, b}
				p := draw(t, Chart{X: Axis{Log: log}, Y: Axis{Log: log}, Series: []Series{{X: v, Y: v, Scatter: true}}})
				placed := p.points("path", palette[0])
				for _, l := range p.Texts {
					placed = append(placed, point{l.X, l.Y})
				}
				for _, at := range placed {
					if inside := at.x >= 0 && at.x <= width && at.y >= 0 && at.y <= plotHeight+2*lineHeight; !inside {
						t.Fatalf("%g to %g, log %t: something is at %v", a, b, log, at)
					}
				}
			}
		}
	}
}

func TestPointsThatCannotBeShownAreSkipped(t *testing.T) {
	chart := func(x, y []float64) []byte {
		return draw(t, Chart{Y: Axis{Log: true}, Series: []Series{{X: x, Y: y}}}).source
	}
	if !bytes.Equal(chart(nil, []float64{math.NaN(), 5, 0, -1, math.Inf(1), 7}),
		chart([]float64{2, 6}, []float64{5, 7})) {
		t.Error("the skipped points changed the picture")
	}
	if !bytes.Equal(chart(nil, []float64{math.NaN()}), chart(nil, nil)) {
		t.Error("a series of NaN is not an empty chart")
	}
}

func TestAMillionPointsStaySmallAndKeepTheirExtremes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := make([]float64, 1e6), make([]float64, 1e6)
	for i := range y {
		x[i], y[i] = rng.Float64(), rng.Float64()
	}
	y[123457], y[765431] = 10, -10
	for _, c := range []struct {
		series  Series
		element string
	}{{Series{Y: y}, "polyline"}, {Series{X: x, Y: y}, "polyline"}, {Series{X: x, Y: y, Scatter: true}, "path"}} {
		p := draw(t, Chart{Series: []Series{c.series}})
		if len(p.source) > 40e3 {
			t.Errorf("the %s takes %d bytes", c.element, len(p.source))
		}
		for _, spike := range []string{"10", "−10"} {
			level := p.find(t, spike).y
			if !slices.ContainsFunc(p.points(c.element, palette[0]), func(at point) bool { return near(at.y, level) }) {
				t.Errorf("the %s lost the spike to %s", c.element, spike)
			}
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	for _, text := range []string{`</text><script>a & "b"</script>`, "]]><!--", strings.Repeat("<wide>", 100)} {
		axis := Axis{Label: text, Marks: []Mark{{text, 1}}}
		p := draw(t, Chart{Title: text, X: axis, Y: axis, Series: []Series{{Name: text, Y: []float64{1, 2}}}})
		found := 0
		for _, l := range p.Texts {
			if l.Shown == text || l.Whole == text {
				found++
			}
			if textWidth(l.Shown) > width {
				t.Errorf("%q is wider than the picture", l.Shown)
			}
		}
		if found != 6 || p.Title != text {
			t.Errorf("%q came back in %d of 6 places, and the title is %q", text, found, p.Title)
		}
	}
	draw(t, Chart{Title: "a\x00b\xffc"}).find(t, "a\uFFFDb\uFFFDc")
}

func TestUnequalLengthsAreRejected(t *testing.T) {
	one, two := []float64{1}, []float64{1, 2}
	for _, s := range []Series{{X: one, Y: two}, {Y: two, Low: two}, {Y: two, Low: one, High: two}} {
		if _, err := (Chart{Series: []Series{{}, s}}).SVG(); err == nil || !strings.Contains(err.Error(), "series 2") {
			t.Errorf("%v gave the error %v", s, err)
		}
	}
}

func TestIntegerAxisHasNoFractions(t *testing.T) {
	for last := 1.0; last < 20; last++ {
		s := newScale(Axis{Whole: true})
		s.include(1)
		s.include(last)
		s.pad()
		ticks := s.ticks(maxTicks)
		for _, tick := range ticks {
			if strings.Contains(tick.label, ".") {
				t.Errorf("1 to %v has the tick %s", last, tick.label)
			}
		}
		if len(ticks) == 0 {
			t.Errorf("1 to %v has no tick", last)
		}
	}
}
