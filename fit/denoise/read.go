package denoise

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"image"
	_ "image/jpeg" // for image.Decode
	_ "image/png"
	"io"

	"github.com/admm/admm/internal/input"
)

// The largest file: MaxPixels of 8 bytes, not compressed, plus an allowance for metadata.
const maxFileSize = 10 * MaxPixels

// ReadImage reads a PNG or JPEG file, gzipped or not, and turns it upright as its EXIF
// orientation says. It rejects more than [MaxPixels] before it decodes any. The warnings
// say what was turned or left behind.
func ReadImage(ctx context.Context, path string) (m image.Image, warnings []string, err error) {
	var data []byte
	if err := input.ReadFile(ctx, path, func(r io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(r, maxFileSize+1))
		return err
	}); err != nil {
		return nil, nil, err
	}
	if len(data) > maxFileSize {
		return nil, nil, input.Errorf(path, 0, "the file is over the limit of %d bytes", maxFileSize)
	}
	header, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil {
		if err := checkSize(header.Width, header.Height); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		}
		m, _, err = image.Decode(bytes.NewReader(data))
	}
	if err != nil {
		return nil, nil, input.Errorf(path, 0, "the file is cut short, damaged, or neither PNG nor JPEG: %v", err)
	}
	found := pngMetadata
	if format == "jpeg" {
		found = jpegMetadata
	}
	m, warnings = found(data).apply(m)
	return m, warnings, nil
}

// metadata is what a file says about how to show its pixels.
type metadata struct {
	exif              []byte
	profile, animated bool
}

func (d metadata) apply(m image.Image) (_ image.Image, warnings []string) {
	switch code, ok := orientation(d.exif); {
	case !ok:
		warnings = append(warnings, "the EXIF data is damaged, so the image may not be upright")
	case code > 1:
		m = applyOrientation(m, code)
		warnings = append(warnings, fmt.Sprintf("the image was turned upright, as its EXIF orientation %d asks", code))
	}
	if d.profile {
		warnings = append(warnings, "the colour profile is not kept, so a viewer may show other colours")
	}
	if d.animated {
		warnings = append(warnings, "only the first frame of the animation is kept")
	}
	return m, warnings
}

// jpegMetadata walks the segments before the first scan. Each is 0xff, a marker, and a length that counts itself.
func jpegMetadata(data []byte) (d metadata) {
	const app1, app2, startOfScan = 0xe1, 0xe2, 0xda
	for data = data[2:]; len(data) >= 4; {
		if data[0] != 0xff || data[1] == 0xff || data[1] == 0 { // padding
			data = data[1:]
			continue
		}
		marker, end := data[1], 2+int(binary.BigEndian.Uint16(data[2:]))
		if marker == startOfScan || end < 4 || end > len(data) {
			break
		}
		if exif, ok := bytes.CutPrefix(data[4:end], []byte("Exif\x00\x00")); ok && marker == app1 && d.exif == nil {
			d.exif = exif
		}
		d.profile = d.profile || marker == app2 && bytes.HasPrefix(data[4:end], []byte("ICC_PROFILE"))
		data = data[end:]
	}
	return d
}

// pngMetadata walks the chunks. Each is a length, a name, the content and a checksum.
func pngMetadata(data []byte) (d metadata) {
	const signature, chunkOverhead = 8, 12
	for data = data[signature:]; len(data) >= chunkOverhead; {
		size := int64(binary.BigEndian.Uint32(data))
		if size > int64(len(data)-chunkOverhead) {
			break
		}
		switch string(data[4:8]) {
		case "eXIf":
			d.exif = data[8 : 8+size]
		case "iCCP":
			d.profile = true
		case "acTL":
			d.animated = true
		}
		data = data[chunkOverhead+size:]
	}
	return d
}

// orientation returns the code in the first directory of EXIF data: 1 for upright, up to 8.
func orientation(exif []byte) (code int, ok bool) {
	const headerSize, entrySize, orientationTag, lastCode = 8, 12, 0x112, 8
	if len(exif) < headerSize {
		return 1, exif == nil
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	at := int64(order.Uint32(exif[4:]))
	if at+2 > int64(len(exif)) {
		return 1, false
	}
	entries := exif[at+2:]
	for range order.Uint16(exif[at:]) {
		if len(entries) < entrySize {
			return 1, false
		}
		if order.Uint16(entries) == orientationTag {
			code = int(order.Uint16(entries[8:]))
			return code, code <= lastCode
		}
		entries = entries[entrySize:]
	}
	return 1, true
}

// applyOrientation mirrors and transposes m as an EXIF orientation asks.
func applyOrientation(m image.Image, code int) image.Image {
	turn := [...]struct{ mirrorX, mirrorY, transpose bool }{
		2: {true, false, false}, 3: {true, true, false}, 4: {false, true, false},
		5: {false, false, true}, 6: {false, true, true}, 7: {true, true, true}, 8: {true, false, true},
	}[code]
	width, height := m.Bounds().Dx(), m.Bounds().Dy()
	mapPixel := func(x, y int) (int, int) {
		if turn.transpose {
			return y, x
		}
		return x, y
	}
	across, down := mapPixel(width, height)
	out := newImageLike(m, image.Rect(0, 0, across, down))
	for i := range width * height {
		x, y := i%width, i/width
		c := m.At(x, y)
		if turn.mirrorX {
			x = width - 1 - x
		}
		if turn.mirrorY {
			y = height - 1 - y
		}
		x, y = mapPixel(x, y)
		out.Set(x, y, c)
	}
	return out
}
