package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const flats = "../../examples/flats.csv"

// publicData returns the path of a public data set, and skips the test without it.
func publicData(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join("../../../shared/data/fit", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the public data sets are absent: %v", err)
	}
	return path
}

// runCommand runs a command line that must end with the exit status, and returns what it printed.
func runCommand(ctx context.Context, t *testing.T, exit int, args ...string) []byte {
	t.Helper()
	var out, messages bytes.Buffer
	if got := run(ctx, args, &console{&out, &messages}); got != exit {
		t.Fatalf("%q gives the exit status %d, want %d: %s", args, got, exit, &messages)
	}
	return out.Bytes()
}

// must returns a value that only a broken test can fail to get.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parseCSV(text []byte) [][]string { return must(csv.NewReader(bytes.NewReader(text)).ReadAll()) }

type printedFit struct {
	Status                 string
	Lambda, Objective, Gap float64
	Nonzeros               int
	CV                     struct {
		Lambda, Loss  []float64
		StandardError []float64 `json:"standard_error"`
	}
}

func decodeJSON[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func fitJSON(t *testing.T, args ...string) printedFit {
	t.Helper()
	return decodeJSON[printedFit](t, runCommand(t.Context(), t, exitSolved, append([]string{"fit", "--json"}, args...)...))
}

func TestFitReachesTheReferenceOptima(t *testing.T) {
	if testing.Short() {
		t.Skip("the public data sets take a few seconds")
	}
	// file, target, loss, l1_ratio, lambda, standardize, objective
	for _, row := range parseCSV(must(os.ReadFile(publicData(t, "reference.csv"))))[1:] {
		t.Run(strings.Join(row[:6], ","), func(t *testing.T) {
			args := []string{
				publicData(t, row[0]), "--target", row[1], "--loss", row[2], "--l1-ratio", row[3], "--lambda", row[4],
			}
			if row[5] == "false" {
				args = append(args, "--no-standardize")
			}
			got, want := fitJSON(t, args...), must(strconv.ParseFloat(row[6], 64))
			if !(math.Abs(got.Objective/want-1) <= 1e-6 && got.Gap <= 1e-6) {
				t.Errorf("the objective is %.12g with the gap %g, want %.12g", got.Objective, got.Gap, want)
			}
		})
	}
}

// The objective, recomputed from the predictions, ties the saved model and its encoding to the fit.
func TestAmesGoesFromFileToPredictions(t *testing.T) {
	ames, saved := publicData(t, "ames.csv.gz"), filepath.Join(t.TempDir(), "ames.json")
	const houses, lambda = 2930, 1e4
	fitted := decodeJSON[struct {
		Objective    float64
		Coefficients map[string]float64
		Imputed      int `json:"imputed_cells"`
	}](t, runCommand(t.Context(), t, exitSolved, "fit", ames, "--target=price", "--missing=impute", "--no-standardize",
		"--lambda=1e4", "--json", "-o", saved))
	rows := parseCSV(runCommand(t.Context(), t, exitSolved, "predict", saved, ames, "--id=price"))[1:]
	if len(rows) != houses || fitted.Imputed != 13997 {
		t.Fatalf("%d predictions, after %d cells were imputed", len(rows), fitted.Imputed)
	}
	objective := 0.0
	for _, row := range rows {
		objective += math.Pow(must(strconv.ParseFloat(row[0], 64))-must(strconv.ParseFloat(row[1], 64)), 2) / 2 / houses
	}
	for _, v := range fitted.Coefficients {
		objective += lambda * math.Abs(v)
	}
	if !(math.Abs(objective/fitted.Objective-1) <= 1e-9) {
		t.Errorf("the predictions give the objective %.12g, and the fit %.12g", objective, fitted.Objective)
	}
}

func TestTheChosenLambdaFollowsFromTheCurve(t *testing.T) {
	args := []string{flats, "--target=rent", "--ignore=id"}
	best := fitJSON(t, args...)
	cv := best.CV
	minIndex := slices.Index(cv.Loss, slices.Min(cv.Loss))
	within := slices.IndexFunc(cv.Loss, func(loss float64) bool { return loss <= cv.Loss[minIndex]+cv.StandardError[minIndex] })
	if simple := fitJSON(t, append(args, "--one-se")...); best.Lambda != cv.Lambda[minIndex] ||
		simple.Lambda != cv.Lambda[within] || within >= minIndex {
		t.Errorf("the best λ is %g and --one-se gives %g, want %g and %g", best.Lambda, simple.Lambda, cv.Lambda[minIndex],
			cv.Lambda[within])
	}
	if !slices.Equal(fitJSON(t, append(args, "--seed=0")...).CV.Loss, cv.Loss) ||
		slices.Equal(fitJSON(t, append(args, "--seed=1")...).CV.Loss, cv.Loss) {
		t.Error("the folds must depend on the seed, which is 0 by default")
	}
}

func TestAnInterruptGivesAStatusAndNoFile(t *testing.T) {
	directory := t.TempDir()
	saved, target := filepath.Join(directory, "model.json"), filepath.Join(directory, "out")
	fitJSON(t, flats, "--target=rent", "--ignore=id", "--lambda=1", "-o", saved)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, args := range [][]string{
		{"fit", flats, "--target=rent", "--ignore=id"}, {"predict", saved, flats},
		{"denoise", flats, "--column=rent", "--lambda=1"},
	} {
		got := decodeJSON[printedFit](t, runCommand(ctx, t, exitInterrupted, append(args, "--json", "-o", target)...))
		if _, err := os.Stat(target); got.Status != "interrupted" || err == nil {
			t.Errorf("%s has the status %q, and its output %v", args[0], got.Status, err)
		}
	}
}
