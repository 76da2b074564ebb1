package main

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

const checkout = "../.."

// A shownCommand is an indented line of the manual, with the output under it if it starts with $.
type shownCommand struct {
	line   string
	output []string
}

var (
	fencedCode     = regexp.MustCompile("(?ms)^```.*?^```")
	commandLine    = regexp.MustCompile(`^    (\$ )?((?:admm|sed|go|python|scripts/\w+) .*?)(?: +#.*)?$`)
	shellWord      = regexp.MustCompile(`'[^']*'|\S+`)
	repositoryPath = regexp.MustCompile(`^(\./)?(examples|bench|scripts|cmd)/|^\./\w`)
)

func shownCommands(page string) (commands []shownCommand) {
	transcript := false
	for line := range strings.SplitSeq(fencedCode.ReplaceAllString(page, ""), "\n") {
		match := commandLine.FindStringSubmatch(line)
		switch {
		case match != nil:
			transcript = match[1] != ""
			commands = append(commands, shownCommand{line: strings.Replace(match[2], "go run ./cmd/admm", "admm", 1)})
		case line == "":
		case transcript && strings.HasPrefix(line, "    "):
			last := &commands[len(commands)-1]
			last.output = append(last.output, line)
		default:
			transcript = false
		}
	}
	return commands
}

// TestManualsCommands follows each page in a new directory with a copy of the examples. It runs the admm
// commands whose first file is there and that need no hub, and checks the flags and paths of all.
func TestManualsCommands(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the manual's commands need a POSIX shell")
	}
	pages, err := filepath.Glob(checkout + "/docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	ran := 0
	for _, page := range append(pages, checkout+"/README.md") {
		text, err := os.ReadFile(page)
		directory := t.TempDir()
		if err := errors.Join(err, os.CopyFS(directory+"/examples", os.DirFS(checkout+"/examples"))); err != nil {
			t.Fatal(err)
		}
		for _, command := range shownCommands(string(text)) {
			t.Run(filepath.Base(page)+": "+command.line, func(t *testing.T) {
				if words := command.check(t); isRunnable(directory, words) {
					ran++
					command.run(t, directory)
				} else if command.output != nil {
					t.Error("the page shows the output of a command that cannot run")
				}
			})
		}
	}
	if ran == 0 {
		t.Error("no command was run")
	}
}

// check looks for the files of the repository that the command names, parses its flags, and returns its words.
func (c shownCommand) check(t *testing.T) (words []string) {
	for _, word := range shellWord.FindAllString(c.line, -1) {
		words = append(words, strings.Trim(word, "'"))
		if repositoryPath.MatchString(word) && !hasMatchingFile(checkout, strings.TrimSuffix(word, "/...")) {
			t.Errorf("there is no %s", word)
		}
	}
	if words[0] == "admm" {
		if _, err := kong.Must(new(commands)).Parse(words[1:]); err != nil {
			t.Error(err)
		}
	}
	return words
}

func hasMatchingFile(directory, pattern string) bool {
	found, _ := filepath.Glob(filepath.Join(directory, pattern))
	return len(found) > 0
}

func isRunnable(directory string, words []string) bool {
	if words[0] != "admm" {
		return words[0] == "sed"
	}
	return words[1] == "version" || len(words) > 2 && hasMatchingFile(directory, words[2]) &&
		!slices.Contains(words, "--hub")
}

func (c shownCommand) run(t *testing.T, directory string) {
	shell := exec.CommandContext(t.Context(), "sh", "-c", c.line)
	shell.Dir, shell.Env = directory, append(shell.Environ(), "GORACE=atexit_sleep_ms=0")
	output, err := shell.CombinedOutput()
	want := 0
	if len(c.output) > 0 && strings.Contains(c.output[0], "infeasible") {
		want = exitInfeasible
	}
	if shell.ProcessState.ExitCode() != want {
		t.Fatalf("got %v, want exit status %d:\n%s", err, want, output)
	}
	rest := strings.Split(string(output), "\n")
	for _, shown := range c.output {
		if strings.TrimSpace(shown) == "..." {
			continue
		}
		at := slices.IndexFunc(rest, func(line string) bool { return matchesTranscript(shown, line) })
		if at < 0 {
			t.Fatalf("the page shows %q, and the command prints:\n%s", shown, output)
		}
		rest = rest[at+1:]
	}
}

// matchesTranscript allows for another processor, which changes the last digits, and all of some lines.
func matchesTranscript(shown, printed string) bool {
	a, b := strings.Fields(shown), strings.Fields(printed)
	if slices.Contains([]string{"Time", "Errors", "Iterations"}, a[0]) {
		return len(b) > 0 && a[0] == b[0]
	}
	return slices.EqualFunc(a, b, func(a, b string) bool {
		x, errX := strconv.ParseFloat(strings.TrimRight(a, ",)"), 64)
		y, errY := strconv.ParseFloat(strings.TrimRight(b, ",)"), 64)
		return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 1e-3*math.Abs(x)
	})
}
