//go:build unix

package fit_test

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/admm/admm/fit"
)

var jobDirectory = flag.String("job", "", "the `directory` to which bench/fit.py has written a job")

func readArray[T int32 | float64](b *testing.B, name string) []T {
	raw := must(os.ReadFile(filepath.Join(*jobDirectory, name)))
	values := make([]T, len(raw)/binary.Size(T(0)))
	if _, err := binary.Decode(raw, binary.LittleEndian, values); err != nil {
		b.Fatal(err)
	}
	return values
}

// processorTime is steadier than the clock on a busy machine.
func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkJob fits the data that the peers get, and writes its coefficients for bench/fit.py to score.
func BenchmarkJob(b *testing.B) {
	if *jobDirectory == "" {
		b.Skip("bench/fit.py runs this")
	}
	var job struct {
		Loss    fit.Loss
		Lambdas []float64
		Folds   []int
		Sparse  bool
	}
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(*jobDirectory, "job.json"))), &job); err != nil {
		b.Fatal(err)
	}
	y, values, start := readArray[float64](b, "y"), readArray[float64](b, "values"), readArray[int32](b, "start")
	x, rows := fit.Columns{N: len(y), Columns: make([]fit.Column, len(start)-1)}, readArray[int32](b, "rows")
	for j := range x.Columns {
		x.Columns[j].Values = values[start[j]:start[j+1]]
		if job.Sparse {
			x.Columns[j].Rows = rows[start[j]:start[j+1]]
		}
	}
	data, options := fit.Data{X: x, Y: y}, fit.Options{Loss: job.Loss, Lambdas: job.Lambdas, Raw: true, Threads: 1}
	var path []fit.Result
	began := processorTime(b)
	for b.Loop() {
		if job.Folds == nil {
			path = must(fit.Path(b.Context(), data, options))
		} else {
			path = must(fit.CrossValidate(b.Context(), data, fit.Folds{Of: job.Folds}, options)).Path
		}
	}
	seconds := (processorTime(b) - began).Seconds() / float64(b.N)
	result := must(json.Marshal(map[string]any{"seconds": seconds, "path": path}))
	if err := os.WriteFile(filepath.Join(*jobDirectory, "answer.json"), result, 0o600); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(1e3*seconds, "cpu-ms/op")
	b.ReportMetric(float64(path[len(path)-1].Iterations), "steps")
	b.ReportMetric(float64(path[len(path)-1].Coefficients.Entries()), "nonzeros")
}
