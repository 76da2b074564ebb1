package qp

import "gonum.org/v1/gonum/mat"

// Infinity is the size from which a row or variable bound counts as absent, as in model files.
const Infinity = 1e20

// Model is the problem
//
//	minimize    ½xᵀPx + Qᵀx + Constant + ½yᵀCy + ½zᵀDz
//	subject to  RowLower ≤ Ax − Cy ≤ RowUpper,   Lower ≤ x − Dz ≤ Upper
//
// with C = diag(RowCompliance) and D = diag(BoundCompliance). A nil matrix or
// vector is zero, except that a nil row or variable bound is infinite.
type Model struct {
	Name string
	// Maximize asks for the largest ½xᵀPx + Qᵀx + Constant, less the soft terms.
	// The multipliers are those of minimizing its negative.
	Maximize bool

	// P is symmetric, with both triangles given, and positive semidefinite
	// (negative with Maximize). A *sparse.Matrix is the cheapest form.
	P        mat.Matrix
	Q        []float64
	Constant float64

	A                  mat.Matrix
	RowLower, RowUpper []float64
	Lower, Upper       []float64

	// A row or a bound with compliance c > 0 is soft: breaking it by v costs
	// v²/(2c), and its multiplier is v/c. Zero is hard.
	RowCompliance, BoundCompliance []float64

	// Cones make blocks of rows conic, in place of their bounds: Ax − RowLower lies in the
	// cone, and minus the multiplier in its dual. They are listed in the order of their
	// rows. On those rows an absent RowLower is zero, and there is no RowUpper or compliance.
	Cones []Cone

	// Variables and Rows are optional names, used in messages.
	Variables, Rows []string

	reformulation reformulation
}
