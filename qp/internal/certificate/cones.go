package certificate

import (
	"context"
	"math"
	"slices"

	"github.com/admm/admm/internal/cone"
)

// Entries lie in a cone if its projection changes none by more than this, after the automorphism.
const maxConeError = 4e-13

// projectOntoCones moves each cone's entries of u into the cone, under the automorphism of the principal
// entries' sizes, which it completes. Entries within the backward error of the cone stay as they are.
func (c *Checker) projectOntoCones(ctx context.Context) error {
	if len(c.cones) == 0 {
		return nil
	}
	c.projected = slices.Grow(c.projected[:0], len(c.u))[:len(c.u)]
	for _, k := range c.cones {
		u, size, projected := k.Of(c.u), k.Of(c.size), k.Of(c.projected)
		k.CompleteSizes(size)
		if isOnFlatFace(k, size) {
			moveOntoFlatFace(k, u, size)
			clear(projected)
			continue
		}
		for i, d := range size {
			if d == 0 { // a zero principal entry forces this one to zero
				u[i] = 0
			}
		}
		normalize(k, projected, u, size)
	}
	if err := c.Projector.Project(ctx, c.cones, c.projected); err != nil {
		return err
	}
	var normalized []float64
	for _, k := range c.cones {
		u, size, projected := k.Of(c.u), k.Of(c.size), k.Of(c.projected)
		if isOnFlatFace(k, size) {
			continue
		}
		normalized = slices.Grow(normalized[:0], k.Size)[:k.Size]
		normalize(k, normalized, u, size)
		if !isWithinBackwardError(normalized, projected) {
			storeCut(k, k.Of(c.cut), normalized, projected, size)
			copy(u, projected)
			k.Denormalize(u, size)
		}
	}
	return nil
}

// isOnFlatFace reports whether k is an exponential cone, or its dual, with a principal entry of size zero.
func isOnFlatFace(k cone.Cone, size []float64) bool {
	source, _ := k.ShearEntries()
	return k.IsExponential() && (size[0] == 0 || size[source] == 0)
}

// moveOntoFlatFace zeroes the exponent's denominator, and gives the other two entries the signs of that face.
func moveOntoFlatFace(k cone.Cone, u, size []float64) {
	source, target := k.ShearEntries()
	u[0], u[source] = max(u[0], 0), 0
	if (u[target] > 0) == (k.Kind == cone.Exponential) {
		u[target] = 0
	}
	size[source], size[target] = 0, math.Abs(u[target])
}

// normalize stores in dst the image of u under the automorphism, with zero where the size is.
func normalize(k cone.Cone, dst, u, size []float64) {
	copy(dst, u)
	k.Normalize(dst, size)
	for i, d := range size {
		if d == 0 {
			dst[i] = 0
		}
	}
}

func isWithinBackwardError(normalized, projected []float64) bool {
	for i, v := range normalized {
		if !(math.Abs(projected[i]-v) <= maxConeError*max(1, math.Abs(v))) {
			return false
		}
	}
	return true
}

// storeCut stores the cone's inward normal at the projection, as a linear function of u.
func storeCut(k cone.Cone, cut, normalized, projected, size []float64) {
	for i := range cut {
		cut[i] = projected[i] - normalized[i]
	}
	if k.IsExponential() {
		source, target := k.ShearEntries()
		cut[source] += k.ComputeShear(size) * cut[target]
	}
	for i, d := range size {
		if d == 0 {
			cut[i] = 0
		} else {
			cut[i] /= d
		}
	}
}
