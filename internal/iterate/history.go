package iterate

import "slices"

// History is all that the driver remembers between steps. It is plain data, so
// any encoder can store it.
type History struct {
	Iterations int // since Begin
	Steps      int // in this run
	// The step of the next penalty update, and the current update interval.
	// gob stores these fields by name, so they must not be renamed.
	NextReview, ReviewEvery int
	Anderson                Anderson
}

func (h *History) reset(n int, s Scheme) {
	h.Steps, h.NextReview, h.ReviewEvery = 0, max(s.Penalty.First, s.Penalty.UpdateInterval), s.Penalty.UpdateInterval
	h.Anderson.resize(n, s.Memory)
	h.Anderson.forget()
}

// Save returns a copy of the driver's history.
func (d *Driver) Save() History { return d.history.clone() }

// Restore brings back a saved history. With the state and the method's penalty
// of that moment, [Driver.Resume] then takes the same steps, to the bit.
func (d *Driver) Restore(h History) { d.history = h.clone() }

func (h History) clone() History {
	a := &h.Anderson
	for _, v := range []*[]float64{&a.Moves, &a.Images, &a.Gram, &a.Projection, &a.LastMove, &a.LastImage} {
		*v = slices.Clone(*v)
	}
	a.cholesky, a.weights = nil, nil
	return h
}
