package tablefit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/internal/report"
)

const (
	// One colour each; and beyond the second count, grey lines only hide one another.
	namedPaths, drawnPaths = 7, 100
	// A page's table is for reading, and the JSON for look-up.
	tabledCoefficients = 30
)

// BuildReport returns the report on the fit, without the predictions, which need the training rows.
func (f *Result) BuildReport(subject string) report.Page {
	p := report.Page{Title: "A model of " + f.Schema.Target, Subject: subject, Unsolved: f.Stop != nil, Notes: f.Notes}
	r := f.Result()
	p.Status = fmt.Sprintf("The fit of the %s loss for %s is optimal, to a relative duality gap of %.1e. It keeps %s of %d. λ is %s%s.",
		r.Loss, f.subject(), r.Gap, output.FormatCount(r.Coefficients.Entries(), "coefficient"), len(f.names)*len(r.Intercepts),
		output.FormatNumber(r.Lambda), f.describeSelection())
	if f.Stop != nil {
		p.Status = fmt.Sprintf("There is no finished model: %v. This page shows where the fit stopped.", f.Stop)
	}
	figure := func(label, value string) { p.Figures = append(p.Figures, report.Figure{Label: label, Value: value}) }
	figure("λ", output.FormatRounded(r.Lambda, 4))
	if f.Loss != nil {
		figure("Held-out loss", output.FormatRounded(f.Loss[f.chosen], 4))
		if r.Loss.Family == fit.Squared {
			figure("Held-out RMS error", output.FormatRounded(rootMeanSquare(f.Loss[f.chosen]), 4))
		}
		p.Charts = append(p.Charts, f.validationChart())
	}
	figure("Nonzero coefficients", strconv.Itoa(r.Coefficients.Entries()))
	figure("Rows × features", fmt.Sprintf("%d × %d", f.Rows, len(f.names)))
	figure("Objective", output.FormatNumber(r.Objective))
	figure("Time to fit", output.FormatDuration(f.Durations.Setup+f.Durations.Solve))
	if paths := f.pathChart(); len(f.Path) > 1 && len(paths.Series) > 0 {
		p.Charts = append(p.Charts, paths)
	}
	p.Tables = []report.Table{f.coefficientTable(tabledCoefficients, output.FormatNumber)}
	return p
}

func (f *Result) validationChart() report.Chart {
	curve := report.Series{X: f.lambdas(), Y: f.Loss}
	for k, loss := range f.Loss {
		curve.Low, curve.High = append(curve.Low, loss-f.StandardError[k]), append(curve.High, loss+f.StandardError[k])
	}
	marks := []report.Mark{{Label: "best", At: curve.X[f.Best]}, {Label: "one s.e.", At: curve.X[f.OneSE]}}
	return report.Chart{
		Title:  "Cross-validation",
		X:      report.Axis{Label: "λ", Log: true, Marks: marks},
		Y:      report.Axis{Label: "Mean loss on held-out rows"},
		Series: []report.Series{curve},
		Caption: fmt.Sprintf("The band is one standard error, over %s. A larger λ gives a simpler model.",
			output.FormatCount(f.Folds, "fold")),
	}
}

// pathChart names the largest effects at the chosen λ, and then those at the path's end.
func (f *Result) pathChart() report.Chart {
	chart := report.Chart{
		Title:   "Coefficient paths",
		X:       report.Axis{Label: "λ", Log: true},
		Y:       report.Axis{Label: "Coefficient × its feature's standard deviation"},
		Caption: "Features enter the model from right to left.",
	}
	if f.Loss != nil {
		chart.X.Marks = []report.Mark{{Label: "chosen", At: f.Result().Lambda}}
	}
	lambdas, drawn := f.lambdas(), map[[2]int]bool{}
	for _, e := range slices.Concat(f.effects(f.Result()), f.effects(&f.Path[len(f.Path)-1])) {
		if drawn[[2]int{e.feature, e.class}] {
			continue
		}
		if len(drawn) == drawnPaths {
			chart.Caption += fmt.Sprintf(" The %d largest are drawn.", drawnPaths)
			break
		}
		drawn[[2]int{e.feature, e.class}] = true
		deviation := f.StandardDeviation(e.feature)
		line := report.Series{X: lambdas, Y: f.mapPath(func(r *fit.Result) float64 { return deviation * r.Coefficients.At(e.feature, e.class) })}
		if len(drawn) <= namedPaths {
			line.Name = f.label(f.names[e.feature], e.class)
		}
		chart.Series = append(chart.Series, line)
	}
	return chart
}

