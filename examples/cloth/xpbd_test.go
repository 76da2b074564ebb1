package main

import (
	"math"
	"slices"
)

// xpbd is the baseline: extended position-based dynamics, with Gauss-Seidel sweeps over
// the links and then the contacts. It has the same mesh, gravity and drag as the example.
type xpbd struct {
	*mesh
	sweeps   int
	h        float64
	pairs    [][2]int32
	x, last  [][3]float64
	multiple []float64 // each link's multiplier, over a node's mass
}

// newXPBD orders the links by color, so that neighbors in a sweep share no node and
// the processor overlaps their square roots and divisions.
func newXPBD(m *mesh, h float64, sweeps int) *xpbd {
	s := &xpbd{mesh: m, sweeps: sweeps, h: h, multiple: make([]float64, len(m.links))}
	for p := range slices.Chunk(m.position, 3) {
		s.x = append(s.x, [3]float64(p))
	}
	s.last = slices.Clone(s.x)
	var colors [4][][2]int32
	for _, link := range m.links {
		stride := link[1] - link[0]
		color := 2*min(stride-1, 1) + link[0]/stride%2
		colors[color] = append(colors[color], [2]int32{int32(link[0]), int32(link[1])})
	}
	s.pairs = slices.Concat(colors[:]...)
	return s
}

// advance takes some steps, and then stores the positions in the mesh.
func (s *xpbd) advance(steps int) {
	for range steps {
		s.predict()
		clear(s.multiple)
		for range s.sweeps {
			s.sweepLinks()
			s.sweepContacts()
		}
	}
	for i := range s.x {
		copy(s.position[3*i:], s.x[i][:])
	}
}

func (s *xpbd) predict() {
	kept, fall, last := 1/(1+drag*s.h), gravity*s.h*s.h, s.last[:len(s.x)]
	for i := range s.x {
		p, q := &s.x[i], &last[i]
		q[0], q[1], q[2] = p[0]+kept*(p[0]-q[0]), p[1]+kept*(p[1]-q[1]), p[2]+kept*(p[2]-q[2])-fall
	}
	s.x, s.last = s.last, s.x
}

func (s *xpbd) sweepLinks() {
	soft := s.compliance * s.mass / (s.h * s.h)
	weight, rest, x, multiple := 1/(2+soft), s.length, s.x, s.multiple[:len(s.pairs)]
	for k, pair := range s.pairs {
		p, q := &x[pair[0]], &x[pair[1]]
		dx, dy, dz := q[0]-p[0], q[1]-p[1], q[2]-p[2]
		length := math.Sqrt(dx*dx + dy*dy + dz*dz)
		change := (length - rest - soft*multiple[k]) * weight
		multiple[k] += change
		change /= length
		dx, dy, dz = change*dx, change*dy, change*dz
		p[0], p[1], p[2] = p[0]+dx, p[1]+dy, p[2]+dz
		q[0], q[1], q[2] = q[0]-dx, q[1]-dy, q[2]-dz
	}
}

func (s *xpbd) sweepContacts() {
	x, radius := s.x, s.radius
	for i := range x {
		p := &x[i]
		if square := p[0]*p[0] + p[1]*p[1] + p[2]*p[2]; square < radius*radius {
			out := radius / math.Sqrt(square)
			p[0], p[1], p[2] = out*p[0], out*p[1], out*p[2]
		}
	}
}
