package qp

import (
	"slices"

	"github.com/admm/admm/internal/kernel"
)

// Variable is a variable of a [Builder]. Its setters return it, so that they chain:
//
//	x := b.Variable("x").Between(0, 10).Cost(-3)
//
// The zero Variable belongs to no builder. A row or a quadratic term rejects
// it, and its own methods must not be called.
type Variable struct {
	builder *Builder
	index   int
}

// Variable declares a variable with a new name. It has no bounds and no cost
// until they are set; unlike in a model file, it may be negative.
func (b *Builder) Variable(name string) Variable {
	index, err := b.variables.declare(name)
	b.cost = append(slices.Grow(b.cost, cap(b.variables.names)-index), 0)
	return Variable{b, index}.checked(err)
}

// FindVariable returns the variable of that name, if there is one.
func (b *Builder) FindVariable(name string) (Variable, bool) {
	if index, found := b.variables.find(name); found {
		return Variable{b, index}, true
	}
	return Variable{}, false
}

// Variables yields the variables in the order of their declaration.
func (b *Builder) Variables(yield func(Variable) bool) {
	for index := range b.variables.names {
		if !yield(Variable{b, index}) {
			return
		}
	}
}

// Index returns the variable's index in the model, and in a result's X and Z.
func (x Variable) Index() int { return x.index }

// Name returns the name that the variable was declared with.
func (x Variable) Name() string { return x.builder.variables.names[x.index] }

// Bounds returns the variable's bounds, which are infinite where absent.
func (x Variable) Bounds() (lower, upper float64) {
	return x.builder.variables.lower[x.index], x.builder.variables.upper[x.index]
}

// Between sets lower ≤ x ≤ upper. A bound as large as [Infinity] is absent.
func (x Variable) Between(lower, upper float64) Variable {
	return x.checked(x.builder.variables.limit(x.index, lower, upper))
}

// AtLeast sets the lower bound and keeps the upper one.
func (x Variable) AtLeast(lower float64) Variable {
	return x.Between(lower, x.builder.variables.upper[x.index])
}

// AtMost sets the upper bound and keeps the lower one.
func (x Variable) AtMost(upper float64) Variable {
	return x.Between(x.builder.variables.lower[x.index], upper)
}

// Equal fixes the variable at value.
func (x Variable) Equal(value float64) Variable { return x.Between(value, value) }

// Soft lets the variable pass its bounds by v at the cost v²/(2·compliance). Zero is hard.
func (x Variable) Soft(compliance float64) Variable {
	return x.checked(x.builder.variables.soften(x.index, compliance))
}

// Cost adds c·x to the objective.
func (x Variable) Cost(c float64) Variable {
	cost := &x.builder.cost[x.index]
	*cost += c
	if !kernel.IsFinite(*cost) {
		x.builder.fail("variable %q: the cost is %v", x.Name(), *cost)
	}
	return x
}

func (x Variable) checked(err error) Variable {
	x.builder.check("variable", x.Name(), err)
	return x
}
