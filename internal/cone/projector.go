package cone

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

const (
	// A thread pays for itself from about this much [Cone.Work].
	threadWork = 200_000
	// Within this factor of 1, the products that a projection forms neither overflow nor vanish.
	safeRange = 0x1p200
	// The context is consulted once in so many cones.
	contextEvery = 1024
)

// ErrNotFinite reports a NaN or an infinity, or a projection that overflows.
var ErrNotFinite = errors.New("the entries of a cone are not finite")

// Work estimates the cost of a projection, in nanoseconds on one core.
func (c Cone) Work() float64 {
	switch c.Kind {
	case SecondOrder, Rotated:
		return 20 + float64(c.Size)/2
	case Semidefinite:
		n := float64(c.Order())
		return n * n * (30 + n/20)
	}
	return 150
}

// Projector finds nearest points. Its zero value is ready, and it reuses its memory. It
// serves one call at a time, and must not be copied.
type Projector struct {
	// Threads is the maximum thread count of a call. Zero means GOMAXPROCS. It never changes the result.
	Threads int

	lanes []*lane
	team  kernel.Team
	job   func(worker, i int)
}

// lane is one thread's part of a call, and its memory.
type lane struct {
	ctx      context.Context
	cones    []Cone
	v        []float64
	err      error
	spectral spectral
}

// Project replaces each valid cone's entries of v, which do not overlap, with the nearest
// point in that cone, to within a few roundings of their norm. The error is the
// context's, or that of entries that are not finite.
func (p *Projector) Project(ctx context.Context, cones []Cone, v []float64) error {
	lanes := p.partitionCones(cones)
	for _, l := range lanes {
		l.ctx, l.v = ctx, v
	}
	if p.job == nil {
		p.job = func(_, i int) { p.lanes[i].err = p.lanes[i].run() }
	}
	p.team.Run(len(lanes), len(lanes), p.job)
	for _, l := range lanes {
		if l.err != nil {
			return l.err
		}
	}
	return nil
}

// partitionCones cuts the cones into stretches of about equal work. A cone goes to the same
// lane in every call, so only the first allocates. Threads left over work inside the cones.
func (p *Projector) partitionCones(cones []Cone) []*lane {
	threads, total := kernel.Threads(p.Threads), 0.0
	if threads > 1 {
		for _, c := range cones {
			total += c.Work()
		}
	}
	count, used, done := max(1, min(threads, int(total/threadWork))), 0, 0.0
	for k := 1; k <= count && len(cones) > 0; k++ {
		end := len(cones)
		if k < count {
			for end = 0; end < len(cones) && done+cones[end].Work()/2 < total*float64(k)/float64(count); end++ {
				done += cones[end].Work()
			}
		}
		if end == 0 {
			continue
		}
		if used == len(p.lanes) {
			p.lanes = append(p.lanes, &lane{})
		}
		p.lanes[used].cones, cones = cones[:end], cones[end:]
		used++
	}
	for _, l := range p.lanes[:used] {
		l.spectral.work.Threads = threads / used
	}
	return p.lanes[:used]
}

func (l *lane) run() error {
	for k, c := range l.cones {
		if k%contextEvery == 0 && l.ctx.Err() != nil {
			return l.ctx.Err()
		}
		s := c.Of(l.v)
		var err error
		switch largest := kernel.MaxAbs(s); {
		case largest > 1/safeRange && largest < safeRange || largest == 0:
			err = l.project(c, s)
		case largest <= math.MaxFloat64:
			unit := dense.Unit(largest)
			floats.Scale(1/unit, s)
			err = l.project(c, s)
			floats.Scale(unit, s)
			if math.IsInf(kernel.MaxAbs(s), 0) {
				err = errors.Join(err, ErrNotFinite)
			}
		default:
			err = ErrNotFinite
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// project takes entries whose largest is within the safe range.
func (l *lane) project(c Cone, s []float64) error {
	switch c.Kind {
	case SecondOrder:
		projectSecondOrder(s)
	case Rotated:
		projectRotated(s)
	case Exponential:
		s[0], s[1], s[2] = nearestExponential(s[0], s[1], s[2])
	case Power:
		s[0], s[1], s[2] = nearestPower(c.Alpha, s[0], s[1], s[2])
	case DualExponential: // by Moreau, the projection onto the dual is s + Π(−s)
		x, y, z := nearestExponential(-s[0], -s[1], -s[2])
		s[0], s[1], s[2] = s[0]+x, s[1]+y, s[2]+z
	case DualPower:
		x, y, z := nearestPower(c.Alpha, -s[0], -s[1], -s[2])
		s[0], s[1], s[2] = s[0]+x, s[1]+y, s[2]+z
	case Semidefinite:
		return l.spectral.project(l.ctx, c.Order(), s)
	}
	return nil
}
