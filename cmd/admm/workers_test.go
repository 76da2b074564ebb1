package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"gonum.org/v1/gonum/floats"
)

// runNATSNode is a NATS server, with the config file that its argument names.
func runNATSNode() {
	s := must(server.NewServer(must(server.ProcessConfigFile(os.Args[1]))))
	s.Start()
	s.WaitForShutdown()
}

// writeShards writes a table as so many files. Its columns x0, x1, ... correlate with their neighbours
// at 0.9, and have scales from 0.03 to 30. The targets are y and its sign, the class.
func writeShards(t *testing.T, n, p, count int, sorted bool) (paths []string) {
	t.Helper()
	rng, rows, header := rand.New(rand.NewPCG(1, 2)), make([][]float64, n), "y,class"
	for i := range rows {
		v, y := rng.NormFloat64(), rng.NormFloat64()
		rows[i] = make([]float64, 2, p+2)
		for j := range p {
			v = 0.9*v + math.Sqrt(1-0.81)*rng.NormFloat64()
			rows[i] = append(rows[i], v*math.Pow(10, 3*float64(j)/float64(p)-1.5))
			if j%5 == 0 {
				y += v * float64(1-j%2*2) / 2
			}
		}
		rows[i][0], rows[i][1] = y, min(max(math.Ceil(y), 0), 1)
	}
	if sorted {
		slices.SortFunc(rows, func(a, b []float64) int { return cmp.Compare(a[0], b[0]) })
	}
	for j := range p {
		header += ",x" + strconv.Itoa(j)
	}
	directory := t.TempDir()
	for k := range count {
		text := []byte(header + "\n")
		for _, row := range rows[k*n/count : (k+1)*n/count] {
			for _, v := range row {
				text = append(strconv.AppendFloat(text, v, 'g', 7, 64), ',')
			}
			text[len(text)-1] = '\n'
		}
		paths = append(paths, saveFile(t, filepath.Join(directory, fmt.Sprintf("part%d.csv", k)), text))
	}
	return paths
}

func saveFile(t *testing.T, path string, content []byte) string {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

var (
	lassoFlags    = []string{"--target=y", "--ignore=class"}
	logisticFlags = []string{"--target=class", "--ignore=y", "--loss=logistic"}
)

type workersFit struct {
	printedFit
	Rounds int
}

// fitOnWorkers runs the command as a process, since it starts copies of its own program.
func fitOnWorkers(t *testing.T, workers int, args ...string) workersFit {
	t.Helper()
	command := exec.CommandContext(t.Context(), "admm",
		append([]string{"fit", "--json", "--workers=" + strconv.Itoa(workers)}, args...)...)
	command.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	text, err := command.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("%q: %v: %s%s", args, err, failed.Stderr, text)
	}
	return decodeJSON[workersFit](t, must(text, err))
}

func TestWorkersNeedFewRounds(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts hundreds of processes")
	}
	for shards, sorted := range map[int]bool{8: false, 32: true} {
		files := append(writeShards(t, 6400, 50, shards, sorted), "--lambda=0.005")
		for _, model := range [][]string{lassoFlags, logisticFlags} {
			args := slices.Concat(files, model)
			want := fitJSON(t, args...).Objective
			for diagonal, maxRows := range map[bool]int{false: 20, true: 120} {
				got := fitOnWorkers(t, shards, append(args, fmt.Sprint("--diagonal=", diagonal))...)
				t.Logf("%d shards, sorted %t, %s, diagonal %t: %d rounds", shards, sorted, model[0], diagonal, got.Rounds)
				if got.Rounds < 4 || got.Rounds > maxRows || !(math.Abs(got.Objective/want-1) <= 1e-6 && got.Gap <= 1e-6) {
					t.Errorf("%+v; want the objective %.12g within %d rounds", got, want, maxRows)
				}
			}
		}
	}
}

// Sorted rows leave categories and classes out of some shards.
func TestAModelFromWorkersPredictsAsOneMachineDoes(t *testing.T) {
	t.Parallel()
	lines := slices.Collect(bytes.Lines(must(os.ReadFile(flats))))
	header, directory := lines[0], t.TempDir()
	rent := slices.Index(strings.Split(strings.TrimSpace(string(header)), ","), "rent")
	slices.SortFunc(lines[1:], func(a, b []byte) int { return cmp.Compare(parseCSV(a)[0][rent], parseCSV(b)[0][rent]) })
	args := []string{"--target=rent", "--ignore=id", "--lambda=2", "--l1-ratio=0.9", "--tol=1e-12", "--group-categories"}
	for part := range slices.Chunk(lines[1:], len(lines)/7) {
		args = append(args, saveFile(t, filepath.Join(directory, fmt.Sprint(len(args), ".csv")),
			slices.Concat(header, slices.Concat(part...))))
	}
	one, many := filepath.Join(directory, "one.json"), filepath.Join(directory, "many.json")
	fitJSON(t, append(args, "-o", one)...)
	fitOnWorkers(t, 5, append(args, "-o", many)...)
	predictions := func(model string) (values []float64) {
		for _, row := range parseCSV(runCommand(t.Context(), t, exitSolved, "predict", model, flats))[1:] {
			values = append(values, must(strconv.ParseFloat(row[0], 64)))
		}
		return values
	}
	if got, want := predictions(many), predictions(one); len(got) != len(lines)-1 || !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("got %v, want %v", got[:5], want[:5])
	}
}

func TestFoldsThatTheRowsDecideAreThoseOfOneMachine(t *testing.T) {
	t.Parallel()
	files := writeShards(t, 330, 4, 11, false)
	for _, folds := range [][]string{{"--time-order", "--cv=3", "--ignore=class"}, {"--fold-column=class"}} {
		args := slices.Concat(files, folds, []string{"--target=y", "--lambdas=5", "--tol=1e-10"})
		if got, want := fitOnWorkers(t, 11, args...).CV.Loss,
			fitJSON(t, args...).CV.Loss; !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%s: got %v, want %v", folds[0], got, want)
		}
	}
}
