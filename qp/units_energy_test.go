package qp_test

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/qp"
)

// An energySystem is a capacity expansion LP over one year, with solar, wind and gas generators, two kinds of
// storage, an emission limit and load shedding. The series have one entry for each period, and load has mean near 1.
type energySystem struct {
	load, solar, wind []float64
}

// energyUnits are the parameters of an energySystem that determine its scaling.
type energyUnits struct {
	meanLoad     float64
	sheddingCost float64 // for each unit of energy, before costFactor
	costFactor   float64 // multiplies the objective
}

// referenceEnergyUnits give a well-scaled model that sheds no load.
var referenceEnergyUnits = energyUnits{meanLoad: 1, sheddingCost: 1e4, costFactor: 1e-4}

func sampleEnergySystem(rng *rand.Rand) energySystem {
	var s energySystem
	wind := 0.4
	for period := range 12 * sampleSize(rng, 1, 4) {
		phase := 2 * math.Pi * float64(period) / 12
		wind = min(max(wind+0.15*rng.NormFloat64(), 0.05), 0.9)
		s.load = append(s.load, 1+0.2*math.Sin(phase-1)+sampleUniform(rng, -0.05, 0.05))
		s.solar = append(s.solar, max(math.Sin(phase+0.1), 0)*sampleUniform(rng, 0.4, 0.9))
		s.wind = append(s.wind, wind)
	}
	return s
}

// addModel adds the system to b, and returns the shed load of each period.
func (s energySystem) addModel(b *indexedBuilder, units energyUnits) (shedLoad []qp.Variable) {
	periodCount := len(s.load)
	hours := 8760 / float64(periodCount)
	addNonnegative := func(cost float64) qp.Variable {
		return b.addVariable().AtLeast(0).Cost(cost * units.costFactor)
	}
	addLimited := func(cost, availability float64, capacity qp.Variable) qp.Variable {
		x := addNonnegative(cost)
		addTerms(b.addRow(), v{availability, -1}, []qp.Variable{capacity, x}).AtLeast(0)
		return x
	}
	solar := addNonnegative(4e4)
	wind := addNonnegative(1e5)
	gas := addNonnegative(5e4)
	emissions := b.addRow().AtMost(0.2 * 0.1 * 8760 * units.meanLoad)
	balance := make([]qp.Row, periodCount)
	for t := range balance {
		gasOutput := addLimited(30*hours, 1, gas)
		emissions.Add(0.2*hours, gasOutput)
		shedLoad = append(shedLoad, addNonnegative(units.sheddingCost*hours))
		balance[t] = b.addRow().Add(1, gasOutput).Add(1, shedLoad[t]).Equal(s.load[t] * units.meanLoad)
		balance[t].Add(1, addLimited(0.005*hours, s.solar[t], solar))
		balance[t].Add(1, addLimited(0.0075*hours, s.wind[t], wind))
	}
	for _, storage := range []struct{ powerCost, energyCost, efficiency float64 }{{2e4, 100, 0.95}, {6e4, 5, 0.65}} {
		power := addNonnegative(storage.powerCost)
		energy := addNonnegative(storage.energyCost)
		levels := make([]qp.Variable, periodCount)
		for t := range levels {
			levels[t] = addLimited(0, 1, energy)
		}
		for t := range levels {
			charge := addLimited(0, 1, power)
			discharge := addLimited(0.005*hours, 1, power)
			balance[t].Add(1, discharge).Add(-1, charge)
			row := b.addRow().Add(0.9999, levels[t]).Add(-1, levels[(t+1)%periodCount]).Equal(0)
			row.Add(hours*storage.efficiency, charge).Add(-hours/storage.efficiency, discharge)
		}
	}
	return shedLoad
}

// computeObjective solves the system in referenceEnergyUnits, verifies the optimality conditions independently,
// and converts the objective to units. The LP is homogeneous in the load, and a solution that sheds no load stays
// optimal at any higher shedding cost. The result is NaN if the solve or a verification fails.
func (s energySystem) computeObjective(units energyUnits) float64 {
	var b indexedBuilder
	shedLoad := s.addModel(&b, referenceEnergyUnits)
	model, err := b.Model()
	if err != nil {
		return math.NaN()
	}
	result, err := qp.Solve(context.Background(), model, qp.Options{MaxIterations: userUnitsMaxIterations})
	if err != nil || !(stack(model).computeOptimalityError(result) <= 2e-6) {
		return math.NaN()
	}
	for _, shed := range shedLoad {
		if result.X[shed.Index()] > 1e-6 {
			return math.NaN()
		}
	}
	return result.Objective * units.meanLoad * units.costFactor / referenceEnergyUnits.costFactor
}

func generateEnergySystem(b *indexedBuilder, rng *rand.Rand, units energyUnits) float64 {
	system := sampleEnergySystem(rng)
	system.addModel(b, units)
	return system.computeObjective(units)
}

func generateLargeLoad(b *indexedBuilder, rng *rand.Rand, meanLoad float64) float64 {
	return generateEnergySystem(b, rng, energyUnits{meanLoad: meanLoad, sheddingCost: 5e6, costFactor: 1})
}

func generateSheddingCost(b *indexedBuilder, rng *rand.Rand, sheddingCost float64) float64 {
	return generateEnergySystem(b, rng, energyUnits{meanLoad: 5e4, sheddingCost: sheddingCost, costFactor: 1})
}

// generateMeritOrder dispatches generators with capacities of the size magnitude, and sheds load at the cost
// 1000√magnitude. In half of the instances the peak load exceeds the total capacity. The optimum dispatches the
// generators in the order of their costs.
func generateMeritOrder(b *indexedBuilder, rng *rand.Rand, magnitude float64) float64 {
	generatorCount := sampleSize(rng, 3, 10)
	capacities := sampleUniformVector(rng, generatorCount, 0.2*magnitude, magnitude)
	costs := floats.CumSum(make([]float64, generatorCount), sampleUniformVector(rng, generatorCount, 1, 20))
	sheddingCost := 1000 * math.Sqrt(magnitude)
	maxLoad := floats.Sum(capacities) * v{0.95, 1.2}[rng.IntN(2)]
	loads := sampleUniformVector(rng, sampleSize(rng, 6, 24), 0.3*maxLoad, maxLoad)
	loads[0] = maxLoad
	objective := 0.0
	for _, load := range loads {
		balance := b.addRow().Add(1, b.addVariable().AtLeast(0).Cost(sheddingCost)).Equal(load)
		for g, capacity := range capacities {
			output := b.addVariable().AtLeast(0).Cost(costs[g])
			b.addRow().Add(1, output).AtMost(capacity)
			balance.Add(1, output)
			objective += costs[g] * min(load, capacity)
			load = max(load-capacity, 0)
		}
		objective += sheddingCost * load
	}
	return objective
}
