package main

import (
	"math"
	"os/exec"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/config"
)

// The neutron side's data, for the monolithic solves.
const (
	diffusion, source, limit = 0.02, 4e17, 1e14
	shieldPrice              = 2e5 * math.Pi * length
	thinShield, layerDepth   = 0.3, 0.025
)

// diffuse returns the flux at a distance from the slab's far side, and its integral from there.
// It integrates the diffusion equation from that side, through which no neutron enters.
func diffuse(field, depth, distance float64) (flux, integral float64) {
	at := func(distance float64) []float64 { // flux, current, integral
		var rates, flow mat.Dense
		rates.Scale(distance, mat.NewDense(3, 3, []float64{0, 1 / diffusion, 0, absorption, 0, 0, 1, 0, 0}))
		flow.Exp(&rates)
		var state mat.VecDense
		state.MulVec(&flow, mat.NewVecDense(3, []float64{2, 1, 0}))
		return state.RawVector().Data
	}
	near, here := at(depth), at(distance)
	scale := source * math.Pow(field/nominalField, 4) / (near[0]/4 + near[1]/2)
	return scale * here[0], scale * here[2]
}

func coilFlux(field float64) []float64 {
	flux := make([]float64, layers)
	for i := range flux {
		_, outer := diffuse(field, thinShield+layers*layerDepth, float64(layers-i)*layerDepth)
		_, inner := diffuse(field, thinShield+layers*layerDepth, float64(layers-i-1)*layerDepth)
		flux[i] = (outer - inner) / layerDepth
	}
	return flux
}

func monolithicHeating() float64 {
	return root(0, coldField, func(field float64) float64 { return field - heatedField(coilFlux(field)) })
}

// monolithicDesign minimizes the whole cost along the limit on the flux.
func monolithicDesign() (field, thickness, total float64) {
	design := func(thickness float64) (field, total float64) {
		flux, _ := diffuse(nominalField, thickness, 0)
		field = nominalField * math.Pow(limit/flux, 0.25)
		return field, cost(field, thickness) + shieldPrice*thickness*(2*bore+thickness)
	}
	thickness = root(0.1, 3, func(thickness float64) float64 {
		_, above := design(thickness + 1e-5)
		_, below := design(thickness - 1e-5)
		return above - below
	})
	field, total = design(thickness)
	return field, thickness, total
}

// inBothOrders runs a config with its own programs.
func inBothOrders(t *testing.T, path string, check func(*couple.Result)) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	c, err := config.Read(t.Context(), path, config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	for range 2 {
		r, err := couple.Run(t.Context(), c.System, couple.Options{})
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("%s first: %d rounds, %v", c.Members[0].Name, r.Rounds, r.Fields["magnet"])
		check(r)
		slices.Reverse(c.Members)
	}
}

func near(got, want, tolerance float64) bool { return math.Abs(got/want-1) <= tolerance }

func TestTheDesignMatchesTheMonolithicOneWithinFifteenRounds(t *testing.T) {
	field, thickness, total := monolithicDesign()
	inBothOrders(t, "design.toml", func(r *couple.Result) {
		for name, got := range r.Fields {
			if !near(got["field"][0], field, 1e-6) || !near(got["thickness"][0], thickness, 1e-6) {
				t.Errorf("%s has %v; want %g T and %g m", name, got, field, thickness)
			}
		}
		if !near(r.Objective, total, 1e-6) || r.Rounds > 15 {
			t.Errorf("$%g after %d rounds; want $%g", r.Objective, r.Rounds, total)
		}
	})
}

func TestTheHeatedFieldMatchesTheMonolithicOne(t *testing.T) {
	field := monolithicHeating()
	inBothOrders(t, "heating.toml", func(r *couple.Result) {
		if got := r.Fields["neutrons"]; !near(got["field"][0], field, 1e-6) ||
			!floats.EqualApprox(got["flux"], coilFlux(field), 4e-6) {
			t.Errorf("got %v; want %g T and %g", got, field, coilFlux(field))
		}
	})
}

func TestMonteCarloStopsAtTheNoiseFloorNearTheMonolithicSolution(t *testing.T) {
	field := monolithicHeating()
	inBothOrders(t, "montecarlo.toml", func(r *couple.Result) {
		if got := r.Fields["magnet"]["field"][0]; len(r.Noise["flux"]) != layers || !near(got, field, 0.005) {
			t.Fatalf("got %g T with the noise %v; want %g T", got, r.Noise, field)
		}
		for i, want := range coilFlux(field) {
			if got, noise := r.Fields["neutrons"]["flux"][i], r.Noise["flux"][i]; math.Abs(got-want) > 4*noise {
				t.Errorf("layer %d has %g ± %g; want %g", i, got, noise, want)
			}
		}
	})
}
