package admm

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/internal/ldl"
	"github.com/admm/admm/internal/validate"
	"github.com/admm/admm/sparse"
)

// structure is what every [Form] comes to: Σfᵢ(xᵢ) + g(z) subject to Ax + Bz − offset = Cy.
type structure struct {
	f, g   []namedBlock // g has one block, or none
	a, b   *sparse.Matrix
	offset []float64
	c      *sparse.Matrix
}

// namedBlock is a block with its name, and the length of its variable.
type namedBlock struct {
	name  string
	block Block
	size  int
}

func (p Problem) structure() (*structure, error) {
	return assemble([]part{{"F", "A", p.F, p.A, +1}}, part{"G", "B", p.G, p.B, -1}, p.Offset, p.Compliance, p.Size)
}

func (p Sharing) structure() (*structure, error) {
	if p.A != nil && len(p.A) != len(p.Blocks) {
		return nil, iterate.Invalid("A has %d matrices for %d blocks", len(p.A), len(p.Blocks))
	}
	return assemble(listParts(p.Blocks, p.A), part{"G", "", p.G, nil, -1}, p.Offset, p.Compliance, p.Size)
}

func (p Consensus) structure() (*structure, error) {
	parts, g := listParts(p.Blocks, nil), part{"G", "", cmp.Or[Block](p.G, zero{}), nil, -1}
	n, err := countRows(append(parts, g), p.Size)
	if err != nil {
		return nil, err
	}
	if n > sparse.MaxSize/2/max(len(parts), 1) {
		return nil, iterate.Invalid("%d blocks of size %d are too many", len(parts), n)
	}
	s := &structure{a: stackIdentities(n*len(parts), 1, +1), b: stackIdentities(n, len(parts), -1)}
	return s, s.complete(parts, g, slices.Repeat([]int{n}, len(parts)), nil, p.Compliance)
}

// zero is the function 0.
type zero struct{}

func (zero) Value([]float64) float64 { return 0 }

func (zero) Prox(_ context.Context, x, v []float64, _ float64) error {
	copy(x, v)
	return nil
}

func (z zero) ProxDiagonal(ctx context.Context, x, v, _ []float64) error { return z.Prox(ctx, x, v, 1) }

// part is a block as the user gave it. Without a matrix it has sign·I.
type part struct {
	name, matrixName string
	block            Block
	matrix           mat.Matrix
	sign             float64
}

func listParts(blocks []Block, matrices []mat.Matrix) []part {
	parts := make([]part, len(blocks))
	for i, block := range blocks {
		parts[i] = part{fmt.Sprintf("Blocks[%d]", i), fmt.Sprintf("A[%d]", i), block, nil, +1}
		if matrices != nil {
			parts[i].matrix = matrices[i]
		}
	}
	return parts
}

// isNil reports whether v is nil, or holds a nil pointer or function.
func isNil(v any) bool {
	held := reflect.ValueOf(v)
	return v == nil || (held.Kind() == reflect.Pointer || held.Kind() == reflect.Func) && held.IsNil()
}

// isEmpty reports whether b is a quadratic term without variables, such as a zero value.
func isEmpty(b Block) bool {
	switch b.(type) {
	case *Quadratic, *LeastSquares:
		return ownSize(b) == 0
	}
	return false
}

func ownSize(b Block) int {
	if sizer, ok := b.(Sizer); ok && !isNil(b) {
		return sizer.Size()
	}
	return 0
}

// countRows returns size, or without it, the number of constraints that the first part to know gives.
func countRows(parts []part, size int) (int, error) {
	for _, p := range parts {
		if sparse.IsNil(p.matrix) {
			size = cmp.Or(size, ownSize(p.block))
		} else if rows, _ := p.matrix.Dims(); size == 0 {
			size = rows
		}
	}
	if i := slices.IndexFunc(parts, func(p part) bool { return p.block != nil && isNil(p.block) }); i >= 0 {
		return 0, iterate.Invalid("%s is a nil %T", parts[i].name, parts[i].block)
	}
	if size <= 0 || size > sparse.MaxSize/2 {
		return 0, iterate.Invalid("the problem's size is %d: set Size, between 1 and %d", size, sparse.MaxSize/2)
	}
	return size, nil
}

func (p part) sparseMatrix(rows int) (*sparse.Matrix, error) {
	if sparse.IsNil(p.matrix) {
		return stackIdentities(rows, 1, p.sign), nil
	}
	a, err := sparse.From(p.matrix)
	switch {
	case err != nil:
		return nil, iterate.Invalid("%s: %w", p.matrixName, err)
	case p.block == nil:
		return nil, iterate.Invalid("%s is set, but %s is nil", p.matrixName, p.name)
	case a.Rows != rows:
		return nil, iterate.Invalid("%s has %d rows, but there are %d constraints", p.matrixName, a.Rows, rows)
	}
	return a, nil
}

