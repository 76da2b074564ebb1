package couple

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/qp"
)

// Model is a QP or an LP as a minimizer. Each named variable is a field of size 1, and
// each step is a warm solve.
type Model struct {
	model   *qp.Model
	options qp.Options
	index   map[string]int

	shared                          []string // the fields of the last request
	withObjective, withoutObjective *qp.Block
}

// NewModel returns the participant for a model, which must not change while it is in
// use. The options apply to each step, as in [qp.NewBlock].
func NewModel(model *qp.Model, options qp.Options) (*Model, error) {
	if model == nil || len(model.Variables) == 0 {
		return nil, iterate.Invalid("a model takes part through the names of its variables, and this one has none")
	}
	m := &Model{model: model, options: options, index: make(map[string]int, len(model.Variables))}
	declared, _ := model.Declared() // auxiliary variables are the model's own, whatever their names
	for j, name := range model.Variables[:declared] {
		if _, seen := m.index[name]; seen {
			return nil, iterate.Invalid("the model has two variables named %q", name)
		}
		m.index[name] = j
	}
	return m, nil
}

// Call implements [Participant].
func (m *Model) Call(ctx context.Context, r Request) (Answer, error) {
	if r.Op == Prox {
		return m.prox(ctx, r)
	}
	shares := make(map[string]int, len(m.index))
	for name := range m.index {
		shares[name] = 1
	}
	return handleCommonOp(ctx, r.Op, Description{Shares: shares, Model: true, Maximize: m.model.Maximize}, nil)
}

func (m *Model) prox(ctx context.Context, r Request) (Answer, error) {
	block, err := m.block(ctx, r)
	if err != nil {
		return Answer{}, err
	}
	x, target, rho := make([]float64, len(m.shared)), make([]float64, len(m.shared)), make([]float64, len(m.shared))
	for k, name := range m.shared {
		if len(r.Target[name]) != 1 || len(r.Rho[name]) != 1 {
			return Answer{}, fmt.Errorf("the variable %q needs one target and one rho", name)
		}
		target[k], rho[k] = r.Target[name][0], r.Rho[name][0]
	}
	if err := block.ProxDiagonal(ctx, x, target, rho); err != nil {
		return Answer{}, err
	}
	all, objective := slices.Clone(block.Solution().X), block.Value(x)
	values := make(Fields, len(all))
	for name, j := range m.index {
		values[name] = all[j : j+1 : j+1]
	}
	return Answer{Values: values, Objective: &objective}, nil
}

// block returns the solver for a request, and sets it up if the request's fields are new.
func (m *Model) block(ctx context.Context, r Request) (_ *qp.Block, err error) {
	if names := slices.Sorted(maps.Keys(r.Target)); !slices.Equal(names, m.shared) {
		m.shared, m.withObjective, m.withoutObjective = names, nil, nil
	}
	block, model := &m.withObjective, *m.model
	if r.Project {
		block, model.P, model.Q = &m.withoutObjective, nil, make([]float64, len(model.Variables))
		model = withoutSoftLimits(model)
	}
	if *block == nil {
		columns := []int{}
		for _, name := range m.shared {
			j, ok := m.index[name]
			if !ok {
				return nil, fmt.Errorf("the model has no variable %q", name)
			}
			columns = append(columns, j)
		}
		*block, err = qp.NewBlock(ctx, &model, columns, m.options)
	}
	return *block, err
}

// withoutSoftLimits drops the rows and bounds that may be violated, which are part of the objective.
func withoutSoftLimits(m qp.Model) qp.Model {
	relaxBounds := func(bounds, compliance []float64, to float64) []float64 {
		bounds = slices.Clone(bounds)
		for i := range min(len(bounds), len(compliance)) {
			if compliance[i] > 0 {
				bounds[i] = to
			}
		}
		return bounds
	}
	m.RowLower = relaxBounds(m.RowLower, m.RowCompliance, -qp.Infinity)
	m.RowUpper = relaxBounds(m.RowUpper, m.RowCompliance, qp.Infinity)
	m.Lower = relaxBounds(m.Lower, m.BoundCompliance, -qp.Infinity)
	m.Upper = relaxBounds(m.Upper, m.BoundCompliance, qp.Infinity)
	return m
}
