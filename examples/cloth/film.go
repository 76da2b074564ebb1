package main

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"math"
	"slices"

	"github.com/google/renameio/v2/maybe"
	"gonum.org/v1/gonum/spatial/r3"
)

const (
	pixels    = 400  // along each edge of a frame
	viewWidth = 1.45 // metres
	shades    = 64   // of each material
	ambient   = 0.35 // the brightness of a surface that the light only grazes
	checks    = 8    // squares along each edge of the cloth
	lastPause = 100  // hundredths of a second
)

// The materials, in the palette's order.
const (
	background = iota
	stone
	redSquare
	paleSquare
)

var (
	materials = []r3.Vec{{X: 255, Y: 255, Z: 255}, {X: 120, Y: 150, Z: 190}, {X: 220, Y: 65, Z: 55}, {X: 250, Y: 232, Z: 205}}
	// The camera's axes. The light is given along them.
	toward = r3.Unit(r3.Vec{X: 0.5, Y: -1, Z: 0.4})
	right  = r3.Unit(r3.Cross(r3.Vec{Z: 1}, toward))
	down   = r3.Cross(right, toward)
	light  = r3.Unit(r3.Vec{X: -0.4, Y: -0.6, Z: 0.7})
)

// film is an animation of a mesh and its sphere.
type film struct{ gif.GIF }

func (f *film) add(m *mesh) {
	c := canvas{
		Paletted: image.NewPaletted(image.Rect(0, 0, pixels, pixels), palette()),
		depth:    slices.Repeat([]float64{math.Inf(-1)}, pixels*pixels),
	}
	c.sphere(m.radius * pixels / viewWidth)
	c.cloth(m)
	f.Image, f.Delay = append(f.Image, c.Paletted), append(f.Delay, 100*frameTime)
}

func (f *film) save(path string) error {
	f.Delay[len(f.Delay)-1] = lastPause
	var encoded bytes.Buffer
	if err := gif.EncodeAll(&encoded, &f.GIF); err != nil {
		return err
	}
	return maybe.WriteFile(path, encoded.Bytes(), 0o666)
}

// palette holds each material's shades, from the brightest down.
func palette() (p color.Palette) {
	for _, material := range materials {
		for shade := range shades {
			c := r3.Scale(1-(1-ambient)*float64(shade)/(shades-1), material)
			p = append(p, color.RGBA{R: uint8(c.X), G: uint8(c.Y), B: uint8(c.Z), A: 255})
		}
	}
	return p
}

// canvas is a frame with a depth buffer. Its points are in pixels, with Z toward the camera.
type canvas struct {
	*image.Paletted
	depth []float64
}

func onCanvas(p r3.Vec) r3.Vec {
	p = r3.Scale(pixels/viewWidth, p)
	return r3.Vec{X: pixels/2 + r3.Dot(p, right), Y: pixels/2 + r3.Dot(p, down), Z: r3.Dot(p, toward)}
}

func (c canvas) plot(x, y int, depth float64, material int, normal r3.Vec) {
	if at := y*pixels + x; image.Pt(x, y).In(c.Rect) && depth > c.depth[at] {
		dark := 1 - math.Abs(r3.Cos(normal, light))
		c.depth[at], c.Pix[at] = depth, uint8(material*shades+int(dark*(shades-1)))
	}
}

func (c canvas) sphere(radius float64) {
	radius-- // the flat triangles cut a little into the true sphere
	for y := range pixels {
		for x := range pixels {
			p := r3.Vec{X: float64(x - pixels/2), Y: float64(y - pixels/2)}
			if square := radius*radius - r3.Norm2(p); square > 0 {
				p.Z = math.Sqrt(square)
				c.plot(x, y, p.Z, stone, p)
			}
		}
	}
}

func (c canvas) cloth(m *mesh) {
	points, normals := make([]r3.Vec, len(m.position)/3), make([]r3.Vec, len(m.position)/3)
	for i := range points {
		points[i] = onCanvas(m.node(i))
	}
	corners := func(of []r3.Vec, t [3]int) r3.Triangle { return r3.Triangle{of[t[0]], of[t[1]], of[t[2]]} }
	for _, t := range m.triangles {
		for _, i := range t {
			normals[i] = r3.Add(normals[i], corners(points, t).Normal())
		}
	}
	for _, t := range m.triangles {
		row, column := t[0]/side*checks/side, t[0]%side*checks/side
		c.triangle(corners(points, t), corners(normals, t), redSquare+(row+column)%2)
	}
}

// triangle fills the pixels whose barycentric coordinates are all positive.
func (c canvas) triangle(t, normals r3.Triangle, material int) {
	area := t.Normal().Z
	for y := math.Ceil(min(t[0].Y, t[1].Y, t[2].Y)); y <= max(t[0].Y, t[1].Y, t[2].Y); y++ {
		for x := math.Ceil(min(t[0].X, t[1].X, t[2].X)); x <= max(t[0].X, t[1].X, t[2].X); x++ {
			inside, depth, normal := true, 0.0, r3.Vec{}
			for k := range t {
				weight := r3.Triangle{{X: x, Y: y}, t[(k+1)%3], t[(k+2)%3]}.Normal().Z / area
				inside, depth, normal = inside &&
					weight >= 0, depth+weight*t[k].Z, r3.Add(normal, r3.Scale(weight, normals[k]))
			}
			if inside {
				c.plot(int(x), int(y), depth, material, normal)
			}
		}
	}
}
