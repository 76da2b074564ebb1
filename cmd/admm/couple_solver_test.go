package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/admm/admm/couple"
)

// A testSolver is a participant that is written from the protocol alone. It minimizes
// ½Σ(xᵢ − center − i − step)², or evaluates out = in/2 + center.
type testSolver struct {
	field, in, fault, ledger string
	size, after, calls, step int
	center, noise            float64
}

// runTestSolver is the program of that name in the scripts.
func runTestSolver() {
	var s testSolver
	flag.StringVar(&s.field, "field", "x", "the field that it shares or supplies")
	flag.StringVar(&s.in, "in", "", "the input of an evaluator")
	flag.StringVar(&s.fault, "fault", "", "what goes wrong")
	flag.StringVar(&s.ledger, "ledger", "", "a file that gets its process id at each solver call")
	flag.IntVar(&s.size, "size", 2, "the size of its fields")
	flag.IntVar(&s.after, "after", 0, "the calls before the fault")
	flag.Float64Var(&s.center, "center", 0, "")
	flag.Float64Var(&s.noise, "noise", 0, "the standard error of an output")
	batch := flag.Bool("batch", false, "read one number, and print a report")
	flag.Parse()
	if *batch {
		text, _ := io.ReadAll(os.Stdin)
		v, _ := strconv.ParseFloat(strings.TrimSpace(strings.TrimPrefix(string(text), "power =")), 64)
		fmt.Printf("run 1 of 1\nRESULT %s\n", strings.Replace(fmt.Sprintf("%.15E", v/2+s.center), "E", "D", 1))
		return
	}
	fmt.Println("warming up")
	for requests := json.NewDecoder(os.Stdin); ; {
		var r struct {
			ID int
			couple.Request
		}
		if requests.Decode(&r) != nil {
			return
		}
		result := s.buildResponse(r.Request)
		result["id"] = r.ID
		line, _ := json.Marshal(result)
		fmt.Println(strings.ReplaceAll(string(line), `"NaN"`, "NaN"))
	}
}

func (s *testSolver) buildResponse(r couple.Request) map[string]any {
	switch {
	case r.Op == couple.Advance:
		s.step++
		return map[string]any{}
	case r.Op == couple.Describe && s.in != "":
		return map[string]any{"inputs": map[string]int{s.in: s.size}, "outputs": map[string]int{s.field: s.size}}
	case r.Op == couple.Describe:
		return map[string]any{"shares": map[string]int{s.field: s.size}}
	}
	if ledger, err := os.OpenFile(s.ledger, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err == nil {
		_, _ = fmt.Fprintln(ledger, os.Getpid())
		_ = ledger.Close()
	}
	s.calls++
	if s.calls > s.after {
		if result := s.injectFailure(); result != nil {
			return result
		}
	}
	x, noise, objective := make([]float64, s.size), make([]float64, s.size), 0.0
	for i := range x {
		noise[i] = s.noise
		if s.in != "" {
			x[i] = r.Values[s.in][i]/2 + s.center + s.noise*math.Sin(float64(s.calls*s.calls+i))
			continue
		}
		center, rho := s.center+float64(i+s.step), r.Rho[s.field][i]
		if s.fault == "one-rho" {
			rho = r.Rho[s.field][0]
		}
		x[i] = (center + rho*r.Target[s.field][i]) / (1 + rho)
		objective += (x[i] - center) * (x[i] - center) / 2
	}
	if s.noise > 0 {
		return map[string]any{"values": couple.Fields{s.field: x}, "noise": couple.Fields{s.field: noise}}
	}
	return map[string]any{"values": couple.Fields{s.field: x}, "objective": objective}
}

func (s *testSolver) injectFailure() map[string]any {
	switch s.fault {
	case "die":
		fmt.Fprintln(os.Stderr, "the mesh is\x1b[2J tangled")
		os.Exit(7)
	case "hang":
		time.Sleep(time.Minute)
	case "once":
		s.fault = ""
		return map[string]any{"error": "no licence"}
	case "error":
		return map[string]any{"error": "no licence"}
	case "nan":
		return map[string]any{"values": map[string]any{s.field: []any{1, "NaN"}}}
	case "length":
		return map[string]any{"values": couple.Fields{s.field: {1}}}
	case "drift":
		s.center++
	}
	return nil
}
