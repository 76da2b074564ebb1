package couple

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
)

const (
	// The feasibility check may take this many rounds more than the coupling has taken.
	extraFeasibilityRounds = 200
	// An infeasibility certificate's value yᵀ(Ax − c) must exceed this, in the fields' own scales. It is ten times
	// a model's tolerance.
	minCertificateValue = 1e-8
	// The certificate must also exclude feasible points within this multiple of the fields' scales.
	certificateRadius = 1e4
	// If the elastic problem converges with a gradient norm below this, its penalty is increased.
	minGradientNorm = 0.1
)

// feasibilityCheck tests whether the model files' constraints can all hold. It solves the elastic problem: the
// models without objectives, with quadratic penalty terms instead of the hard coupling constraints. The solution
// is the models' nearest points, and nonzero multipliers define a hyperplane that separates their feasible sets.
type feasibilityCheck struct {
	admm            *admmMethod
	tolerance       float64
	infeasibleNames []string
	// penaltyScale is the factor on the penalty terms that raises the multipliers above the models' solution
	// errors.
	penaltyScale float64
}

// findNearestPoints returns the names of the violated constraints if it finds an infeasibility certificate, and
// then stores the nearest points in the ports. It sets feasible if the constraints can all hold. The check may
// also be inconclusive.
func findNearestPoints(
	ctx context.Context, members []*participantState, constraints []*couplingConstraint, o Options, rounds int,
) (infeasibleNames []string, feasible bool, err error) {
	modelCopies, softConstraints := buildElasticProblem(members, constraints)
	if len(softConstraints) == 0 {
		return nil, true, nil
	}
	a := feasibilityCheck{tolerance: o.Tolerance, penaltyScale: 1}
	var driver iterate.Driver
	if a.admm, err = newADMMMethod(&driver, modelCopies, softConstraints, o, true); err != nil {
		return nil, false, err
	}
	for i := range a.admm.rho {
		a.admm.rho[i] = 1 / softConstraints[i].compliance[0]
	}
	driver.Begin(iterate.Limits{MaxIterations: extraFeasibilityRounds + rounds})
	status := iterate.SwitchMethod
	for status == iterate.SwitchMethod {
		floats.Scale(a.penaltyScale, a.admm.y)
		floats.Scale(1/a.penaltyScale, a.admm.compliance)
		a.admm.setPenalty()
		a.admm.computeState(a.admm.state)
		status, err = driver.Run(ctx, &a, a.admm.state, iterate.Scheme{
			Relaxation: relaxation,
			Memory:     andersonMemory(len(a.admm.state)),
		})
	}
	for _, modelCopy := range modelCopies {
		m := members[slices.IndexFunc(members, func(m *participantState) bool { return m.Name == modelCopy.Name })]
		if m.usage = modelCopy.usage; a.infeasibleNames != nil {
			m.last = modelCopy.last
			for _, p := range m.inputs {
				copy(p.value, modelCopy.last.Values[p.name])
			}
		}
	}
	return a.infeasibleNames, status == admm.Converged, err
}

// buildElasticProblem returns copies of the models, and soft copies of the hard constraints between them, whose
// compliance is the square of the fields' size. Participants that are not models are omitted.
func buildElasticProblem(
	members []*participantState, constraints []*couplingConstraint,
) (modelCopies []*participantState, softConstraints []*couplingConstraint) {
	portCopies, used := map[*port]*port{}, map[*port]bool{}
	for _, m := range members {
		modelCopy := &participantState{Member: m.Member, Description: m.Description, usage: m.usage}
		for _, p := range m.inputs {
			portCopies[p] = &port{participant: modelCopy, name: p.name, value: slices.Clone(p.value)}
		}
	}
	for _, t := range constraints {
		if soft := t.softenBetweenModels(); soft != nil {
			for k, term := range soft.terms {
				p := portCopies[term.port]
				if soft.terms[k].port = p; !used[p] {
					used[p], p.participant.inputs = true, append(p.participant.inputs, p)
					p.participant.outputs = p.participant.inputs
				}
				if !slices.Contains(modelCopies, p.participant) {
					modelCopies = append(modelCopies, p.participant)
				}
			}
			softConstraints = append(softConstraints, soft)
		}
	}
	return modelCopies, softConstraints
}

func (t *couplingConstraint) softenBetweenModels() *couplingConstraint {
	if len(t.offset) == 0 || slices.Max(t.compliance) > 0 {
		return nil
	}
	soft := &couplingConstraint{name: t.name}
	var models []*port
	for _, term := range t.terms {
		if term.port.participant.Model && !slices.Contains(models, term.port) {
			models = append(models, term.port)
		}
	}
	if !slices.ContainsFunc(t.terms, func(term term) bool { return !term.port.participant.Model }) {
		soft.terms, soft.offset = slices.Clone(t.terms), t.offset
	} else if t.named && len(models) > 1 {
		for row, other := range models[1:] {
			soft.terms = append(soft.terms, term{models[0], identity(1), 1, row}, term{other, identity(1), -1, row})
		}
		soft.offset = make([]float64, len(models)-1)
	} else {
		return nil
	}
	size := 1.0
	for _, p := range models {
		size = max(size, norm(p.value))
	}
	soft.compliance = slices.Repeat([]float64{size * size}, len(soft.offset))
	return soft
}

// Step implements [iterate.FixedPointMap].
func (a *feasibilityCheck) Step(ctx context.Context, move, state []float64) error {
	return a.admm.Step(ctx, move, state)
}

// CheckTermination implements [iterate.FixedPointMap]. A projection's subgradient n is a normal: nᵀu ≤ nᵀx for
// all the model's points u. If the normals are −Aᵀy + e, then feasible points u have
// yᵀ(Ax − c) ≤ eᵀ(x − u). So there are none within yᵀ(Ax − c)/‖e‖ of x.
func (a *feasibilityCheck) CheckTermination(context.Context, *iterate.Progress) admm.Status {
	s := a.admm
	var violatedNames []string
	var certificateValue, dualResidual, size, gradientNorm float64
	for i, c := range s.constraints {
		scale, gap, magnitude := 1/math.Sqrt(s.rho[i]), 0.0, 0.0
		for r := c.from; r < c.to; r++ {
			residual := s.f.ax[r] + s.g.ax[r] - s.offset[r]
			certificateValue = certificateValue + s.y[r]*residual
			gap = max(gap, math.Abs(residual))
			magnitude = max(magnitude, s.f.magnitude[r], s.g.magnitude[r])
		}
		if gap > a.tolerance*(1+magnitude) {
			violatedNames = append(violatedNames, c.name)
		}
		for _, e := range c.endpoints {
			e.updateResiduals(s.y)
			dualResidual = math.Hypot(dualResidual, e.residualNorm*scale)
			size = math.Hypot(size, e.size/scale)
			gradientNorm = math.Hypot(gradientNorm, e.gradientNorm*scale)
		}
	}
	switch {
	case violatedNames == nil:
		return admm.Converged
	case certificateValue <= 0:
	case certificateValue > minCertificateValue*(1+size*size+gradientNorm*gradientNorm) &&
		dualResidual*(1+size) < certificateValue/certificateRadius:
		a.infeasibleNames = violatedNames
		return admm.Infeasible
	case gradientNorm < minGradientNorm && dualResidual < minScaleRatio*gradientNorm:
		a.penaltyScale = 1 / max(gradientNorm, minCertificateValue)
		return iterate.SwitchMethod
	}
	return iterate.Running
}
