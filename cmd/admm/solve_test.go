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

	"github.com/admm/admm"
	"github.com/admm/admm/internal/diagnose"
	"github.com/admm/admm/qp"
)

const portfolio = "../../examples/portfolio.lp"

type printed struct {
	Version         int
	Status          admm.Status
	Variables, Rows []string
	X, Y, Z         []float64
	Objective       float64
	exit            int
	message         string
}

func solveJSON(ctx context.Context, t *testing.T, args ...string) (p printed) {
	t.Helper()
	var out, messages bytes.Buffer
	p.exit = run(ctx, append([]string{"solve", "--json"}, args...), &console{&out, &messages})
	p.message = messages.String()
	if p.exit != exitFailure && p.exit != exitInvalid {
		if err := json.Unmarshal(out.Bytes(), &p); err != nil {
			t.Fatalf("%v in %s", err, &out)
		}
	}
	return p
}

func TestSampleFilesMatchReferenceSolutions(t *testing.T) {
	for _, set := range []string{"formats", "hard-cases"} {
		directory := filepath.Join("../../../shared/data", set)
		table, err := os.ReadFile(filepath.Join(directory, "reference.csv"))
		if err != nil {
			t.Skipf("the sample files are absent: %v", err)
		}
		records, err := csv.NewReader(bytes.NewReader(table)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for _, record := range records[1:] { // name, file, status, objective, origin, remark
			t.Run(record[0], func(t *testing.T) {
				checkReference(t, solveJSON(t.Context(), t, filepath.Join(directory, record[1])), record[2], record[3],
					record[5])
			})
		}
	}
}

func checkReference(t *testing.T, got printed, status, objective, remark string) {
	t.Helper()
	if strings.HasPrefix(remark, "NON-CONVEX") {
		status = "convex"
	}
	switch {
	case status == "integer" || status == "convex":
		_, cause, _ := strings.Cut(strings.TrimPrefix(got.message, "admm: "), ": ") // the file's name may hold the word
		if got.exit != exitInvalid || !strings.Contains(cause, status) {
			t.Errorf("exit status %d and %q, want an error that contains %s", got.exit, got.message, status)
		}
	case string(got.Status) != status:
		t.Errorf("status %q %s, want %s", got.Status, got.message, status)
	case got.Status == admm.Optimal:
		want, err := strconv.ParseFloat(objective, 64)
		if allowed := 1e-4 * math.Abs(want); err != nil ||
			!(math.Abs(got.Objective-want) <= allowed || want == 0 && math.Abs(got.Objective) <= 1e-6) {
			t.Errorf("objective %v, want %s", got.Objective, objective)
		}
	}
}

func TestInterruptionStillGivesAResult(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := solveJSON(ctx, t, portfolio); got.exit != exitInterrupted || got.Status != admm.Interrupted {
		t.Errorf("got %+v", got)
	}
}

// The fixture is never rewritten: results that users have saved must stay readable.
func TestVersionOneResultStartsAReorderedModel(t *testing.T) {
	model := &qp.Model{Variables: []string{"gold", "silver", "bonds"}, Rows: []string{"return", "budget"}}
	start, notes, err := diagnose.ReadStart(t.Context(), "testdata/result-v1.json", model)
	if err != nil {
		t.Fatal(err)
	}
	got := slices.Concat(start.X, start.Y, start.Z)
	want := []float64{0.1, 0, 0.320015, -48.095943, 119.007921, 19.746567, 0, 0}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) {
		t.Errorf("got %v, want %v", got, want)
	}
	if len(notes) != 1 || !strings.Contains(notes[0], "lacks 1 variable and 0 rows") {
		t.Errorf("got the notes %q", notes)
	}
}
