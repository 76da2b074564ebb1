package denoise

import (
	"context"
	"image"
	"image/color"
	"image/draw"
	"math"

	"github.com/admm/admm/internal/iterate"
)

const (
	// MaxPixels bounds an image. A color pixel takes about 135 bytes while it is solved.
	MaxPixels = 25_000_000
	// MaxImageLambda bounds λ for an image. It is 10,000 times a strong smoothing.
	MaxImageLambda = 1000
	// The sample that stands for 1, and its ratio to that of 8 bits.
	white, byteStep = 0xffff, 0x101
)

// Picture is the denoised image and its solve summary.
type Picture struct {
	Summary
	// Image is Samples, rounded. It is grey where the input is, and has its depth, bounds and alpha.
	Image image.Image
	// Samples is the point that the gap certifies: channel by channel, and in each row by row.
	Samples []float64
}

// Image minimizes ½‖y − x‖² + λ Σ|xᵢ − xⱼ|, summed over the pairs of pixels that share a
// side and over the channels: grey, or red, green and blue. This is the anisotropic total
// variation. Samples run from 0 to 1 at any depth, so a useful λ is near the noise's
// standard deviation, such as 0.05. A wholly transparent pixel is in no pair.
//
// The error is nil only for an optimal result. The result is nil only for rejected
// input, and is otherwise the best that was found.
func Image(ctx context.Context, source image.Image, lambda float64, options Options) (*Picture, error) {
	r, err := newRun(lambda, options)
	if err != nil {
		return nil, err
	}
	if lambda > MaxImageLambda {
		return nil, iterate.Invalid("λ is %g, over the limit of %d for an image; samples run from 0 to 1, so try 0.05",
			lambda, MaxImageLambda)
	}
	if err := checkSize(source.Bounds().Dx(), source.Bounds().Dy()); err != nil {
		return nil, err
	}
	g, y := samples(source)
	x, summary, err := minimizeVariation(ctx, r, g, y, lambda, options.Threads)
	return &Picture{Summary: summary, Image: render(source, g, x), Samples: x}, err
}

func checkSize(width, height int) error {
	if width < 1 || height < 1 || width > MaxPixels/height {
		return iterate.Invalid("the image is %d × %d; it must have from 1 to %d pixels", width, height, MaxPixels)
	}
	return nil
}

// unpremultiply returns a color that is not multiplied by its alpha. Where it was stored
// so, it avoids the standard conversion, which loses digits in faint pixels.
func unpremultiply(c color.Color) color.NRGBA64 {
	if c, ok := c.(color.NRGBA); ok {
		return color.NRGBA64{
			R: uint16(c.R) * byteStep, G: uint16(c.G) * byteStep, B: uint16(c.B) * byteStep, A: uint16(c.A) * byteStep,
		}
	}
	return color.NRGBA64Model.Convert(c).(color.NRGBA64)
}

func isGray(m image.Image) bool {
	return m.ColorModel() == color.GrayModel || m.ColorModel() == color.Gray16Model
}

// IsDeep reports whether an image has 16 bits a sample.
func IsDeep(m image.Image) bool {
	model := m.ColorModel()
	return model == color.Gray16Model || model == color.RGBA64Model || model == color.NRGBA64Model
}

// newImageLike returns an image that can hold the pixels of like.
func newImageLike(like image.Image, bounds image.Rectangle) draw.Image {
	switch gray, deep := isGray(like), IsDeep(like); {
	case gray && deep:
		return image.NewGray16(bounds)
	case gray:
		return image.NewGray(bounds)
	case deep:
		return image.NewNRGBA64(bounds)
	}
	return image.NewNRGBA(bounds)
}

func samples(source image.Image) (grid, []float64) {
	b := source.Bounds()
	g, pixels := grid{width: b.Dx(), height: b.Dy(), channels: 3}, b.Dx()*b.Dy()
	if isGray(source) {
		g.channels = 1
	}
	y := make([]float64, g.channels*pixels)
	for i := range pixels {
		c := unpremultiply(source.At(b.Min.X+i%g.width, b.Min.Y+i/g.width))
		for k, sample := range []uint16{c.R, c.G, c.B}[:g.channels] {
			y[k*pixels+i] = float64(sample) / white
		}
		if c.A == 0 {
			if g.hidden == nil {
				g.hidden = make([]bool, pixels)
			}
			g.hidden[i] = true
		}
	}
	return g, y
}

func render(source image.Image, g grid, x []float64) image.Image {
	b, pixels, deep := source.Bounds(), g.width*g.height, IsDeep(source)
	out := newImageLike(source, b)
	for i := range pixels {
		column, row := b.Min.X+i%g.width, b.Min.Y+i/g.width
		alpha := unpremultiply(source.At(column, row)).A
		level := func(k int, top float64) float64 { return math.Round(top * min(max(x[k%g.channels*pixels+i], 0), 1)) }
		if deep {
			out.Set(column, row, color.NRGBA64{
				R: uint16(level(0, white)), G: uint16(level(1, white)), B: uint16(level(2, white)), A: alpha,
			})
		} else {
			const top = white / byteStep
			out.Set(column, row, color.NRGBA{
				R: uint8(level(0, top)), G: uint8(level(1, top)), B: uint8(level(2, top)), A: uint8(alpha / byteStep),
			})
		}
	}
	return out
}
