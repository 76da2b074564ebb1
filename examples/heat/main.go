// Heat couples two plates that touch along an edge, each with its own mesh and solver.
// Each solves with a Robin condition. The multipliers are the heat that crosses each
// face, and the compliance is the contact resistance. Temperatures are rises over ambient.
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/admm/admm/couple"
)

// heater is half a metre deep, and its conductivity varies about the given mean. It has a
// warm far wall, and a heated patch that touches the interface.
func heater(n int, conductivity float64) *plate {
	return &plate{n: n, layers: n / 2,
		conductivity: func(y float64) float64 { return conductivity * (0.4 + 1.2*y) },
		wall:         func(y float64) float64 { return 50 + 30*y },
		source: func(x, y float64) float64 {
			if x < 0.1 && math.Abs(y-0.3) < 0.1 {
				return 5000
			}
			return 0
		}}
}

// sink is a quarter of a metre deep, and has a cool far wall.
func sink(n int, conductivity float64) *plate {
	return &plate{n: n, layers: n / 4,
		conductivity: func(float64) float64 { return conductivity },
		wall:         func(y float64) float64 { return 10 * y * y },
		source:       func(_, _ float64) float64 { return 0 }}
}

// contact joins two plates through a resistance in m²·K/W. A multiplier is the heat through one
// face of the finer mesh, so the compliance is the resistance over that face's length.
func contact(first, second *plate, resistance float64) couple.System {
	return couple.System{
		Members: []couple.Member{first.member("first"), second.member("second")},
		Fields:  map[string]couple.Field{field: {Compliance: []float64{resistance * float64(max(first.n, second.n))}}},
	}
}

func show(r *couple.Result) error {
	_, err := fmt.Printf("%4d %5d %8.3f K %8.3f K %8.3f W/m\n", r.Steps, r.Calls,
		stat.Mean(r.Fields["first"][field], nil), stat.Mean(r.Fields["second"][field], nil), floats.Sum(r.Multipliers[field]))
	return err
}

func main() {
	const resistance, capacity, timeStep = 0.05, 2e6, 2e4 // m²·K/W, J/(m³·K), s
	fmt.Println("step calls heater's face  sink's   heat across")
	hot, cold := heater(60, 2), sink(36, 15)
	steady, err := couple.Run(context.Background(), contact(hot, cold, resistance), couple.Options{})
	if err == nil {
		err = show(steady)
	}
	if err != nil {
		log.Fatal(err)
	}
	hot, cold = heater(60, 2), sink(36, 15)
	hot.storage, cold.storage = capacity/timeStep, capacity/timeStep
	if _, err := couple.Run(context.Background(), contact(hot, cold, resistance),
		couple.Options{Steps: 10, StepDone: show}); err != nil {
		log.Fatal(err)
	}
}
