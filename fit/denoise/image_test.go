package denoise_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/fit/denoise"
)

func addNoise(pixels []byte) {
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels) // it cannot fail
}

func smooth(t *testing.T, m image.Image, lambda float64, threads int) *denoise.Picture {
	t.Helper()
	result, err := denoise.Image(t.Context(), m, lambda, denoise.Options{Threads: threads})
	if err != nil {
		t.Fatalf("%v, λ = %g: %v", m.Bounds(), lambda, err)
	}
	return result
}

func TestImageMatchesQP(t *testing.T) {
	for _, size := range []image.Point{{7, 5}, {1, 9}, {18, 2}} {
		m := image.NewNRGBA(image.Rectangle{Max: size}.Add(image.Pt(3, -2)))
		addNoise(m.Pix)
		m.Pix[4*4+3] = 0
		pixels := size.X * size.Y
		y, d := make([]float64, 3*pixels), mat.NewDense(6*pixels, 3*pixels, nil)
		for j := range y {
			i := j % pixels
			y[j] = float64(m.Pix[4*i+j/pixels]) / 255
			for k, stride := range []int{1, size.X} {
				if inside := []bool{(i+1)%size.X != 0, i+size.X < pixels}[k]; inside && m.Pix[4*i+3] != 0 && m.Pix[4*(i+stride)+3] != 0 {
					d.Set(2*j+k, j, -1)
					d.Set(2*j+k, j+stride, 1)
				}
			}
		}
		for _, lambda := range []float64{0.01, 0.15, 2} {
			result := smooth(t, m, lambda, 0)
			got, expected := objective(d, y, result.Samples, lambda), objective(d, y, solveAsQP(t, d, y, lambda), lambda)
			if got-expected > (result.Gap+1e-9)*got || math.Abs(result.Objective-expected) > 1e-6*expected {
				t.Errorf("%v, λ = %g: objective %g, reported %+v, expected %g", size, lambda, got, result.Summary,
					expected)
			}
		}
	}
}

func TestZeroLambdaKeepsEveryKindOfImage(t *testing.T) {
	r := image.Rect(0, 0, 20, 9)
	gray, deepGray, rgba, deepRGBA := image.NewGray(r), image.NewGray16(r), image.NewNRGBA(r), image.NewNRGBA64(r)
	for m, pixels := range map[image.Image][]byte{gray: gray.Pix, deepGray: deepGray.Pix, rgba: rgba.Pix,
		deepRGBA: deepRGBA.Pix} {
		addNoise(pixels)
		if !reflect.DeepEqual(smooth(t, m, 0, 0).Image, m) {
			t.Errorf("a %T changed", m)
		}
	}
}

func TestThreadsAndAlphaChangeNothing(t *testing.T) {
	m := image.NewNRGBA64(image.Rect(0, 0, 50, 37))
	addNoise(m.Pix)
	one, many := smooth(t, m, 0.1, 1), smooth(t, m, 0.1, 5)
	if !slices.Equal(one.Samples, many.Samples) || one.Gap != many.Gap {
		t.Error("the result depends on the threads")
	}
	for i, b := range one.Image.(*image.NRGBA64).Pix {
		if i%8 >= 6 && b != m.Pix[i] {
			t.Fatalf("the alpha of pixel %d changed", i/8)
		}
	}
}

func TestLargestLambdaGivesTheMean(t *testing.T) {
	m := image.NewGray(image.Rect(0, 0, 30, 20))
	for _, top := range []byte{0, 2, 200} {
		for i := range m.Pix {
			m.Pix[i] = 7 + top*byte(i/300)
		}
		if got := smooth(t, m, denoise.MaxImageLambda, 0).Image.(*image.Gray).Pix; slices.Min(got) != 7+top/2 || slices.Max(got) != 7+top/2 {
			t.Errorf("a step of %d became %d to %d", top, slices.Min(got), slices.Max(got))
		}
	}
}

func read(t *testing.T, content []byte) (image.Image, []string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "picture")
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return denoise.ReadImage(t.Context(), path)
}

func TestOrientationTurnsTheImageUpright(t *testing.T) {
	m := image.NewGray(image.Rect(0, 0, 24, 16))
	draw.Draw(m, image.Rect(0, 0, 8, 8), image.White, image.Point{}, draw.Src)
	var file bytes.Buffer
	if err := jpeg.Encode(&file, m, nil); err != nil {
		t.Fatal(err)
	}
	// Where the stored top left corner is shown. Code 9 does not exist.
	for i, corner := range []image.Point{{0, 0}, {23, 0}, {23, 15}, {0, 15}, {0, 0}, {15, 0}, {15, 23}, {0, 23}, {0, 0}} {
		code := byte(i + 1)
		exif := slices.Concat([]byte("\xff\xe1\x00\x1eExif\x00\x00II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00"), []byte{code, 0, 0, 0})
		got, warnings, err := read(t, slices.Concat(file.Bytes()[:2], exif, file.Bytes()[2:]))
		if err != nil {
			t.Fatal(err)
		}
		if got.At(corner.X, corner.Y).(color.Gray).Y < 200 || (got.Bounds().Dx() == 16) != (code >= 5 && code <= 8) ||
			(len(warnings) == 1) != (code > 1) {
			t.Errorf("orientation %d gives %v, with notes %q", code, got.Bounds(), warnings)
		}
	}
}

func TestBadImageFileIsRejected(t *testing.T) {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 4, 4))); err != nil {
		t.Fatal(err)
	}
	huge := bytes.Clone(file.Bytes())
	binary.BigEndian.PutUint32(huge[16:], 10_000_000) // the width, and then its chunk's checksum
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for expected, content := range map[string][]byte{"10000000 × 4": huge, "cut short": file.Bytes()[:45],
		"neither": nil} {
		if _, _, err := read(t, content); !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}
