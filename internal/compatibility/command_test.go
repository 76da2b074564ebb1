package compatibility_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestCommand builds the command once for all the checks that run it.
func TestCommand(t *testing.T) {
	command := commandRunner{path: *commandPath, directory: t.TempDir()}
	if command.path == "" {
		listSourceFiles(t)
		command.path = filepath.Join(t.TempDir(), "admm.exe")
		build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", command.path, "./cmd/admm")
		build.Dir, build.Stderr = *sourceDirectory, os.Stderr
		checkError(t, build.Run())
	}
	checkError(t, os.CopyFS(command.directory, os.DirFS("testdata/inputs")))
	checkError(t, os.CopyFS(command.directory, os.DirFS("testdata/stored")))
	t.Run("FlagsAreCompatible", command.checkFlags)
	t.Run("JSONKeysAreCompatible", command.checkJSONKeys)
	t.Run("ReleasedResultsWarmStart", command.checkWarmStarts)
	t.Run("ReleasedModelsPredict", command.checkPredictions)
}

type commandRunner struct{ path, directory string }

// runCommand returns the standard output. It accepts the exit codes 3 to 5, which report a solver status.
func (c commandRunner) runCommand(t *testing.T, arguments string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), c.path, strings.Fields(arguments)...)
	command.Dir = c.directory
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok {
		checkError(t, err)
	} else if exit.ExitCode() < 3 || exit.ExitCode() > 5 {
		t.Fatalf("admm %s: %v: %s", arguments, err, exit.Stderr)
	}
	return string(output)
}

func (c commandRunner) checkFlags(t *testing.T) {
	commandPattern := regexp.MustCompile(`(?m)^  ([a-z]+)\b`)
	flagPattern := regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)(=?)`)
	_, commandList, _ := strings.Cut(c.runCommand(t, "--help"), "Commands:")
	var entries []string
	for _, command := range commandPattern.FindAllStringSubmatch(commandList, -1) {
		name := command[1]
		_, flagList, _ := strings.Cut(c.runCommand(t, name+" --help"), "Flags:")
		for _, match := range flagPattern.FindAllStringSubmatch(flagList, -1) {
			kind := "boolean"
			if match[3] == "=" {
				kind = "value"
			}
			entries = append(entries, name+" "+match[2]+": "+kind)
			if match[1] != "" {
				entries = append(entries, name+" "+match[1]+": "+match[2])
			}
		}
	}
	checkSnapshot(t, "flags.txt", entries)
}

func (c commandRunner) checkJSONKeys(t *testing.T) {
	const fitArguments = "fit table.csv --target y --ignore class --missing impute "
	scenarios := map[string]string{
		"solve":           "solve bounded.lp",
		"solve-auxiliary": "solve quadratic.lp",
		"solve-crossed":   "solve crossed.lp",
		"solve-limit":     "solve quadratic.lp --max-iter 1",
		"fit":             fitArguments + "--cv 3 --lambdas 5",
		"fit-limit":       fitArguments + "--lambda 0.01 --loss huber:0.1 --max-iter 1",
		"fit-workers":     fitArguments + "--lambda 0.01 --workers 1",
		"fit-multinomial": "fit table.csv --target class --missing drop --loss multinomial --lambda 0.05",
		"predict":         "predict multinomial.json table.csv --missing impute --id color",
		"denoise-series":  "denoise table.csv --column y --lambda 1 --id color",
		"denoise-image":   "denoise image.png --lambda 0.05",
		"couple":          "couple bounded.lp second.lp",
		"couple-check":    "couple bounded.lp second.lp --check",
		"couple-steps":    "couple steps.toml",
	}
	var entries []string
	for name, arguments := range scenarios {
		entries = append(entries, listJSONKeys(name+" ", parseJSON(t, c.runCommand(t, arguments+" --json")))...)
	}
	firstStep, _, _ := strings.Cut(readFile(t, c.directory, "steps.steps.jsonl"), "\n")
	entries = append(entries, listJSONKeys("couple-step-output ", parseJSON(t, firstStep))...)
	checkSnapshot(t, "json.txt", entries)
}

func parseJSON(t *testing.T, text string) map[string]any {
	t.Helper()
	var object map[string]any
	checkError(t, json.Unmarshal([]byte(text), &object))
	return object
}

// listJSONKeys lists the path and type of value and of everything in it. It omits the names of
// nonzero coefficients, which are data, and counts null as a number, since it encodes NaN.
func listJSONKeys(path string, value any) []string {
	switch value := value.(type) {
	case map[string]any:
		entries := []string{path + ": object"}
		if strings.HasSuffix(path, ".coefficients") {
			return entries
		}
		for key, element := range value {
			entries = append(entries, listJSONKeys(path+"."+key, element)...)
		}
		return entries
	case []any:
		entries := []string{path + ": array"}
		for _, element := range value {
			if !strings.HasSuffix(path, ".notes") {
				entries = append(entries, listJSONKeys(path+"[]", element)...)
			}
		}
		return entries
	case float64, nil:
		return []string{path + ": number"}
	default:
		return []string{fmt.Sprintf("%s: %T", path, value)}
	}
}

// compareJSON reports each value in expected that differs in actual. Additional keys pass.
func compareJSON(t *testing.T, path string, actual, expected any, tolerance float64) {
	t.Helper()
	switch expected := expected.(type) {
	case map[string]any:
		object, _ := actual.(map[string]any)
		for key, element := range expected {
			compareJSON(t, path+"."+key, object[key], element, tolerance)
		}
		return
	case []any:
		if array, ok := actual.([]any); ok && len(array) == len(expected) {
			for index, element := range expected {
				compareJSON(t, fmt.Sprintf("%s[%d]", path, index), array[index], element, tolerance)
			}
			return
		}
	case float64:
		if number, ok := actual.(float64); ok && math.Abs(number-expected) <= tolerance*(1+math.Abs(expected)) {
			return
		}
	default:
		if actual == expected {
			return
		}
	}
	t.Errorf("%s is %v; expected %v", path, actual, expected)
}

// The stored iterate is optimal, so a solve that reads all of it needs no iterations.
func (c commandRunner) checkWarmStarts(t *testing.T) {
	for _, name := range []string{"bounded", "quadratic"} {
		file := name + "-result.json"
		expected := parseJSON(t, readFile(t, c.directory, file))
		expected["iterations"] = 0.0
		for _, key := range []string{"seconds", "errors", "method", "factorizations", "notes"} {
			delete(expected, key)
		}
		actual := parseJSON(t, c.runCommand(t, "solve "+name+".lp --json --warm-start "+file))
		compareJSON(t, file, actual, expected, 1e-6)
	}
}

func (c commandRunner) checkPredictions(t *testing.T) {
	for _, name := range releasedModels {
		expected := parseJSON(t, readFile(t, c.directory, name+"-predictions.json"))
		delete(expected, "seconds")
		delete(expected, "notes")
		actual := parseJSON(t, c.runCommand(t, "predict "+name+".json table.csv --missing impute --json"))
		compareJSON(t, name, actual, expected, 1e-12)
	}
}
