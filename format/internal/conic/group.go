package conic

import (
	"math"
	"strconv"
	"strings"

	"github.com/admm/admm/qp"
)

// The linear cones, which become bounds and ordinary rows.
const (
	Free        qp.ConeKind = "free"
	Zero        qp.ConeKind = "zero"
	Nonnegative qp.ConeKind = "nonnegative"
	Nonpositive qp.ConeKind = "nonpositive"
)

// A Group is a run of variables or of rows that lie in one cone.
type Group struct {
	Kind qp.ConeKind
	// Size counts the entries, or is the order of a semidefinite matrix.
	Size int
	// Weights are those of a power cone, in any scale.
	Weights []float64
	// The entries are named Prefix and a number, or Prefix[i,j] for a matrix. The numbers
	// start at Base.
	Prefix string
	Base   int
	// Line is where the file declares the group.
	Line int

	first int
}

func (g *Group) isMatrix() bool { return g.Kind == qp.Semidefinite }

func (g *Group) entries() int {
	if g.isMatrix() {
		return g.Size * (g.Size + 1) / 2
	}
	return g.Size
}

// At returns the index of a matrix's entry among the program's variables or rows.
func (g *Group) At(i, j int) int {
	i, j = max(i, j), min(i, j)
	return g.first + i*(i+1)/2 + j
}

// Entry returns the index of a vector's entry among the program's variables or rows.
func (g *Group) Entry(i int) int { return g.first + i }

// Packing returns the factor that a matrix's entry has in a semidefinite cone.
func Packing(i, j int) float64 {
	if i == j {
		return 1
	}
	return math.Sqrt2
}

// getBounds returns the interval of a linear cone, or the bounds of a conic row with no constant.
func (g *Group) getBounds() (lower, upper float64, linear bool) {
	switch inf := math.Inf(1); g.Kind {
	case Free:
		return -inf, inf, true
	case Zero:
		return 0, 0, true
	case Nonpositive:
		return -inf, 0, true
	default:
		return 0, inf, g.Kind == Nonnegative
	}
}

// appendNames appends the entries' names, which share their storage.
func (g *Group) appendNames(names []string) []string {
	if !g.isMatrix() {
		for i := range g.Size {
			names = append(names, g.Prefix+strconv.Itoa(g.Base+i))
		}
		return names
	}
	numbers := make([]string, g.Size)
	for i := range numbers {
		numbers[i] = strconv.Itoa(g.Base + i)
	}
	var text strings.Builder
	text.Grow(g.entries() * (len(g.Prefix) + len("[,]") + 2*len(numbers[g.Size-1])))
	for i, row := range numbers {
		head := g.Prefix + "[" + row + ","
		for _, column := range numbers[:i+1] {
			start := text.Len()
			text.WriteString(head)
			text.WriteString(column)
			text.WriteByte(']')
			names = append(names, text.String()[start:])
		}
	}
	return names
}