func assemble(parts []part, g part, offset []float64, c Compliance, size int) (*structure, error) {
	rows, err := countRows(append(parts, g), cmp.Or(size, len(offset), len(c.Diagonal)))
	if err != nil {
		return nil, err
	}
	matrices, sizes := make([]*sparse.Matrix, len(parts)), make([]int, len(parts))
	for i, p := range parts {
		matrices[i], err = p.sparseMatrix(rows)
		if err != nil {
			return nil, err
		}
		sizes[i] = matrices[i].Cols
	}
	b, err := g.sparseMatrix(rows)
	if err != nil {
		return nil, err
	}
	s := &structure{a: concatColumns(rows, matrices...), b: b.Clone()}
	if g.block == nil {
		s.b = sparse.Zero(rows, 0)
	}
	return s, s.complete(parts, g, sizes, offset, c)
}

// complete adds the blocks and the vectors to a structure that has its matrices.
func (s *structure) complete(parts []part, g part, sizes []int, offset []float64, c Compliance) (err error) {
	if len(parts) == 0 {
		return iterate.Invalid("Blocks is empty")
	}
	count := len(parts)
	if g.block != nil {
		parts, sizes = append(parts, g), append(sizes, s.b.Cols)
	}
	blocks := make([]namedBlock, len(parts))
	for i, p := range parts {
		if p.block == nil {
			return iterate.Invalid("%s is nil", p.name)
		}
		if isEmpty(p.block) && sizes[i] > 0 {
			return iterate.Invalid("%s has no variables; "+
				"NewQuadratic and NewLeastSquares take their number from the data", p.name)
		}
		if named, ok := p.block.(fmt.Stringer); ok {
			p.name += " (" + named.String() + ")"
		}
		if own := ownSize(p.block); own != 0 && own != sizes[i] {
			return iterate.Invalid("%s has size %d, but the constraint requires size %d", p.name, own, sizes[i])
		}
		blocks[i] = namedBlock{p.name, p.block, sizes[i]}
	}
	s.f, s.g, s.offset = blocks[:count], blocks[count:], make([]float64, s.a.Rows)
	if err := copyValidated("Offset", s.offset, offset); err != nil {
		return err
	}
	s.c, err = c.matrix(s.a.Rows)
	return err
}

// copyValidated validates v and copies it to dst. A nil v is zero. After an error dst is unchanged.
func copyValidated(name string, dst, v []float64) error {
	err := validate.Vector(name, v, len(dst))
	if err == nil {
		clear(dst[copy(dst, v):])
	}
	return err
}

// matrix validates the compliance of n constraints, and returns it with both triangles.
func (c Compliance) matrix(n int) (*sparse.Matrix, error) {
	if err := validate.Vector("Compliance.Diagonal", c.Diagonal, n); err != nil {
		return nil, err
	}
	var sum sparse.Builder
	for i := range n {
		entry := c.Scalar
		if c.Diagonal != nil {
			entry += c.Diagonal[i]
		}
		if !(entry >= 0 && kernel.IsFinite(entry)) {
			return nil, iterate.Invalid("the compliance of constraint %d is %g; it must be finite and not negative",
				i, entry)
		}
		if entry > 0 {
			sum.Add(i, i, entry)
		}
	}
	if !sparse.IsNil(c.Matrix) {
		full, err := validatePSD("Compliance.Matrix", c.Matrix, n)
		if err != nil {
			return nil, err
		}
		full.DoNonZero(sum.Add)
	}
	return sum.Matrix(n, n)
}

// validatePSD returns a copy of a, or an error unless a is n × n, symmetric and positive semidefinite.
// Where rounding has left a asymmetric or indefinite, the copy is repaired.
func validatePSD(name string, a mat.Matrix, n int) (*sparse.Matrix, error) {
	m, err := sparse.From(a)
	if err == nil {
		m, err = m.Symmetric()
	}
	if err != nil {
		return nil, iterate.Invalid("%s: %w", name, err)
	}
	if m.Cols != n {
		return nil, iterate.Invalid("%s is %d × %[2]d, but needs to be %d × %[3]d", name, m.Cols, n)
	}
	ldl.ZeroRoundoffColumns(m)
	if j := ldl.FindInvalidDiagonal(m); j >= 0 {
		return nil, iterate.Invalid("%s is not positive semidefinite, so the problem is not convex: "+
			"entry (%d, %[2]d) is %g", name, j, m.At(j, j))
	}
	curvature, err := ldl.Classify(context.Background(), m, 0)
	if curvature == ldl.NearlyConvex || curvature == ldl.CoarselyRounded {
		err = ldl.Convexify(context.Background(), m, 0)
	}
	if err != nil {
		return nil, iterate.Invalid("%s: %w", name, err)
	}
	if curvature == ldl.NotConvex {
		return nil, iterate.Invalid("%s is not positive semidefinite, so the problem is not convex", name)
	}
	return m, nil
}
