package loss

// Ray is the derivative of a smoothed [Piecewise] loss along f + t·d. It is linear in t
// but for the rows that meet an end of their range. Its zero value is ready.
type Ray struct {
	constant, linear float64
	bending          []bend
}

// bend is a row whose part of the derivative is −weight·clip(start − rate·t, low, high).
type bend struct{ start, rate, weight, low, high float64 }

// ResetRay prepares r along f + t·d, for 0 ≤ t ≤ 1.
func (l *Piecewise) ResetRay(r *Ray, f, d []float64) {
	r.constant, r.linear, r.bending = 0, 0, r.bending[:0]
	curvature := l.Curvature()
	for i, y := range l.y {
		low, high := l.limits(i)
		r.add(&bend{l.unclipped(i, y-f[i], curvature), curvature * d[i], l.w[i] * d[i], low, high}, 0, 1)
	}
}

// Narrow restricts t to the interval [from, to], which makes [Ray.Slope] cheaper.
func (r *Ray) Narrow(from, to float64) {
	rows := r.bending
	r.bending = rows[:0]
	for k := range rows {
		r.add(&rows[k], from, to)
	}
}

func (r *Ray) add(b *bend, from, to float64) {
	first, last := b.start-b.rate*from, b.start-b.rate*to
	switch a := clip(first, b.low, b.high); {
	case a == clip(last, b.low, b.high):
		r.constant -= b.weight * a
	case a == first && last >= b.low && last <= b.high:
		r.constant, r.linear = r.constant-b.weight*b.start, r.linear+b.weight*b.rate
	default:
		r.bending = append(r.bending, *b)
	}
}

// Slope returns the derivative at t.
func (r *Ray) Slope(t float64) float64 {
	sum := r.constant + r.linear*t
	for _, b := range r.bending {
		sum -= b.weight * clip(b.start-b.rate*t, b.low, b.high)
	}
	return sum
}
