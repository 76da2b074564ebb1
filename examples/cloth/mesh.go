package main

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/admm/admm/sparse"
)

// origin stands for a fixed point at (0, 0, 0), as the first end of a link.
const origin = -1

// mesh is equal point masses joined by equal links, in SI units. Vectors over its
// nodes or links hold three numbers for each, of which the last points up.
type mesh struct {
	position   []float64
	links      [][2]int
	triangles  [][3]int // for drawing
	mass       float64  // of a node
	length     float64  // of a link at rest
	compliance float64  // of a link, in metres per newton
	radius     float64  // of the sphere about the origin, or 0 for none
}

// newSheet returns a square metre of cloth with side × side nodes, level above a sphere.
func newSheet(side int) *mesh {
	const mass, stiffness, radius, height = 0.2, 1e6, 0.25, 0.35
	m := &mesh{mass: mass / float64(side*side), length: 1 / float64(side-1), compliance: 1 / stiffness, radius: radius}
	for i := range side {
		for j := range side {
			// Slightly off center, so that symmetry hides no instability.
			m.position = append(m.position, float64(i)*m.length-0.4998, float64(j)*m.length-0.4999, height)
			node := i*side + j
			if i > 0 {
				m.links = append(m.links, [2]int{node - side, node})
			}
			if j > 0 {
				m.links = append(m.links, [2]int{node - 1, node})
			}
			if i > 0 && j > 0 {
				m.triangles = append(m.triangles, [3]int{node - side - 1, node - 1, node},
					[3]int{node - side - 1, node, node - side})
			}
		}
	}
	return m
}

// penaltyRatio is ρ over the inertia m/h². It is half the number of nodes along a sheet's edge,
// since the links' lowest and highest frequencies are apart by a factor of that order.
func (m *mesh) penaltyRatio() float64 { return math.Sqrt(float64(len(m.position)/3)) / 2 }

// contactWeight scales the contacts' rows, so that their penalty equals the inertia.
// At the links' penalty they would hold back the many nodes that touch nothing.
func (m *mesh) contactWeight() float64 { return 1 / math.Sqrt(m.penaltyRatio()) }

// constraints returns A. Ax is the vector along each link, and then, if there is
// a sphere, each node's position times the contact weight.
func (m *mesh) constraints() (*sparse.Matrix, error) {
	var a sparse.Builder
	row := 0
	for _, link := range m.links {
		for axis := range 3 {
			if link[0] != origin {
				a.Add(row, 3*link[0]+axis, -1)
			}
			a.Add(row, 3*link[1]+axis, 1)
			row++
		}
	}
	if m.radius > 0 {
		for j := range m.position {
			a.Add(row, j, m.contactWeight())
			row++
		}
	}
	return a.Matrix(row, len(m.position))
}

// stretch is the error |length − rest| / rest, as the root mean square and the
// largest over the links. Each is that of the worst frame so far.
type stretch struct{ rms, largest float64 }

func (s *stretch) include(m *mesh) {
	squares := 0.0
	for _, link := range m.links {
		strain := math.Abs(m.span(link)/m.length - 1)
		squares, s.largest = squares+strain*strain, max(s.largest, strain)
	}
	s.rms = max(s.rms, math.Sqrt(squares/float64(len(m.links))))
}

// span returns the present length of a link.
func (m *mesh) span(link [2]int) float64 { return r3.Norm(r3.Sub(m.node(link[1]), m.node(link[0]))) }

func (m *mesh) node(i int) r3.Vec {
	if i == origin {
		return r3.Vec{}
	}
	return r3.Vec{X: m.position[3*i], Y: m.position[3*i+1], Z: m.position[3*i+2]}
}
