package ldl

// The cost model, in nanoseconds of a core with AVX-512. It does not depend on the
// processor at hand, and neither do the choices that it makes.
const (
	// Solves for each factorization, as in an interior point step with refinement.
	solvesPerFactor = 6

	simplicialColumnCost = 4.0  // to check and invert a pivot
	simplicialEntryCost  = 0.6  // to copy and scale an entry
	scatterCost          = 0.3  // for one multiplication into a scattered position
	listedCost           = 0.25 // more, if that position has to be found and listed

	frontCost       = 100.0 // to set a front up
	frontColumnCost = 20.0  // for a column's part in the diagonal blocks
	frontEntryCost  = 0.5   // to assemble, scale and store an entry of L
	extendCost      = 0.2   // to clear an entry of a remainder and pass it on
	productCost     = 0.022 // for one multiplication in a block product

	simplicialColumnSolve = 1.5
	simplicialEntrySolve  = 0.6
	frontSolve            = 25.0
	frontColumnSolve      = 5.0
	frontRowSolve         = 0.8 // to gather and scatter a row
	frontEntrySolve       = 0.2

	// A job shorter than this does not pay for a fork.
	forkWork = 200e3
	// A solve forks twice, and only part of it is shared.
	splitSolveWork = 4 * forkWork
	// A factorization shorter than this never looks at its context.
	pollWork = 1e6
)

// triangle returns the number of entries in a triangle of order n.
func triangle(n float64) float64 { return n * (n + 1) / 2 }

// The next four give the cost of a factorization and its solves.

// estimateSimplicialCost returns the cost of a simplicial column with count entries.
func estimateSimplicialCost(count float64) float64 {
	return simplicialColumnCost + solvesPerFactor*simplicialColumnSolve +
		(simplicialEntryCost+solvesPerFactor*simplicialEntrySolve)*count + scatterCost*triangle(count)
}

// estimateDenseCost returns the cost of a column with count entries in a front that exists anyway.
func estimateDenseCost(count float64) float64 {
	return frontColumnCost + solvesPerFactor*frontColumnSolve + estimateEntryCost(count/2)*count
}

// estimateEntryCost returns the cost of one more entry in a column of a front that has count entries.
func estimateEntryCost(count float64) float64 {
	return frontEntryCost + solvesPerFactor*frontEntrySolve + productCost*count
}

// estimateFrontCost returns the fixed cost of a front whose Schur complement has order rows.
func estimateFrontCost(rows float64) float64 {
	return frontCost + solvesPerFactor*(frontSolve+frontRowSolve*rows) + extendCost*triangle(rows)
}

// outerCost is the cost of an outer product that is batched for a front of order n.
func outerCost(n float64) float64 {
	const setUp, perRow = 8, 0.6
	return setUp + perRow*n + productCost*triangle(n)
}

// work estimates the front's elimination and its part in a solve.
func (s *front) work() (factor, solve float64) {
	m, k := float64(s.order), float64(s.columns)
	r := m - k
	entries, products := triangle(m)-triangle(r), (m*m*m-r*r*r)/6
	factor = frontCost + frontColumnCost*k + frontEntryCost*entries + extendCost*triangle(r) + productCost*products
	return factor, frontSolve + frontColumnSolve*k + frontRowSolve*m + frontEntrySolve*entries
}
