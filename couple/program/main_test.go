package program

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/admm/admm/couple"
)

// roleFlag makes the test binary play a participant.
const roleFlag = "-role"

func role(args ...string) []string {
	self, err := os.Executable()
	must(err)
	return append([]string{self, roleFlag}, args...)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != roleFlag {
		must(os.Setenv("GORACE", "atexit_sleep_ms=0"))
		os.Exit(m.Run())
	}
	switch args := os.Args[3:]; os.Args[2] {
	case "quadratic":
		must(Serve(context.Background(), newQuadratic(3), os.Stdin, os.Stdout))
	case "echo":
		must(Serve(context.Background(), echo{}, os.Stdin, os.Stdout))
	case "script":
		playScript(args[0], args[1:])
	case "batch":
		playBatch(args)
	case "coupler":
		_, _ = New(role("script", `{"id":1}`, "pid", "hang"), "").callTwice()
	case "sleep":
		time.Sleep(time.Minute)
	}
}

func (p *Process) callTwice() (couple.Answer, error) {
	_, _ = p.Call(context.Background(), couple.Request{Op: couple.Describe})
	return p.Call(context.Background(), couple.Request{Op: couple.Prox})
}

// newQuadratic minimizes ½(x − rest)².
func newQuadratic(rest float64) couple.Minimizer {
	return couple.Minimizer{Shares: map[string]int{"x": 1}, Prox: func(_ context.Context, target, rho couple.Fields) (couple.Fields, float64, error) {
		x := (rest + rho["x"][0]*target["x"][0]) / (1 + rho["x"][0])
		return couple.Fields{"x": {x}}, (x - rest) * (x - rest) / 2, nil
	}}
}

// echo answers with the target.
type echo struct{}

func (echo) Call(_ context.Context, r couple.Request) (couple.Answer, error) {
	return couple.Answer{Values: r.Target}, nil
}

// playScript answers describe with a line, and acts out the steps at each solver call.
func playScript(description string, steps []string) {
	described := false
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r struct {
			ID json.Number
			couple.Request
		}
		must(json.Unmarshal(lines.Bytes(), &r))
		say := func(line string) { fmt.Println(strings.ReplaceAll(line, "ID", r.ID.String())) }
		switch {
		case r.Op == couple.Describe:
			described = true
			say(description)
		case !described:
			say(`{"id":ID,"error":"not described"}`)
		case r.Op == couple.Advance:
			must(os.WriteFile("advanced", nil, 0o600))
			say(`{"id":ID}`)
		default:
			fmt.Fprintln(os.Stderr, "last words")
			for _, step := range steps {
				act(step, r.Request, say)
			}
		}
	}
	must(os.WriteFile("farewell", nil, 0o600))
}

func act(step string, r couple.Request, say func(string)) {
	switch step {
	case "die":
		os.Exit(3)
	case "quit":
		os.Exit(0)
	case "die once":
		if os.Mkdir("died", 0o700) == nil {
			os.Exit(3)
		}
	case "die after advance":
		if isFile("advanced") {
			os.Exit(3)
		}
	case "hang":
		time.Sleep(time.Minute)
	case "ignore signals":
		signal.Ignore(syscall.SIGTERM)
	case "pid":
		recordPID(os.Getpid())
	case "spawn":
		args := role("sleep")
		grandchild := exec.Command(args[0], args[1:]...)
		grandchild.Stdout, grandchild.Stderr = os.Stdout, os.Stderr
		must(grandchild.Start())
		recordPID(grandchild.Process.Pid)
	case "chatter":
		for _, out := range []io.Writer{os.Stdout, os.Stderr} {
			_, _ = io.WriteString(out, strings.Repeat("x{", 100_000)+"\n"+strings.Repeat("working\r\n", 10_000)+" {indented\n\n")
		}
	case "solve":
		a, _ := newQuadratic(3).Call(context.Background(), r)
		say(fmt.Sprintf(`{ "values" : {"x": [ %.17E ]}, "extra": [null, {"a": "}"}], "noise": null, "error": null, "id": ID }`+"\r", a.Values["x"][0]))
	default:
		say(step)
	}
}

func recordPID(pid int) {
	file, err := os.OpenFile("pids", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(err)
	_, err = fmt.Fprintln(file, pid)
	must(err)
	must(file.Close())
}

// playBatch reads "SEED X", and reports y = 1 + x/2 as Fortran would, or acts out steps.
func playBatch(args []string) {
	in, out := os.Stdin, os.Stdout
	var err error
	switch args[0] {
	case "files":
		if !isFile(args[1]) || !isFile("data/table") || isFile("out.txt") {
			panic("the call directory has unexpected contents")
		}
		in, err = os.Open(args[2])
		must(err)
		out, err = os.Create("out.txt")
		must(err)
	case "act":
		fmt.Fprint(os.Stderr, "last words")
		for _, step := range args[1:] {
			act(step, couple.Request{}, func(line string) { fmt.Println(line) })
		}
		return
	}
	var seed int
	var x float64
	_, err = fmt.Fscan(in, &seed, &x)
	must(err)
	y := strings.Replace(fmt.Sprintf("%.16E", 1+x/2), "E", "D", 1)
	_, err = fmt.Fprintf(out, "U235 run of 1000 histories\r\n RESULT = %s +/- 0.25-100\r\n seed %d\r\n", y, seed)
	must(err)
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, expected one with %q", err, part)
		}
	}
}

// anchorOfThree minimizes ½‖temperature‖².
func anchorOfThree() couple.Minimizer {
	const name = "temperature"
	return couple.Minimizer{Shares: map[string]int{name: 3}, Prox: func(_ context.Context, target, rho couple.Fields) (couple.Fields, float64, error) {
		v, objective := make([]float64, 3), 0.0
		for i, r := range rho[name] {
			v[i] = r * target[name][i] / (1 + r)
			objective += v[i] * v[i] / 2
		}
		return couple.Fields{name: v}, objective, nil
	}}
}
