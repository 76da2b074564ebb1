package mesh

const (
	// A smaller distance, in units of the largest coordinate, is rounding.
	roundingTolerance = 1e-14
	// A corner whose edge has a smaller sine to the others lies in their span.
	minSine = 1e-5
	// Weights may magnify errors by this much. On a line, that extrapolates for three spacings.
	maxGain = 7
	// The walk toward an enclosing simplex ends after this many steps.
	maxWalkSteps = 12
	// A simplex that does not enclose its target is completed from this many nearest sites.
	neighborCount = 20
)

// linear interpolates on a simplex of sites. It needs no connectivity, and no knowledge
// of whether the sites fill a line, a surface or a volume.
type linear struct {
	*tree
	simplex
}

// simplex has the barycentric weights of the point in its span that is nearest to the target.
type simplex struct {
	corners          [dimensions + 1]weight
	count            int
	target, residual point // residual is the target minus that point
}

func (s *simplex) weights() []weight { return s.corners[:s.count] }
func (s *simplex) exact() bool {
	return s.residual.dot(s.residual) <= roundingTolerance*roundingTolerance
}

func (l *linear) computeWeights(target point) []weight {
	l.simplex = simplex{target: target}
	l.add(l.closest(target)[0])
	l.enclose()
	if !l.exact() {
		l.complete()
	}
	return l.weights()
}

// enclose adds the nearest site in the direction of the residual, and drops corners with
// negative weights, as in Wolfe's method for the nearest point of a hull.
func (l *linear) enclose() {
	for steps := 0; steps < maxWalkSteps && !l.exact(); steps++ {
		ahead := l.search(l.target, l.residual, 1)
		if len(ahead) == 0 || !l.add(ahead[0]) {
			return
		}
		for l.dropNegative() {
		}
	}
}

// complete adds the corners that keep the gain within maxGain, and first those that need no extrapolation.
func (l *linear) complete() {
	near := l.search(l.target, point{}, neighborCount)
	for _, limit := range [...]float64{1 + minSine, maxGain} {
		for _, corner := range near {
			l.try(corner, limit)
		}
	}
	// Where cells are long and thin, the nearest sites all lie in one row.
	for tries, sign := 0, 1.0; tries < 2*dimensions && !l.exact(); tries, sign = tries+1, -sign {
		for _, corner := range l.search(l.target.plus(-1, l.residual), l.residual.times(sign), 1) {
			l.try(corner, maxGain)
		}
	}
}

func (s *simplex) try(corner weight, limit float64) {
	if s.exact() {
		return
	}
	if trial := *s; trial.add(corner) && gain(trial.weights()) <= limit {
		*s = trial
	}
}

// add takes in a corner, unless it lies in the others' span.
func (s *simplex) add(corner weight) bool {
	if s.count == len(s.corners) {
		return false
	}
	s.corners[s.count] = corner
	s.count++
	if s.solve() {
		return true
	}
	s.count--
	return false
}

func (s *simplex) dropNegative() bool {
	minIndex, trial := 0, *s
	for i, corner := range s.weights() {
		if corner.coefficient < s.corners[minIndex].coefficient {
			minIndex = i
		}
	}
	if s.corners[minIndex].coefficient >= 0 {
		return false
	}
	copy(trial.corners[minIndex:], s.corners[minIndex+1:])
	trial.count--
	if !trial.solve() {
		return false
	}
	*s = trial
	return true
}

// solve finds the weights by a QR factorization of the edges. It changes nothing if the simplex is flat.
func (s *simplex) solve() bool {
	var q [dimensions]point
	var r [dimensions][dimensions]float64
	var along [dimensions]float64
	origin, edges := s.corners[0].point, s.count-1
	residual := s.target.plus(-1, origin)
	for j := range edges {
		edge := s.corners[j+1].plus(-1, origin)
		edgeLength := edge.length()
		for i := range j {
			r[i][j] = q[i].dot(edge)
			edge = edge.plus(-r[i][j], q[i])
		}
		r[j][j] = edge.length()
		if r[j][j] <= max(minSine*edgeLength, roundingTolerance) {
			return false
		}
		q[j] = edge.times(1 / r[j][j])
		along[j] = q[j].dot(residual)
		residual = residual.plus(-along[j], q[j])
	}
	s.residual, s.corners[0].coefficient = residual, 1
	for j := edges - 1; j >= 0; j-- {
		coefficient := along[j] / r[j][j]
		for i := range j {
			along[i] -= r[i][j] * coefficient
		}
		s.corners[j+1].coefficient = coefficient
		s.corners[0].coefficient -= coefficient
	}
	return true
}
