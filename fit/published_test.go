package fit_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/format"
	"github.com/admm/admm/table"
)

func publishedPath(t *testing.T, file string) string {
	path := filepath.Join("..", "..", "shared", "data", "fit", file)
	if _, err := os.Stat(path); err != nil {
		t.Skip("the published data sets are absent")
	}
	return path
}

func published(t *testing.T, file, target string, loss fit.Loss) fit.Data {
	cells, _, err := format.ReadTable(t.Context(), []string{publishedPath(t, file)}, format.TableOptions{})
	if err != nil {
		t.Fatal(err)
	}
	schema := must(table.Learn(cells, table.Options{Target: target, Classes: loss.Classifies(), Missing: table.Impute}))
	encoded := must(schema.Encode(cells, table.EncodeOptions{}))
	x := fit.Columns{N: encoded.Rows}
	for _, c := range encoded.Columns {
		x.Columns = append(x.Columns, fit.Column(c))
	}
	return fit.Data{X: x, Y: encoded.Y}
}

// Real tables have ties, outliers and targets far from unit size, which seeded normal data lacks.
func TestPathsFinishOnPublishedData(t *testing.T) {
	if testing.Short() {
		t.Skip("a long sweep of arithmetic")
	}
	for _, c := range []struct {
		file, target string
		family       fit.Family
		minRatio     float64
	}{
		{"diabetes.csv", "progression", fit.Quantile, 0},
		{"breast_cancer.csv.gz", "malignant", fit.Hinge, 0},
		{"nmes1988.csv.gz", "visits", fit.Quantile, 0},
		{"ames.csv.gz", "price", fit.Huber, 0.05},
	} {
		t.Run(fmt.Sprint(c.file, "/", c.family), func(t *testing.T) {
			o := fit.Options{Loss: fit.Loss{Family: c.family}, MinRatio: c.minRatio}
			if _, err := fit.Path(t.Context(), published(t, c.file, c.target, o.Loss), o); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestFitsMatchThePublishedOptima(t *testing.T) {
	if testing.Short() {
		t.Skip("a long sweep of arithmetic")
	}
	file := bytes.NewReader(must(os.ReadFile(publishedPath(t, "reference.csv"))))
	number := func(text string) float64 { return must(strconv.ParseFloat(text, 64)) }
	for _, row := range must(csv.NewReader(file).ReadAll())[1:] {
		t.Run(fmt.Sprint(row[:6]), func(t *testing.T) {
			o := fit.Options{Ridge: 1 - number(row[3]), Raw: row[5] == "false"}
			if err := o.Loss.UnmarshalText([]byte(row[2])); err != nil {
				t.Fatal(err)
			}
			r := must(fit.Fit(t.Context(), published(t, row[0], row[1], o.Loss), number(row[4]), o))
			near(t, "the optimum", r.Objective, number(row[6]), 1e-6)
		})
	}
}
