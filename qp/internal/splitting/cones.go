package splitting

import (
	"context"

	"github.com/admm/admm/internal/cone"
)

// conic is what the cones add to a method.
type conic struct {
	cone.Projector
	inside []float64 // by constraint, the last step's w less the vertex
	// homogeneous is made on first use, by [Method.refineCertificate].
	homogeneous *Method
}

// startCones takes the conic rows' w from the start's activity.
func (m *Method) startCones() {
	if len(m.p.Cones) > 0 && m.cones.inside == nil {
		m.cones.inside = make([]float64, len(m.w))
	}
	m.cones.homogeneous = nil
	m.cones.Threads = m.verifier.Cones.Threads
	for _, c := range m.p.Cones {
		copy(c.Of(m.w), c.Of(m.residual.Activity))
	}
}

// projectCones splits the conic rows' state into w and y. Scaling by √ρ maps each
// cone onto itself, so the projection in ρ's norm is the plain one of the state.
func (m *Method) projectCones(ctx context.Context, state []float64) error {
	if len(m.p.Cones) == 0 {
		return nil
	}
	inside, vertex := m.cones.inside, m.p.Lower
	for _, c := range m.p.Cones {
		for i := c.First; i < c.First+c.Size; i++ {
			inside[i] = state[i] - m.root[i]*vertex[i]
			m.y[i] = inside[i]
		}
	}
	if err := m.cones.Project(ctx, m.p.Cones, inside); err != nil {
		return err
	}
	for _, c := range m.p.Cones {
		for i := c.First; i < c.First+c.Size; i++ {
			m.y[i] = m.root[i] * (m.y[i] - inside[i])
			inside[i] *= m.overRoot[i]
			m.w[i] = vertex[i] + inside[i]
		}
	}
	return nil
}
