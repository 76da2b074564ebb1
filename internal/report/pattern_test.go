package report

import (
	"bytes"
	"image/png"
	"math/rand/v2"
	"testing"

	"github.com/admm/admm/sparse"
)

func TestPatternPutsEachSignInItsCell(t *testing.T) {
	a := &sparse.Matrix{Rows: 2, Cols: 3, Start: []int32{0, 1, 2, 3}, Index: []int32{1, 0, 0}, Value: []float64{2, 0, -1}}
	picture, err := png.Decode(bytes.NewReader(Pattern("", a).PNG))
	if err != nil {
		t.Fatal(err)
	}
	size := picture.Bounds().Size()
	for i, row := range [][]int{{0, 0, negative}, {positive, 0, 0}} {
		for j, want := range row {
			if got := patternPalette.Index(picture.At((2*j+1)*size.X/6, (2*i+1)*size.Y/4)); got != want {
				t.Errorf("cell (%d, %d) has the colour %d, want %d", i, j, got, want)
			}
		}
	}
}

func TestPatternIsSmallAtAnyShape(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, shape := range [][2]int{{1, 1}, {1, 100_000}, {100_000, 1}, {301, 299}, {100_000, 100_000}} {
		var b sparse.Builder
		for range 100_000 {
			b.Add(r.IntN(shape[0]), r.IntN(shape[1]), r.NormFloat64())
		}
		a, err := b.Matrix(shape[0], shape[1])
		if err != nil {
			t.Fatal(err)
		}
		content := Pattern("", a).PNG
		if c, err := png.DecodeConfig(bytes.NewReader(content)); err != nil || max(c.Width, c.Height) > patternPixels ||
			len(content) > 60_000 {
			t.Errorf("%v gives %d × %d pixels in %d bytes: %v", shape, c.Width, c.Height, len(content), err)
		}
	}
}
