package program

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/admm/admm/couple"
)

const sharesX = `{"id":ID,"shares":{"x":1}}`

func process(t testing.TB, command []string) *Process {
	p := New(command, t.TempDir())
	t.Cleanup(func() { must(p.Close()) })
	return p
}

func script(t *testing.T, description string, steps ...string) *Process {
	return process(t, role(append([]string{"script", description}, steps...)...))
}

// against couples m to a quadratic with its minimum at 1. If m has its minimum at 3, the solution is 2.
func against(t *testing.T, m couple.Member, options couple.Options) (*couple.Result, error) {
	m.Name = "child"
	return couple.Run(t.Context(), couple.System{Members: []couple.Member{m, {Name: "anchor", Participant: newQuadratic(1)}}}, options)
}

func expectConvergence(t *testing.T, m couple.Member) {
	t.Helper()
	result, err := against(t, m, couple.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if x := result.Fields["child"]["x"][0]; math.Abs(x-2) > 1e-5 {
		t.Errorf("x = %g, expected 2", x)
	}
}

func TestServedParticipantGivesTheBitsOfALocalOne(t *testing.T) {
	served, err := against(t, couple.Member{Participant: process(t, role("quadratic"))}, couple.Options{})
	must(err)
	local, err := against(t, couple.Member{Participant: newQuadratic(3)}, couple.Options{})
	must(err)
	if fmt.Sprint(served.Fields, served.Objective, served.Calls) != fmt.Sprint(local.Fields, local.Objective, local.Calls) {
		t.Errorf("served %+v, local %+v", served, local)
	}
}

func TestLogIsPassedOnAndOnlyItsEndIsKept(t *testing.T) {
	p := script(t, sharesX, "chatter", "solve")
	var live bytes.Buffer
	p.Live = &live
	expectConvergence(t, couple.Member{Participant: p})
	must(p.Close())
	if log := p.Log(); len(log) > tailBytes || !strings.HasSuffix(log, "working\n {indented") {
		t.Errorf("the log is %q", log)
	}
	if got, expected := strings.Count(live.String(), "working\r\n"), 20_000*(p.id-1); got != expected {
		t.Errorf("%d lines were passed on, expected %d", got, expected)
	}
	if !isFile(filepath.Join(p.dir, "farewell")) {
		t.Error("the program was not left to exit by itself")
	}
}

func TestErrorNamesTheParticipantAndShowsItsLog(t *testing.T) {
	for step, expected := range map[string]string{
		"die":                                            "exit status 3",
		"quit":                                           "ended without an answer (exit status 0)",
		`{"id":ID,"error":"mesh is tangled"}`:            "mesh is tangled",
		`{"id":ID,"error":{"code":7}}`:                   "code:7",
		`{"error":"no id"}`:                              "no id",
		`{"id":ID,"values":{"x":[NaN]}}`:                 `"x": expected a finite number for index 0 at column 24, found "NaN`,
		`{"id":ID,"values":{"x":[null]}}`:                `found "null`,
		`{"id":ID,"values":{"x":[1e999]}}`:               `found "1e999`,
		`{"id":ID,"values":{"x":1}}`:                     "expected an array",
		`{"id":ID,"values":{"x":[1,2]}}`:                 "has length 2",
		`{"id":ID,"values":{"y":[1]}}`:                   `lacks the field "x"`,
		`{"id":ID,"values":{"x":[1]},"objective":NaN}`:   `"objective": expected valid JSON`,
		`{"id":ID,"values":{"x":[1]},"objective":"low"}`: "JSON string",
		`{"id":ID,"values":{"x":[1`:                      "the line ends",
		`{"id":1,"values":{"x":[1]}}`:                    "has the id 1, but the request's is 2",
		`{"residual":0.5}`:                               "lacks the id 2",
		`{'residual': 0.5}`:                              "double quotes",
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			_, err := against(t, couple.Member{Participant: script(t, sharesX, step)}, couple.Options{})
			expectError(t, err, expected)
			if failure, ok := errors.AsType[*couple.ParticipantError](err); !ok || failure.Name != "child" || !strings.Contains(failure.Log, "last words") {
				t.Errorf("got %#v", err)
			}
		})
	}
}

func TestProgramThatWillNotStartIsAnError(t *testing.T) {
	for expected, command := range map[string][]string{"is empty": nil, "cannot start": {"./absent"}, "not found": {"true; absent"}} {
		_, err := against(t, couple.Member{Participant: process(t, command)}, couple.Options{})
		expectError(t, err, `"child"`, expected)
	}
}

func TestDeadlineIsAnError(t *testing.T) {
	t.Parallel()
	_, err := against(t, couple.Member{Participant: script(t, sharesX, "hang"), Timeout: time.Second}, couple.Options{})
	expectError(t, err, `"child"`, "deadline of 1s", "last words")
}

func TestBadDescriptionIsCaughtBeforeTheFirstSolve(t *testing.T) {
	for description, expected := range map[string]string{
		`{"id":ID,"shares":{"x":2}}`:                       `"x"`,
		`{"id":ID,"shares":{"z":1}}`:                       "shares nothing",
		`{"id":ID,"inputs":{"q":1},"outputs":{"x":1}}`:     "both minimizers",
		`{"id":ID,"shares":{"x":1},"start":{"x":[null]}}`:  "null",
		`{"id":ID,"shares":{"x":1},"points":{"x":[null]}}`: "null",
	} {
		p := script(t, description, "die")
		_, err := against(t, couple.Member{Participant: p}, couple.Options{})
		if expectError(t, err, expected); p.id != 1 {
			t.Errorf("%s: %d calls", description, p.id)
		}
	}
}

