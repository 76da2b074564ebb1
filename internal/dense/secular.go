package dense

import (
	"math"
	"slices"

	"github.com/admm/admm/internal/kernel"
)

const (
	// The secular function's rounding error, as a fraction of its terms' magnitudes.
	secularNoise = 2 * epsilon
	// Interpolation takes about four steps. After this many, bisection takes over, and always ends.
	maxInterpolations = 30
	// A step that leaves more than this fraction of f calls for the other model.
	slowProgress = 0.1
)

// secular finds the eigenvalues of D + zzᵀ, which are the roots of
//
//	f(λ) = 1 + Σzᵢ²/(dᵢ − λ)
//
// One lies above each dⱼ, and below the next.
type secular struct {
	d, z  []float64
	roots []kernel.Root
	// exact is the z for which the computed roots are exact. Eigenvectors (D − λI)⁻¹z
	// that are made from it are orthogonal however close the roots (Gu and Eisenstat).
	exact []float64
}

func (s *secular) reserve(n int) {
	s.d, s.z, s.exact, s.roots = grow(s.d, n), grow(s.z, n), grow(s.exact, n), slices.Grow(s.roots[:0], n)
}

// solve finds the roots and the exact z for the kept entries of d and z.
func (s *secular) solve(allD, allZ []float64, kept []int) {
	k := len(kept)
	d, z, exact := s.d[:k], s.z[:k], s.exact[:k]
	for i, j := range kept {
		d[i], z[i], exact[i] = allD[j], allZ[j], 1
	}
	s.roots = s.roots[:k]
	for j := range k {
		// Löwner's formula: zᵢ² = Πⱼ(λⱼ − dᵢ) / Πⱼ≠ᵢ(dⱼ − dᵢ).
		root, own := findRoot(d, z, j), exact[j]
		root.ScaleByGaps(exact, d, d[j])
		s.roots[j], exact[j] = root, -own*root.Gap(d[j])
	}
	for i, squared := range exact {
		exact[i] = math.Copysign(math.Sqrt(squared), z[i])
	}
}

// sample is f at one point, with the slopes of its terms before and from a split.
type sample struct {
	f, noise float64
	slopes   [2]float64
}

func sampleAt(root kernel.Root, d, z []float64, split int) sample {
	left, leftSlope := root.PoleSums(d[:split], z)
	right, rightSlope := root.PoleSums(d[split:], z[split:])
	return sample{1 + left + right, secularNoise * (1 + math.Abs(left) + math.Abs(right)), [2]float64{leftSlope, rightSlope}}
}

// findRoot returns the root above dⱼ. Each step solves a model of f that has only
// the two nearest poles, and f's value and slope. Either each pole takes the slope
// of its side, or the nearer keeps its true weight (Li's middle way and fixed weight).
func findRoot(d, z []float64, j int) kernel.Root {
	if len(d) == 1 {
		return kernel.Root{Origin: d[0], Offset: z[0] * z[0]}
	}
	outer, split := j == len(d)-1, min(j+1, len(d)-1)
	near, far, low, high := j, j+1, 0.0, d[split]-d[j]
	if outer {
		far, high = j-1, 2*kernel.Dot(z, z)
	}
	root := kernel.Root{Origin: d[j], Offset: high / 2}
	at := sampleAt(root, d, z, split)
	if !outer && at.f < 0 {
		near, far, low, high, root = far, near, -high, 0, kernel.Root{Origin: d[far], Offset: -high / 2}
	}
	side, gap, fixed := near-split+1, d[far]-d[near], true
	for step := 0; math.Abs(at.f) > at.noise; step++ {
		t := root.Offset
		if at.f < 0 {
			low = t
		} else {
			high = t
		}
		nearSlope := at.slopes[side]
		if fixed {
			nearSlope = min(nearSlope, z[near]*z[near]/(t*t))
		}
		farSlope := at.slopes[side] - nearSlope + at.slopes[1-side]
		next := modelRoot(at.f+t*nearSlope-(gap-t)*farSlope, t*t*nearSlope, (gap-t)*(gap-t)*farSlope, gap, outer)
		if math.Abs(next-t) <= epsilon*math.Abs(t) {
			break
		}
		if !(low < next && next < high) || step >= maxInterpolations {
			next = (low + high) / 2
			if !(low < next && next < high) {
				break
			}
		}
		before := at.f
		root.Offset = next
		at = sampleAt(root, d, z, split)
		if at.f/before > slowProgress {
			fixed = !fixed
		}
	}
	return root
}

// modelRoot solves c − near/t + far/(gap − t) = 0 between the poles, or beyond them if outer.
func modelRoot(c, near, far, gap float64, outer bool) float64 {
	b, difference := c*gap+near+far, c*gap-near+far
	root := math.Sqrt(difference*difference + 4*near*far)
	if outer {
		root = -root
	}
	if (b > 0) != outer {
		return 2 * near * gap / (b + root)
	}
	return (b - root) / (2 * c)
}
