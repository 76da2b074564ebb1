package fit

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/fit/internal/loss"
	"github.com/admm/admm/internal/iterate"
	"github.com/admm/admm/internal/kernel"
	"github.com/admm/admm/sparse"
)

// Result is the fit at one λ, on the data's own scale.
type Result struct {
	Status admm.Status
	Loss   Loss
	Lambda float64
	// The multinomial loss has an intercept and a column of coefficients for each class,
	// and the others have one. Only the coefficients that are not zero are stored.
	Intercepts   []float64
	Coefficients *sparse.Matrix
	// Objective is within Gap of the optimum. Gap is relative to the objective, or to
	// 1e-6 of that of the intercept alone, if that is larger.
	Objective, Gap float64
	// Iterations counts the Newton steps since the start of the path.
	Iterations int
}

// Link returns the linear predictions intercept + xβ: a slice over the rows for each column of Coefficients.
func (r *Result) Link(x mat.Matrix) ([][]float64, error) {
	columns, err := columnsOf(x)
	if err != nil {
		return nil, err
	}
	if len(columns.Columns) != r.Coefficients.Rows {
		return nil, iterate.Invalid("X has %d columns, but the fit has %d", len(columns.Columns), r.Coefficients.Rows)
	}
	f := make([][]float64, len(r.Intercepts))
	for k := range f {
		f[k] = make([]float64, columns.N)
		r.link(f[k], columns, k)
	}
	return f, nil
}

func (r *Result) link(f []float64, x Columns, class int) {
	clear(f)
	floats.AddConst(r.Intercepts[class], f)
	columns, values := r.Coefficients.Column(class)
	for a, j := range columns {
		if c := x.Columns[j]; len(c.Values) == x.N {
			kernel.Axpy(values[a], c.Values, f)
		} else {
			for k, i := range c.Rows {
				f[i] += values[a] * c.Values[k]
			}
		}
	}
}

// Predict returns each row's predicted value, mean count, or likeliest class. For the
// logistic and the multinomial loss it also returns each class's probabilities, by row.
func (r *Result) Predict(x mat.Matrix) (values []float64, probabilities [][]float64, err error) {
	f, err := r.Link(x)
	if err != nil {
		return nil, nil, err
	}
	traits := r.Loss.getTraits()
	if !r.Loss.Classifies() {
		for i := 0; i < len(f[0]) && traits.LogLink; i++ {
			f[0][i] = math.Exp(f[0][i])
		}
		return f[0], nil, nil
	}
	values = make([]float64, len(f[0]))
	if len(f) == 1 {
		f = [][]float64{make([]float64, len(values)), f[0]} // class 0 has the prediction 0
	}
	row := make([]float64, len(f))
	for i := range values {
		for k := range row {
			row[k] = f[k][i]
		}
		values[i] = float64(floats.MaxIdx(row))
		loss.Softmax(row)
		for k, p := range row {
			f[k][i] = p
		}
	}
	if !traits.Softmax {
		return values, nil, nil
	}
	return values, f, nil
}
