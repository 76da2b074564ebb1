package program_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/program"
)

// This is a whole adapter. A real one reads its requests from os.Stdin.
func ExampleServe() {
	heater := couple.Evaluator{
		Inputs: map[string]int{"current": 1}, Outputs: map[string]int{"heat": 1},
		Evaluate: func(_ context.Context, in couple.Fields) (outputs, noise couple.Fields, err error) {
			return couple.Fields{"heat": {in["current"][0] * in["current"][0]}}, nil, nil
		},
	}
	requests := strings.NewReader(`{"id":1,"op":"describe"}
{"id":2,"op":"evaluate","values":{"current":[3]}}
`)
	if err := program.Serve(context.Background(), heater, requests, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"id":1,"inputs":{"current":1},"outputs":{"heat":1}}
	// {"id":2,"values":{"heat":[9.0]}}
}
