// Methods-compared finds the currents in a grid of resistors by each of the four methods:
//
//	minimize ½Σrᵢxᵢ² + ½Σrⱼzⱼ²   subject to   Ax + Bz = supply
//
// x and z are the currents in the horizontal and the vertical wires, the constraint
// is Kirchhoff's current law, and the multipliers are minus the voltages.
//
// The more a method solves in one step, the fewer steps it takes. The method of
// multipliers solves the whole grid. ADMM solves each row of wires, then each column.
// The two dual methods apply Ohm's law to each wire alone.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"

	"github.com/google/renameio/v2/maybe"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/report"
)

const side, tolerance, maxIterations = 16, 1e-8, 10_000

var methods = []admm.Method{admm.Multipliers, admm.ADMM, admm.DualAscent, admm.Subgradient}

// problem makes two blocks of the wires, or one for the method of multipliers.
func problem(g grid, method admm.Method) (admm.Problem, error) {
	n := len(g.supply)
	if method == admm.Multipliers {
		all, a, err := g.wires(0, 2*n)
		return admm.Problem{F: all, A: a, Offset: g.supply}, err
	}
	horizontal, a, errF := g.wires(0, n)
	vertical, b, errG := g.wires(n, 2*n)
	return admm.Problem{F: horizontal, G: vertical, A: a, B: b, Offset: g.supply}, errors.Join(errF, errG)
}

// solve also returns the error that the stopping test saw at each iteration.
func solve(ctx context.Context, g grid, method admm.Method) (*admm.Result, []float64, error) {
	p, err := problem(g, method)
	if err != nil {
		return nil, nil, err
	}
	var history []float64
	result, err := admm.Solve(ctx, p, admm.Options{
		Method: method, Tolerance: tolerance, MaxIterations: maxIterations,
		Progress: func(p admm.Progress) { history = append(history, max(p.Primal, p.Dual)) },
	})
	if errors.Is(err, admm.ErrIterationLimit) {
		err = nil // being slow is an outcome to show
	}
	return result, history, err
}

func main() {
	output := flag.String("o", "methods.svg", "where to write the plot")
	flag.Parse()
	chart := report.Chart{
		Title: fmt.Sprintf("Four methods on a %d × %d grid of resistors", side, side),
		X:     report.Axis{Label: "iteration", Log: true},
		Y:     report.Axis{Label: "larger of the primal and dual errors", Log: true, Marks: []report.Mark{{Label: "tolerance", At: tolerance}}},
	}
	fmt.Printf("%-24s %-16s %10s %8s %14s\n", "method", "status", "iterations", "error", "objective")
	for _, method := range methods {
		r, history, err := solve(context.Background(), newGrid(side), method)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%-24s %-16s %10d %8.0e %14.4f\n", method, r.Status, r.Iterations, max(r.Primal, r.Dual), r.Objective)
		chart.Series = append(chart.Series, report.Series{Name: string(method), Y: history})
	}
	svg, err := chart.SVG()
	if err != nil {
		log.Fatal(err)
	}
	if err := maybe.WriteFile(*output, svg, 0o666); err != nil {
		log.Fatal(err)
	}
	fmt.Println("The plot is in", *output)
}
