package cone

import (
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"
)

// A vector of sizes, one for each entry of a cone, defines an automorphism of that cone: a linear map of the
// cone onto itself that divides each entry by its size. Only the sizes of the principal entries are free.

// Principal yields the indices of the entries whose sizes are free.
func (c Cone) Principal() iter.Seq[int] {
	return func(yield func(int) bool) {
		count, step, growth := 2, 1, 0
		switch c.Kind {
		case SecondOrder:
			count = 1
		case DualExponential:
			step = 2
		case Semidefinite:
			count, step, growth = c.Order(), 2, 1
		}
		for index := 0; count > 0 && yield(index); count-- {
			index += step
			step += growth
		}
	}
}

// Dependency states that size[Entry] = size[First]^Weight · size[Second]^(1−Weight).
type Dependency struct {
	Entry, First, Second int
	Weight               float64
}

// Offset returns the rule with first added to each index.
func (d Dependency) Offset(first int) Dependency {
	return Dependency{first + d.Entry, first + d.First, first + d.Second, d.Weight}
}

// Dependencies yields the rule for each entry that is not principal.
func (c Cone) Dependencies() iter.Seq[Dependency] {
	return func(yield func(Dependency) bool) {
		switch c.Kind {
		case Semidefinite:
			for i := range c.Order() {
				diagonal := i * (i + 3) / 2
				for j := range i {
					if !yield(Dependency{diagonal - i + j, diagonal, j * (j + 3) / 2, 0.5}) {
						return
					}
				}
			}
		case Exponential, DualExponential:
			source, target := c.ShearEntries()
			yield(Dependency{target, source, source, 1})
		case Power, DualPower:
			yield(Dependency{2, 0, 1, c.Alpha})
		case Rotated:
			for entry := 2; entry < c.Size && yield(Dependency{entry, 0, 1, 0.5}); entry++ {
			}
		default:
			for entry := 1; entry < c.Size && yield(Dependency{entry, 0, 0, 1}); entry++ {
			}
		}
	}
}

// CompleteSizes overwrites the sizes that are not principal with those that the principal ones imply.
func (c Cone) CompleteSizes(size []float64) {
	if c.Kind == Semidefinite {
		completeMatrixSizes(c.Order(), size)
		return
	}
	for d := range c.Dependencies() {
		switch first, second := size[d.First], size[d.Second]; {
		case first == second:
			size[d.Entry] = first
		case d.Weight == 0.5:
			size[d.Entry] = math.Sqrt(first * second)
		default:
			size[d.Entry] = math.Pow(first, d.Weight) * math.Pow(second, 1-d.Weight)
		}
	}
}

// completeMatrixSizes gathers the diagonal's roots in the last row, so that each other row is a multiple of it.
func completeMatrixSizes(order int, size []float64) {
	last := size[len(size)-order:]
	for j := range order - 1 {
		last[j] = math.Sqrt(size[j*(j+3)/2])
	}
	for i := range order {
		row := size[i*(i+1)/2:][:i+1]
		floats.ScaleTo(row[:i], math.Sqrt(row[i]), last[:i])
	}
}

// IsExponential reports whether c is the exponential cone or its dual, whose automorphisms include a shear.
func (c Cone) IsExponential() bool { return c.Kind == Exponential || c.Kind == DualExponential }

// ShearEntries returns the indices of the denominator and of the numerator in an exponential cone's exponent.
func (c Cone) ShearEntries() (source, target int) {
	if c.Kind == DualExponential {
		return 2, 1
	}
	return 1, 2
}

// ComputeShear returns the multiple of s[source] that an exponential cone's automorphism adds to s[target],
// after the division by the sizes.
func (c Cone) ComputeShear(size []float64) float64 {
	source, _ := c.ShearEntries()
	return math.Log(size[source] / size[0])
}

// Normalize applies the automorphism of the complete, positive sizes to s.
func (c Cone) Normalize(s, size []float64) {
	for i, d := range size {
		s[i] /= d
	}
	if c.IsExponential() {
		source, target := c.ShearEntries()
		s[target] += c.ComputeShear(size) * s[source]
	}
}

// Denormalize is the inverse of [Cone.Normalize].
func (c Cone) Denormalize(s, size []float64) {
	if c.IsExponential() {
		source, target := c.ShearEntries()
		s[target] -= c.ComputeShear(size) * s[source]
	}
	for i, d := range size {
		s[i] *= d
	}
}
