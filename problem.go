package admm

import "gonum.org/v1/gonum/mat"

// Form is a [Problem], a [Consensus] or a [Sharing].
type Form interface {
	structure() (*structure, error)
}

// Problem is
//
//	minimize f(x) + g(z) + ½yᵀCy   subject to   Ax + Bz − Offset = Cy
//
// With only F and G set, the constraint is x = z. Without G there is no z.
type Problem struct {
	F, G Block
	// A nil A is the identity, and a nil B is minus the identity.
	A, B mat.Matrix
	// Offset is nil for zero.
	Offset     []float64
	Compliance Compliance
	// Size is the number of constraints. It is needed only where no matrix, vector or [Sizer] gives it.
	Size int
}

// Consensus is
//
//	minimize Σfᵢ(xᵢ) + g(z) + ½yᵀCy   subject to   xᵢ − z = (Cy)ᵢ
//
// The blocks are solved in parallel, and the result's Z is their common value.
type Consensus struct {
	Blocks []Block
	// G is nil for zero.
	G Block
	// Compliance is for all the constraints, block after block.
	Compliance Compliance
	// Size is the length of z. It is needed only where no block is a [Sizer].
	Size int
}

// Sharing is
//
//	minimize Σfᵢ(xᵢ) + g(z) + ½yᵀCy   subject to   ΣAᵢxᵢ − z − Offset = Cy
//
// The blocks are solved in parallel. z is their total usage, and y its multiplier.
type Sharing struct {
	Blocks []Block
	// A has a matrix for each block. A nil slice or entry is the identity.
	A []mat.Matrix
	// Without G there is no z, so the blocks must use exactly Offset.
	G          Block
	Offset     []float64
	Compliance Compliance
	// Size is the number of constraints. It is needed only where no matrix, vector or [Sizer] gives it.
	Size int
}

// Compliance is the inverse stiffness C of the constraints: the sum of its
// fields, which must be symmetric and positive semidefinite. It may be singular.
// The zero value is a hard constraint.
type Compliance struct {
	Scalar   float64
	Diagonal []float64
	Matrix   mat.Matrix
}
