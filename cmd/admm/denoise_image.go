package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"path/filepath"
	"slices"
	"strings"

	"github.com/admm/admm/fit/denoise"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/report"
)

// At the encoder's default of 75, ringing beside edges puts back much of the noise.
const jpegQuality = 95

var imageExtensions = []string{".png", ".jpg", ".jpeg"}

func isImage(path string) bool { return slices.Contains(imageExtensions, input.Extension(path)) }

// An imageDenoiser holds the source image and the denoised result.
type imageDenoiser struct {
	asJPEG bool
	source image.Image
	result *denoise.Picture
}

// newImageDenoiser takes the format from the name of the output, which may be empty.
func newImageDenoiser(output string) (*imageDenoiser, error) {
	extension := strings.ToLower(filepath.Ext(output))
	if output != "" && !slices.Contains(imageExtensions, extension) {
		return nil, input.Usagef("-o %s must end in .png or .jpg", output)
	}
	return &imageDenoiser{asJPEG: output != "" && extension != ".png"}, nil
}

func (p *imageDenoiser) read(ctx context.Context, path string, _ int) (notes []string, err error) {
	p.source, notes, err = denoise.ReadImage(ctx, path)
	if err != nil || !p.asJPEG {
		return notes, err
	}
	if m, ok := p.source.(interface{ Opaque() bool }); !ok || !m.Opaque() {
		return nil, input.Usagef("%s has transparent pixels, which a JPEG file cannot hold; save it as .png", path)
	}
	if denoise.IsDeep(p.source) {
		notes = append(notes, "a JPEG file keeps only 8 of the image's 16 bits a sample")
	}
	return notes, nil
}

func (p *imageDenoiser) solve(ctx context.Context, lambda float64, options denoise.Options) (_ denoise.Summary, err error) {
	p.result, err = denoise.Image(ctx, p.source, lambda, options)
	if p.result == nil {
		return denoise.Summary{}, err
	}
	return p.result.Summary, nil
}

func (p *imageDenoiser) content(*console) ([]byte, error) {
	if !p.asJPEG {
		return encodePNG(p.result.Image)
	}
	var content bytes.Buffer
	err := jpeg.Encode(&content, p.result.Image, &jpeg.Options{Quality: jpegQuality})
	return content.Bytes(), err
}

func encodePNG(m image.Image) ([]byte, error) {
	var content bytes.Buffer
	err := png.Encode(&content, m)
	return content.Bytes(), err
}

func (p *imageDenoiser) shape() (width, height, channels int) {
	size := p.source.Bounds().Size()
	return size.X, size.Y, len(p.result.Samples) / (size.X * size.Y)
}

func (p *imageDenoiser) listFigures() []report.Figure {
	width, height, channels := p.shape()
	kind := "colour"
	if channels == 1 {
		kind = "grey"
	}
	return []report.Figure{{Label: "Image", Value: fmt.Sprintf("%d × %d, %s", width, height, kind)}}
}

type imageJSON struct {
	Width    int `json:"width"`
	Height   int `json:"height"`
	Channels int `json:"channels"`
}

func (p *imageDenoiser) addJSON(result *denoiseJSON) {
	width, height, channels := p.shape()
	result.Image = &imageJSON{width, height, channels}
}

func (p *imageDenoiser) addToReport(page *report.Page) error {
	before, err := encodePNG(p.source)
	if err != nil {
		return err
	}
	after, err := encodePNG(p.result.Image)
	page.Title = "An image, denoised by total variation"
	page.Pictures = []report.Picture{
		{Title: "Before", PNG: before},
		{Title: "After", PNG: after, Caption: "A larger λ removes more noise, and more fine detail with it."},
	}
	return err
}
