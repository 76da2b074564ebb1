package report

import (
	"bytes"
	"image"
	"image/color"
	"image/png"

	"github.com/admm/admm/sparse"
)

const (
	// A pattern has at most this many cells each way, so that each is a pixel or more on a phone.
	maxCells = 300
	// Its longer side has about this many pixels, and is at most so many times its shorter one.
	patternPixels, maxAspectRatio = 600, 4
	// From the first size a cell is large enough for a gap around it, and past the second it is a slab.
	gappedCell, largestCell = 8, 32
)

// The colors of a cell, by whether it holds a positive entry and a negative one: the chart's blue and orange.
const positive, negative = 1, 2

var patternPalette = color.Palette{color.Gray{0xf3}, color.RGBA{0, 0x72, 0xb2, 0xff}, color.RGBA{0xd5, 0x5e, 0, 0xff}, color.Gray{0x55}}

// Pattern draws where the matrix has nonzero entries, in a picture whose size is bounded.
// The matrix must have a row and a column.
func Pattern(title string, a *sparse.Matrix) Picture {
	longer := max(a.Rows, a.Cols)
	// cells divides one side into cells, and gives their size in pixels.
	cells := func(length int) (count, size int) {
		pixels := max(patternPixels/maxAspectRatio, int(float64(patternPixels)*float64(length)/float64(longer)))
		count = min(length, pixels*maxCells/patternPixels)
		return count, min(pixels/count, largestCell)
	}
	across, wide := cells(a.Cols)
	down, high := cells(a.Rows)
	signs := make([]uint8, across*down)
	a.DoNonZero(func(i, j int, v float64) {
		cell := &signs[int(int64(i)*int64(down)/int64(a.Rows))*across+int(int64(j)*int64(across)/int64(a.Cols))]
		if v > 0 {
			*cell |= positive
		} else {
			*cell |= negative
		}
	})
	picture := image.NewPaletted(image.Rect(0, 0, across*wide, down*high), patternPalette)
	for y := range down * high {
		for x := range across * wide {
			if x%wide < wide-min(wide/gappedCell, 2) && y%high < high-min(high/gappedCell, 2) {
				picture.SetColorIndex(x, y, signs[y/high*across+x/wide])
			}
		}
	}
	var content bytes.Buffer
	_ = png.Encode(&content, picture) // the picture is not empty, and a Buffer never fails
	caption := "Blue is positive, and orange negative."
	if across < a.Cols || down < a.Rows {
		caption = "A dot covers several places. Blue is positive, orange negative, and grey both."
	}
	return Picture{Title: title, Caption: caption, PNG: content.Bytes(), Sharp: true}
}
