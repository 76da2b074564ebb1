package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/input"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"admm": main, "solver": runTestSolver, "node": runNATSNode})
}

// TestScripts runs the command as a user does. In a script, "exits N COMMAND..."
// is exec with the exit status N, "holds" checks JSON, and $EXAMPLES is the directory of examples.
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": checkExitStatus, "holds": checkJSON},
	})
}

func checkExitStatus(script *testscript.TestScript, _ bool, args []string) {
	err := script.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		script.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// checkJSON checks the last command's JSON against pairs of a path, such as cv/loss/0, and
// a value. A number may be off by 1e-4, and the value of an absent key is "absent".
func checkJSON(script *testscript.TestScript, _ bool, args []string) {
	var result any
	script.Check(json.Unmarshal([]byte(script.ReadFile("stdout")), &result))
	for pair := range slices.Chunk(args, 2) {
		got := lookUp(result, pair[0])
		want, err := strconv.ParseFloat(pair[1], 64)
		if number, ok := got.(float64); ok && err == nil && math.Abs(number-want) <= 1e-4 {
			continue
		}
		if fmt.Sprint(got) != pair[1] {
			script.Fatalf("%s is %v, want %s", pair[0], got, pair[1])
		}
	}
}

// lookUp follows a path into JSON, where # is the length of an array.
func lookUp(value any, path string) any {
	for key := range strings.SplitSeq(path, "/") {
		fields, _ := value.(map[string]any)
		if list, ok := value.([]any); ok {
			fields = map[string]any{"#": len(list)}
			for i, item := range list {
				fields[strconv.Itoa(i)] = item
			}
		}
		var found bool
		value, found = fields[key]
		if !found {
			return "absent"
		}
	}
	return value
}

func TestEachStatusHasItsExitStatus(t *testing.T) {
	for status, want := range map[admm.Status]int{
		admm.Optimal: 0, admm.Converged: 0, admm.Infeasible: 3, admm.Unbounded: 4,
		admm.IterationLimit: 5, admm.TimeLimit: 5, admm.NumericalError: 5, admm.Diverged: 5, admm.Interrupted: 130,
	} {
		if got := exitStatus(status.Err()); got != want {
			t.Errorf("%s gives %d, want %d", status, got, want)
		}
	}
	if got := exitStatus(fmt.Errorf("flag: %w", input.Usagef("bad"))); got != 2 {
		t.Errorf("a bad flag gives %d", got)
	}
}
