package main

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// saveTwoColorImage saves an 8 × 8 image, whose left and right halves have one colour each.
func saveTwoColorImage(t *testing.T, left, right color.NRGBA) string {
	t.Helper()
	m := image.NewNRGBA(image.Rect(0, 0, 8, 8))
	for i := range 64 {
		m.Set(i%8, i/8, [...]color.NRGBA{left, right}[i%8/4])
	}
	path := filepath.Join(t.TempDir(), "halves.png")
	if err := os.WriteFile(path, must(encodePNG(m)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Each half is four pixels wide, so it moves λ/4 toward the other: 51 levels of 255.
func TestAnEdgeShrinksByItsClosedForm(t *testing.T) {
	source := saveTwoColorImage(t, color.NRGBA{A: 255}, color.NRGBA{255, 255, 255, 255})
	for name, want := range map[string]struct {
		format string
		slack  float64
	}{"out.png": {"png", 0}, "out.JPG": {"jpeg", 3}} {
		target := filepath.Join(t.TempDir(), name)
		got := decodeJSON[printedFit](t, runCommand(t.Context(), t, exitSolved, "denoise", source, "--lambda=0.8", "-o",
			target, "--json", "--report", target+".html"))
		if objective := 3 * (64*0.2*0.2/2 + 0.8*8*0.6); math.Abs(got.Objective/objective-1) > 1e-6 {
			t.Errorf("the objective is %g, want %g", got.Objective, objective)
		}
		m, format, err := image.Decode(bytes.NewReader(must(os.ReadFile(target))))
		if err != nil || format != want.format {
			t.Fatalf("%s has the format %q: %v", name, format, err)
		}
		for x, level := range map[int]float64{0: 51, 7: 204} {
			if red, _, _, _ := m.At(x, 3).RGBA(); math.Abs(float64(red>>8)-level) > want.slack {
				t.Errorf("column %d of %s has the level %d, want %g", x, name, red>>8, level)
			}
		}
		if count := bytes.Count(must(os.ReadFile(target+".html")), []byte("<img ")); count != 2 {
			t.Errorf("the report has %d pictures", count)
		}
	}
}

func TestTransparencyIsNotLostToJPEG(t *testing.T) {
	source := saveTwoColorImage(t, color.NRGBA{A: 100}, color.NRGBA{A: 255})
	runCommand(t.Context(), t, exitInvalid, "denoise", source, "--lambda=0.1", "-o", source+".jpg")
	runCommand(t.Context(), t, exitSolved, "denoise", source, "--lambda=0.1", "-o", source+".png")
}

func TestTheIndexGoesToAPlottedTrend(t *testing.T) {
	const lambda, optimum = 5000, 598928.404 // by Clarabel 0.11
	page := filepath.Join(t.TempDir(), "trend.html")
	rows := parseCSV(runCommand(t.Context(), t, exitSolved, "denoise", publicData(t, "sp500.csv"), "--column=close",
		"--lambda=5000", "--report", page))[1:]
	var objective, last, slope float64
	for i, row := range rows {
		y, x := must(strconv.ParseFloat(row[0], 64)), must(strconv.ParseFloat(row[1], 64))
		if objective += (y - x) * (y - x) / 2; i >= 2 {
			objective += lambda * math.Abs(x-last-slope)
		}
		last, slope = x, x-last
	}
	if !(math.Abs(objective/optimum-1) <= 1e-6) || !bytes.Contains(must(os.ReadFile(page)), []byte("Series and trend")) {
		t.Errorf("the objective is %.9g, want %.9g and a chart", objective, optimum)
	}
}
