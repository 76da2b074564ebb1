// Magnet-shield is the magnet's side of two small coupled problems. It speaks the protocol
// on standard input and output, and neutrons.py is the other side. Run either pair with
//
//	admm couple design.toml
//	admm couple heating.toml
//
// The physics is a small model, and no guide to a real machine.
package main

import (
	"context"
	"log"
	"os"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/program"
)

var roles = map[string]couple.Participant{
	"design": couple.Minimizer{
		Shares: map[string]int{"field": 1, "thickness": 1},
		Start:  couple.Fields{"field": {5}, "thickness": {0.5}},
		Prox: func(_ context.Context, target, rho couple.Fields) (couple.Fields, float64, error) {
			field, thickness := cheapestNear(spring{target["field"][0], rho["field"][0]},
				spring{target["thickness"][0], rho["thickness"][0]})
			return couple.Fields{"field": {field}, "thickness": {thickness}}, cost(field, thickness), nil
		},
	},
	"heating": couple.Evaluator{
		Inputs:  map[string]int{"flux": layers},
		Outputs: map[string]int{"field": 1},
		Start:   couple.Fields{"field": {coldField}},
		Evaluate: func(_ context.Context, inputs couple.Fields) (outputs, noise couple.Fields, err error) {
			return couple.Fields{"field": {heatedField(inputs["flux"])}}, nil, nil
		},
	},
}

func main() {
	if len(os.Args) != 2 || roles[os.Args[1]] == nil {
		log.Fatal("usage: magnet-shield design|heating")
	}
	if err := program.Serve(context.Background(), roles[os.Args[1]], os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}
