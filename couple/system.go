package couple

import (
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
)

// System is a set of participants. Their fields of the same name are coupled.
type System struct {
	Members []Member
	// Fields holds the settings of any of the fields, by name.
	Fields      map[string]Field
	Constraints []Constraint
}

// Member is a participant with its name, and the terms on which it is called.
type Member struct {
	Name        string
	Participant Participant
	// Timeout bounds each call. Zero means none.
	Timeout time.Duration
	// Retries is how often a failed call is made again. Advance never is.
	Retries int
}

// Field holds a field's settings. Each array has one number for all values, or one for each.
type Field struct {
	// Compliance is C in: first sharer's values − each other's = Cy. It is for minimizers.
	// Between meshes, its entries and y lie on the finer one, or for Total on the coarser.
	Compliance []float64
	// Lower and Upper bound what evaluators are given.
	Lower, Upper []float64
	// Start replaces the participants' own first values.
	Start []float64
	// Mapping is how values pass between meshes: "nearest", "linear" (the default) or "radial".
	Mapping string
	// Total marks amounts, such as watts in each cell, whose sum a mapping must keep.
	Total bool
}

// Constraint is a linear interface between minimizers: the sum of its terms − Offset = Cy.
type Constraint struct {
	Name  string
	Terms []Term
	// Each has one number for all rows, or one for each. Nil is zero.
	Offset, Compliance []float64
}

// Term is a matrix times a member's field. A nil Matrix is the identity.
type Term struct {
	Member, Field string
	Matrix        mat.Matrix
}

// Options configure a run. The zero value is a good default.
type Options struct {
	// Tolerance bounds each field's relative errors. Zero means 1e-6.
	Tolerance float64
	// TimeLimit bounds the run, and ends a call that is under way. Zero means none.
	TimeLimit time.Duration
	// MaxIterations bounds the rounds of each time step. Zero means 1,000, or
	// 100,000 where all participants are model files.
	MaxIterations int
	// Threads bounds the calls under way at once. Zero means no bound. It never changes the result.
	Threads int
	// Steps is the number of time steps. Zero is a steady run, without Advance.
	Steps int
	// StepDone, where set, gets each time step's result as it converges. Its error ends the run.
	StepDone func(*Result) error
	// Progress, where set, is called after each round.
	Progress func(admm.Progress)
	// Journal, where set, keeps the solver calls of a steady run.
	Journal Journal
}

// Journal stores answers, so that a run can be resumed. Equal answers lead to equal
// requests, so the new run asks what the old one did. Different members' calls may overlap.
type Journal interface {
	// Recall looks up the stored response to a member's solver call, numbered from 0, if its request was the same.
	Recall(member string, call int, request Request) (Answer, bool)
	// Save stores an answer that has passed its checks.
	Save(member string, call int, request Request, answer Answer) error
}

// Result is the outcome of a run, or of a time step.
type Result struct {
	// Status is Optimal for minimizers alone, and Converged with evaluators.
	Status admm.Status
	// Fields holds the last values, by member and then by field. For Infeasible
	// they are the nearest that the models can come to each other.
	Fields map[string]Fields
	// Multipliers holds y for each coupled field and each constraint. The first sharer's objective has the
	// gradient −y, and the second's +y. The multipliers of further sharers follow in order.
	Multipliers Fields
	// Objective is the minimizers' sum plus ½yᵀCy, or NaN unless all give theirs. It is
	// negated where all are models that maximize.
	Objective float64
	// Errors holds each field's largest relative error.
	Errors map[string]float64
	// Noise, where the run stopped at the noise floor, holds the standard errors of the
	// random fields, whose values are then averages.
	Noise Fields
	// Conflict names the fields and constraints on which an Infeasible system cannot agree.
	Conflict []string
	Notes    []string

	// Steps, Rounds and Calls are totals so far. Calls counts Prox and Evaluate requests.
	Steps, Rounds, Calls int
	Usage                []Usage
	// SetupTime covers Describe and the mappings, and SolveTime all the rest.
	SetupTime, SolveTime time.Duration
}

// Usage is a participant's call count and time. Recalled counts the calls replayed from the journal.
type Usage struct {
	Name            string
	Calls, Recalled int
	Time            time.Duration
}