const trainingCaveat = "These are the training rows, so new ones will fit less well."

// AddPredictions adds the predictions of the training rows, against their targets, to the page.
func (f *Result) AddPredictions(p *report.Page, data fit.Data) error {
	values, probabilities, err := f.Result().Predict(data.X)
	if err != nil {
		return err
	}
	if f.Schema.Classes == nil {
		ends := []float64{slices.Min(data.Y), slices.Max(data.Y)}
		p.Charts = append(p.Charts, report.Chart{
			Title:   "Predicted against actual",
			X:       report.Axis{Label: "Actual " + f.Schema.Target},
			Y:       report.Axis{Label: "Predicted"},
			Series:  []report.Series{{X: data.Y, Y: values, Scatter: true}, {X: ends, Y: ends}},
			Caption: "A perfect prediction lies on the line. " + trainingCaveat,
		})
		return nil
	}
	if probabilities != nil {
		p.Charts = append(p.Charts, f.calibrationChart(data, probabilities))
	}
	p.Tables = slices.Insert(p.Tables, 0, f.classTable(data.Y, values))
	return nil
}

// calibrationChart sets the predicted probability of a class against how often it was the actual one.
func (f *Result) calibrationChart(data fit.Data, probabilities [][]float64) report.Chart {
	const bins = 10
	chart := report.Chart{
		Title:   "Predicted against actual",
		X:       report.Axis{Label: "Predicted probability"},
		Y:       report.Axis{Label: "Observed frequency of the class"},
		Series:  []report.Series{{X: []float64{0, 1}, Y: []float64{0, 1}}},
		Caption: "Rows are pooled by tenths of probability. Honest probabilities follow the grey line. " + trainingCaveat,
	}
	for class, predicted := range probabilities[:min(len(f.Schema.Classes), namedPaths)] {
		if class == 0 && len(f.Schema.Classes) == 2 {
			continue // it mirrors the other
		}
		var total, expected, found [bins]float64
		for i, p := range predicted {
			weight, bin := 1.0, max(0, min(int(p*bins), bins-1))
			if data.Weights != nil {
				weight = data.Weights[i]
			}
			total[bin] += weight
			expected[bin] += weight * p
			if data.Y[i] == float64(class) {
				found[bin] += weight
			}
		}
		floats.Div(expected[:], total[:]) // an empty bin becomes NaN, which is not drawn
		floats.Div(found[:], total[:])
		chart.Series = append(chart.Series, report.Series{
			Name: "class " + f.Schema.Classes[class],
			X:    expected[:],
			Y:    found[:],
		})
	}
	return chart
}

// classTable counts each class's rows, those predicted rightly, and its commonest mistake.
func (f *Result) classTable(actual, predicted []float64) report.Table {
	n := len(f.Schema.Classes)
	counts := make([]float64, n*n)
	for i, class := range actual {
		counts[int(class)*n+int(predicted[i])]++
	}
	t := report.Table{
		Title:   "Predicted classes",
		Caption: trainingCaveat,
		Header:  []string{"actual class", "rows", "right", "most often taken for"},
	}
	for class, name := range f.Schema.Classes {
		row := counts[class*n : (class+1)*n]
		rows, right, mistake := floats.Sum(row), row[class], ""
		row[class] = 0
		if other := floats.MaxIdx(row); row[other] > 0 {
			mistake = fmt.Sprintf("%s (%s)", f.Schema.Classes[other], output.FormatCount(int(row[other]), "row"))
		}
		t.Rows = append(t.Rows, []string{
			name,
			fmt.Sprintf("%.0f", rows),
			fmt.Sprintf("%.1f%%", 100*right/max(rows, 1)),
			cmp.Or(mistake, "–"),
		})
	}
	return t
}
