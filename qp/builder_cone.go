package qp

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm/internal/cone"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// Conic is a conic constraint of a [Builder]. Its entries are rows, each an affine expression:
//
//	c := b.Cone("ball", qp.SecondOrder, 3) // ‖(x − 1, y)‖ ≤ t
//	c.Entry(0).Add(1, t)
//	c.Entry(1).Add(1, x).Plus(-1)
//	c.Entry(2).Add(1, y)
//
// An entry takes no bounds, compliance, penalty or quadratic terms. The zero Conic belongs
// to no builder, and its methods must not be called.
type Conic struct {
	builder *Builder
	index   int
}

// A namedCone is a cone with its name in messages.
type namedCone struct {
	Cone
	name string
}

// Cone declares the rows name[0], name[1], ..., and asks that they lie in a cone. A power
// cone needs [Conic.Alpha] too. For a matrix, use [Builder.Semidefinite].
func (b *Builder) Cone(name string, kind ConeKind, size int) Conic {
	first := len(b.rows.names)
	if size > sparse.MaxSize-first {
		b.fail("cone %q has %d entries; a model's limit is %d rows", name, size, sparse.MaxSize)
		size = 0
	}
	for k := range size {
		b.Row(fmt.Sprintf("%s[%d]", name, k))
	}
	return b.addCone(name, Cone{Kind: kind, First: first, Size: size})
}

// ConeOf asks that rows lie in a cone. They must have been declared one after the other.
func (b *Builder) ConeOf(kind ConeKind, rows ...Row) Conic {
	for k, r := range rows {
		if r.builder != b || r.index != rows[0].index+k {
			b.fail("a %s cone's rows must be this builder's, declared one after the other; entry %d is not", kind, k)
			return b.addCone("", Cone{Kind: kind})
		}
	}
	if len(rows) == 0 {
		return b.addCone("", Cone{Kind: kind})
	}
	return b.addCone(rows[0].Name(), Cone{Kind: kind, First: rows[0].index, Size: len(rows)})
}

// Semidefinite declares a symmetric matrix of rows name[i,j], and asks that it be positive
// semidefinite. Give [Conic.At] the plain entries: the builder applies the √2.
func (b *Builder) Semidefinite(name string, order int) Conic {
	first := len(b.rows.names)
	if order > cone.MaxOrder {
		b.fail("cone %q has the order %d; the limit is %d", name, order, cone.MaxOrder)
		order = 0
	}
	for i := range order {
		for j := range i + 1 {
			b.Row(fmt.Sprintf("%s[%d,%d]", name, i, j))
		}
	}
	return b.addCone(name, Cone{Kind: Semidefinite, First: first, Size: len(b.rows.names) - first})
}

func (b *Builder) addCone(name string, c Cone) Conic {
	b.cones = append(b.cones, namedCone{c, name})
	return Conic{b, len(b.cones) - 1}
}

// Alpha sets a power cone's α.
func (c Conic) Alpha(alpha float64) Conic {
	c.builder.cones[c.index].Alpha = alpha
	return c
}

// Entry returns entry k, from 0.
func (c Conic) Entry(k int) Row {
	own := c.builder.cones[c.index]
	if k < 0 || k >= own.Size {
		return c.builder.strayRow("cone %q has no entry %d", own.name, k)
	}
	return Row{c.builder, own.First + k}
}

// At returns an entry of a semidefinite cone's matrix. (i, j) and (j, i) are the same row,
// so give its terms once.
func (c Conic) At(i, j int) Row {
	own := c.builder.cones[c.index]
	if own.Kind != Semidefinite || min(i, j) < 0 || max(i, j) >= own.Order() {
		return c.builder.strayRow("cone %q has no entry (%d, %d)", own.name, i, j)
	}
	i, j = max(i, j), min(i, j)
	return c.Entry(i*(i+1)/2 + j)
}

// strayRow records an error, and returns a row on which a chain of calls can go on.
func (b *Builder) strayRow(format string, args ...any) Row {
	b.fail(format, args...)
	return b.Row(AuxiliaryName("", len(b.rows.names)))
}

// placeCones gives the model its cones, and their rows their constants and their √2.
func (b *Builder) placeCones(m *Model, a *sparse.Matrix) error {
	if len(b.cones) == 0 {
		return nil
	}
	factor := make([]float64, a.Rows) // zero outside the cones
	for _, c := range slices.SortedStableFunc(slices.Values(b.cones),
		func(c, d namedCone) int { return cmp.Compare(c.First, d.First) }) {
		if err := c.Validate(); err != nil {
			return fmt.Errorf("cone %q: %w", c.name, err)
		}
		for i, k, diagonal := c.First, 0, 0; i < c.First+c.Size; i++ {
			if factor[i] != 0 {
				return fmt.Errorf("row %q lies in two cones", m.Rows[i])
			}
			if kernel.IsFinite(m.RowLower[i]) || kernel.IsFinite(m.RowUpper[i]) ||
				m.RowCompliance != nil && m.RowCompliance[i] > 0 || b.penalties[i] > 0 {
				return fmt.Errorf("row %q lies in a cone, so it can have no bounds, compliance or penalty; Plus adds a constant", m.Rows[i])
			}
			factor[i] = 1
			if i-c.First == diagonal {
				k, diagonal = k+1, diagonal+k+2
			} else if c.Kind == Semidefinite {
				factor[i] = math.Sqrt2
			}
			m.RowLower[i] = 0 - factor[i]*b.offset(i)
		}
		m.Cones = append(m.Cones, c.Cone)
	}
	for _, p := range b.products {
		if factor[p.row] != 0 {
			return fmt.Errorf("row %q lies in a cone, so it can have no quadratic terms", m.Rows[p.row])
		}
	}
	for k, i := range a.Index {
		a.Value[k] *= max(factor[i], 1)
	}
	return nil
}
