package kkt

import (
	"context"
	"math"

	"github.com/admm/admm/qp/internal/extended"
)

const (
	// The proximal weight of every node, absolute and relative to its diagonal entry.
	extendedShift, extendedRelativeShift = 1e-20, 1e-30
	// ExtendedOperationWork is about the nanoseconds of one product and sum in extended precision.
	ExtendedOperationWork = 2
)

// Extended is a [System] that factors the K of a [Blocked] as a dense matrix in extended precision. It is for
// small problems whose K is too ill-conditioned for float64.
type Extended struct {
	blocked *Blocked
	// Lower triangles by rows: the entries that [Extended.Add] has given, and L with D on its diagonal.
	added, factor []extended.Float
	vector        []extended.Float
	first         []int // the first nonzero column of each row
}

// NewExtended returns the system for the entries that blocked has at each factorization.
func NewExtended(blocked *Blocked) *Extended {
	size := len(blocked.exact)
	return &Extended{
		blocked: blocked, first: make([]int, size), vector: make([]extended.Float, size),
		added: make([]extended.Float, size*(size+1)/2), factor: make([]extended.Float, size*(size+1)/2),
	}
}

// EstimateExtendedWork returns about the nanoseconds that an [Extended] of s takes to factor.
func (s *Blocked) EstimateExtendedWork() float64 {
	return ExtendedOperationWork * math.Pow(float64(len(s.exact)), 3) / 6
}

func getRow(triangle []extended.Float, i int) []extended.Float { return triangle[i*(i+1)/2:][:i+1] }

// Clear drops the entries that [Extended.Add] has given.
func (s *Extended) Clear() { clear(s.added) }

// Add adds value to entry (i, j) of K, and to its mirror image.
func (s *Extended) Add(i, j int, value extended.Float) {
	entry := &getRow(s.added, max(i, j))[min(i, j)]
	*entry = entry.Add(value)
}

// Factor implements [System]. It computes L row by row.
func (s *Extended) Factor(ctx context.Context, d []float64) error {
	b := s.blocked
	b.setDiagonal(d)
	b.factory.FactorizationCount++
	copy(s.factor, s.added)
	for i := range d {
		if err := ctx.Err(); err != nil {
			return err
		}
		row := getRow(s.factor, i)
		index, value := b.upper.Column(i)
		for k, j := range index {
			row[j] = row[j].AddProduct(1, value[k])
		}
		first := 0
		for first < i && row[first] == (extended.Float{}) {
			first++
		}
		s.first[i] = first
		scaled := s.vector[:i] // row i of LD
		for j := first; j < i; j++ {
			earlier, from := getRow(s.factor, j), max(first, s.first[j])
			scaled[j] = row[j].Subtract(extended.Dot(scaled[from:j], earlier[from:])).Normalize()
			row[j] = scaled[j].Divide(earlier[j])
		}
		diagonal := row[i].AddProduct(1, b.exact[i])
		sign := math.Copysign(1, b.diagonal[i])
		shift := extendedShift + extendedRelativeShift*math.Abs(diagonal.High)
		row[i] = diagonal.AddProduct(sign, shift).Subtract(extended.Dot(scaled[first:], row[first:])).Normalize()
		if !(sign*row[i].High > 0) { // the blocks of the cones are rounded to float64
			row[i] = extended.Float{High: sign * max(shift, math.Abs(row[i].High))}
		}
	}
	return nil
}

// Solve implements [System].
func (s *Extended) Solve(x, b []float64) {
	v := s.vector
	for i := range v {
		v[i] = extended.Float{High: b[i]}.Subtract(extended.Dot(v[:i], getRow(s.factor, i))).Normalize()
	}
	for i := range v {
		v[i] = v[i].Divide(getRow(s.factor, i)[i])
	}
	for i := len(v) - 1; i >= 0; i-- {
		solved := v[i].Normalize()
		v[i], x[i] = solved, solved.High
		for j, l := range getRow(s.factor, i)[:i] {
			v[j] = v[j].AddScaled(-solved.High, l)
			v[j].Low -= solved.Low * l.High
		}
	}
}

// GetSolution returns the last solution of [Extended.Solve], unrounded.
func (s *Extended) GetSolution() []extended.Float { return s.vector }

// Refine implements [System]. A solution needs none.
func (s *Extended) Refine(_, _, _ []float64, _ int) (worst float64, steps int) { return 0, 0 }

// Work implements [System].
func (s *Extended) Work() (factor, solve float64) {
	return s.blocked.EstimateExtendedWork(), 2 * ExtendedOperationWork * float64(len(s.factor))
}
