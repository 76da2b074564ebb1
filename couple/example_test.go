package couple_test

import (
	"context"
	"fmt"
	"log"

	"github.com/admm/admm/couple"
)

// Two bodies, each with the energy ½(T − its own temperature)², touch through a contact
// resistance. The multiplier is the heat that flows.
func ExampleRun() {
	body := func(own float64) couple.Minimizer {
		return couple.Minimizer{
			Shares: map[string]int{"T": 1},
			Prox: func(_ context.Context, target, rho couple.Fields) (couple.Fields, float64, error) {
				t := (own + rho["T"][0]*target["T"][0]) / (1 + rho["T"][0])
				return couple.Fields{"T": {t}}, (t - own) * (t - own) / 2, nil
			},
		}
	}
	result, err := couple.Run(context.Background(), couple.System{
		Members: []couple.Member{{Name: "hot", Participant: body(360)}, {Name: "cold", Participant: body(300)}},
		Fields:  map[string]couple.Field{"T": {Compliance: []float64{1}}},
	}, couple.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("hot %.1f, cold %.1f, heat %.1f\n", result.Fields["hot"]["T"], result.Fields["cold"]["T"], result.Multipliers["T"])
	// Output: hot [340.0], cold [320.0], heat [20.0]
}

// Demand falls with the price, and the price rises with demand. Calling the two in turn would diverge.
func ExampleEvaluator() {
	function := func(in, out string, f func(float64) float64) couple.Evaluator {
		return couple.Evaluator{
			Inputs: map[string]int{in: 1}, Outputs: map[string]int{out: 1},
			Evaluate: func(_ context.Context, inputs couple.Fields) (outputs, noise couple.Fields, err error) {
				return couple.Fields{out: {f(inputs[in][0])}}, nil, nil
			},
		}
	}
	result, err := couple.Run(context.Background(), couple.System{Members: []couple.Member{
		{Name: "buyers", Participant: function("price", "demand", func(price float64) float64 { return 100 - 4*price })},
		{Name: "sellers", Participant: function("demand", "price", func(demand float64) float64 { return 10 + demand/2 })},
	}}, couple.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s at the price %.2f\n", result.Status, result.Fields["sellers"]["price"][0])
	// Output: converged at the price 20.00
}
