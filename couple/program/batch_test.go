package program

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/admm/admm/couple"
)

// newBatch returns y = 1 + x/2 on standard input and output. Call directories are created in an empty directory.
func newBatch(t *testing.T) *Batch {
	b := &Batch{
		Command: role("batch", "pipes"), Dir: t.TempDir(), Template: "deck",
		Inputs: map[string]int{"x": 1}, Outputs: map[string]int{"y": 1}, Values: map[string]Place{"y": {After: "RESULT"}},
	}
	must(os.WriteFile(filepath.Join(b.Dir, "deck"), []byte("\ufeff{{call}} {{ x }}\r\n"), 0o600))
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	t.Setenv("TMP", scratch)
	return b
}

func listKeptDirs() []string {
	kept, err := filepath.Glob(filepath.Join(os.TempDir(), "admm-call-*"))
	must(err)
	return kept
}

// runBatch closes the loop with x = y.
func runBatch(t *testing.T, b *Batch, timeout time.Duration) (*couple.Result, error) {
	back := couple.Evaluator{Inputs: b.Outputs, Outputs: b.Inputs, Evaluate: func(_ context.Context, in couple.Fields) (_, _ couple.Fields, _ error) {
		return couple.Fields{"x": slices.Clone(in["y"])}, nil, nil
	}}
	members := []couple.Member{{Name: "code", Participant: b, Timeout: timeout}, {Name: "back", Participant: back}}
	return couple.Run(t.Context(), couple.System{Members: members}, couple.Options{})
}

func TestBatchReachesTheFixedPointAndLeavesNothing(t *testing.T) {
	b := newBatch(t)
	b.Command, b.InputFile, b.OutputFile, b.Files = role("batch", "files", "script", "deck"), "deck", "out.txt", []string{"data/table"}
	for _, name := range []string{"script", "data/table"} {
		must(writeFile(filepath.Join(b.Dir, name), strings.NewReader(""), 0o600))
	}
	result, err := runBatch(t, b, 0)
	if err != nil || math.Abs(result.Fields["code"]["y"][0]-2) > 1e-5 || len(listKeptDirs()) > 0 {
		t.Errorf("got %+v, %v, and the directories %v", result, err, listKeptDirs())
	}
}

func TestBatchGivesNoiseAndCountsItsCalls(t *testing.T) {
	b := newBatch(t)
	b.Calls, b.Outputs["seed"], b.Values["seed"] = 40, 1, Place{After: "seed"}
	b.Noise = map[string]Place{"y": {After: "RESULT", Skip: 1}}
	for seed := 41.0; seed < 43; seed++ {
		a, err := b.Call(t.Context(), couple.Request{Op: couple.Evaluate, Values: couple.Fields{"x": {0.1}}})
		if err != nil || a.Values["y"][0] != 1.05 || a.Noise["y"][0] != 0.25e-100 || a.Values["seed"][0] != seed {
			t.Errorf("got %+v, %v", a, err)
		}
	}
}

func TestFailedBatchCallKeepsItsDirectory(t *testing.T) {
	for step, expected := range map[string]string{
		"die": "exit status 3", "hang": "deadline", "quit": `lacks the text "RESULT"`,
		"RESULT NaN 1": `stdout.txt:1: "y" has "NaN"`, "RESULT ******": `"******"`, "RESULT": "found 0 numbers",
	} {
		b := newBatch(t)
		b.Command = role("batch", "act", step)
		_, err := runBatch(t, b, time.Second)
		kept := listKeptDirs()
		if len(kept) != 1 || !isFile(filepath.Join(kept[0], stdinFile)) {
			t.Fatalf("%s: kept %v", step, kept)
		}
		expectError(t, err, `"code"`, expected, "last words", kept[0])
	}
}

func TestBatchSettingsAreChecked(t *testing.T) {
	for expected, change := range map[string]func(*Batch){
		"stays inside":     func(b *Batch) { b.InputFile = "../deck" },
		"is also an input": func(b *Batch) { b.InputFile, b.OutputFile = "a", "./a" },
		"not an output":    func(b *Batch) { b.Noise = map[string]Place{"z": {}} },
		"negative":         func(b *Batch) { b.Noise = map[string]Place{"y": {Skip: -1}} },
		"needs a location": func(b *Batch) { b.Outputs["z"] = 1 },
		"no template":      func(b *Batch) { b.Template = "" },
		"no placeholder":   func(b *Batch) { b.Inputs["z"] = 1 },
		"did not write":    func(b *Batch) { b.OutputFile = "absent" },
	} {
		b := newBatch(t)
		change(b)
		_, err := b.Call(t.Context(), couple.Request{Op: couple.Evaluate, Values: couple.Fields{"x": {1}}})
		expectError(t, err, expected)
	}
}

func TestTemplateIsFilled(t *testing.T) {
	sizes := map[string]int{"heat": 2}
	parsed, err := parseTemplate("deck", []byte("{{heat}}|{{heat:commas}}|{{heat:lines}}|{{{heat[1]}}}|{{call}} {{step}} {{1,2}}"), sizes)
	must(err)
	text, err := parsed.fill(couple.Fields{"heat": {3, 1e-7}}, 5, 2)
	if expected := "3.0 1.0e-07|3.0,1.0e-07|3.0\n1.0e-07|{1.0e-07}|5 2 {{1,2}}"; err != nil || string(text) != expected {
		t.Errorf("got %q, %v", text, err)
	}
	for text, expected := range map[string]string{"\n{{heats}}": `deck:2: the placeholder "heats" is not an input (did you mean "heat"?)`, "{{heat[2]}}": "0 to 1"} {
		_, err := parseTemplate("deck", []byte(text), sizes)
		expectError(t, err, expected)
	}
}

func TestReportIsRead(t *testing.T) {
	const table = "2nd run, k = 0.9\nfinal k = 1.25+/-0.5\ncell 1 7\ncell 10 8\nHEAT\n\nzone W error\n----\n1 1.0D+00 .1\n2 -2.5-100 .2\n3 3.q2 ****\n\ntime 9\n"
	for _, c := range []struct {
		text      string
		location  Place
		size      int
		expected  []float64
		errorText string
	}{
		{table, Place{After: "HEAT", Skip: 1, Every: 3}, 3, []float64{1, -2.5e-100, 300}, ""},
		{table, Place{After: "k =", Last: true}, 2, []float64{1.25, 0.5}, ""},
		{table, Place{After: "cell 1"}, 1, []float64{7}, ""},
		{table, Place{After: "k ="}, 1, nil, `out:1: the text "k =" is also on line 2`},
		{table, Place{After: "HEAT", Skip: 2, Every: 3}, 3, nil, `out:11: f has "****" at index 2`},
		{table, Place{After: "HEAT", Every: 3}, 4, nil, "found 3 numbers"},
		{"1,2\r\n\r\n+3.", Place{}, 3, []float64{1, 2, 3}, ""},
		{"1 2 3", Place{}, 2, nil, "found 3 numbers"},
		{"1.5-2.5 1", Place{}, 1, nil, "1.5-2.5"},
		{"1.0+400 1", Place{}, 1, nil, "1.0+400"},
		{"-nan(ind) 1", Place{}, 1, nil, "-nan"},
		{"+Infinity 1", Place{}, 1, nil, "Infinity"},
		{"N/A 1", Place{}, 1, nil, "N/A"},
	} {
		got, err := report{"out", []byte(c.text)}.read("f", c.location, c.size, c.location == Place{})
		if c.errorText != "" {
			expectError(t, err, c.errorText)
		} else if !slices.Equal(got, c.expected) {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}