func TestInputThatNobodySuppliesIsCaughtBeforeTheFirstSolve(t *testing.T) {
	a := script(t, `{"id":ID,"inputs":{"x":1,"unsupplied":1},"outputs":{"y":1}}`, "die")
	b := script(t, `{"id":ID,"inputs":{"y":1},"outputs":{"x":1}}`, "die")
	_, err := couple.Run(t.Context(), couple.System{Members: []couple.Member{{Name: "a", Participant: a}, {Name: "b", Participant: b}}}, couple.Options{})
	if expectError(t, err, `"unsupplied"`); a.id != 1 || b.id != 1 {
		t.Errorf("%d and %d calls", a.id, b.id)
	}
}

func TestArgumentsPassThroughNoShell(t *testing.T) {
	const args = "$HOME; `date` * > file"
	_, err := against(t, couple.Member{Participant: script(t, sharesX, args, "die")}, couple.Options{})
	expectError(t, err, args)
}

func TestRetryRestartsADeadProgram(t *testing.T) {
	expectConvergence(t, couple.Member{Participant: script(t, sharesX, "die once", "solve"), Retries: 1})
}

func TestProgramThatHasAdvancedIsNotRestarted(t *testing.T) {
	m := couple.Member{Participant: script(t, sharesX, "die after advance", "solve"), Retries: 2}
	_, err := against(t, m, couple.Options{Steps: 2})
	expectError(t, err, "exit status 3", "earlier time steps")
}

func proxOf(size int) couple.Request {
	random := rand.New(rand.NewPCG(1, 2))
	target := make([]float64, size)
	for i := range target {
		target[i] = random.NormFloat64()
	}
	return couple.Request{Op: couple.Prox, Target: couple.Fields{"x": target}, Rho: couple.Fields{"x": slices.Repeat([]float64{math.Pi}, size)}}
}

func TestMillionNumbersComeBackExactly(t *testing.T) {
	request := proxOf(1e6)
	answer, err := process(t, role("echo")).Call(t.Context(), request)
	if err != nil || !slices.Equal(answer.Values["x"], request.Target["x"]) {
		t.Errorf("the values differ: %v", err)
	}
}

func TestServeAnswersEachLine(t *testing.T) {
	in := `{"id":"a","op":"describe","new":1}` + "\r\n\n" + `{"id":2,"op":"prox","target":{"x":[NaN]}}` + "\n" +
		`{"id":3,"op":"prox","target":{"x":[0]},"rho":{"x":[-1]}}` + "\n" + `{"id":4,"op":"advance"}`
	var out strings.Builder
	must(Serve(t.Context(), newQuadratic(3), strings.NewReader(in), &out))
	expected := regexp.MustCompile(`^{"id":"a","shares":{"x":1}}\n{"id":2,"error":".*NaN.*"}\n{"id":3,"error":".*Inf.*"}\n{"id":4}\n$`)
	if !expected.MatchString(out.String()) {
		t.Errorf("got %s", &out)
	}
}

func TestAdaptersInTheManualWork(t *testing.T) {
	manual, err := os.ReadFile("../../docs/participants.md")
	must(err)
	for language, tool := range map[string]string{"python": "python3", "c": "cc"} {
		t.Run(language, func(t *testing.T) {
			if _, err := exec.LookPath(tool); err != nil {
				t.Skipf("%s is not installed", tool)
			}
			_, code, _ := strings.Cut(string(manual), "```"+language+"\n")
			code, _, _ = strings.Cut(code, "```")
			p := process(t, []string{tool, "adapter." + language})
			must(os.WriteFile(filepath.Join(p.dir, p.command[1]), []byte(code), 0o600))
			if language == "c" {
				compile := exec.CommandContext(t.Context(), tool, "-Wall", "-Werror", "-o", "adapter", "adapter.c")
				compile.Dir, p.command = p.dir, []string{"./adapter"}
				if out, err := compile.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
			}
			result, err := couple.Run(t.Context(), couple.System{Members: []couple.Member{
				{Name: "adapter", Participant: p}, {Name: "anchor", Participant: anchorOfThree()},
			}}, couple.Options{Steps: 2})
			must(err)
			for i, x := range result.Fields["adapter"]["temperature"] {
				if expected := 150 + 5*float64(i); math.Abs(x-expected) > 1e-3 {
					t.Errorf("temperature[%d] = %g, expected %g", i, x, expected)
				}
			}
		})
	}
}

// BenchmarkCall times a whole prox call to a child that does no work: both ends' text and the pipes.
func BenchmarkCall(b *testing.B) {
	for _, size := range []int{1, 60, 1e4, 1e5, 1e6} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			p, request := process(b, role("echo")), proxOf(size)
			_, err := p.Call(b.Context(), request)
			must(err)
			for b.Loop() {
				_, err = p.Call(b.Context(), request)
				must(err)
			}
		})
	}
}
