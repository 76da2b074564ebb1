package main

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/couple"
)

const field = "temperature"

// plate is a conductor one metre wide, in layers of n square finite volumes. One edge is the
// interface, the opposite one is held at a given temperature, and the other two are insulated.
//
// Its unknowns u are the temperatures of the interface's n faces, and then those of the cells, layer
// by layer. They minimize ½uᵀKu − bᵀu, which is what lets the plate compute a proximal step.
type plate struct {
	n, layers    int
	conductivity func(y float64) float64    // W/(m·K)
	storage      float64                    // heat capacity over the time step, W/(m³·K); 0 is steady
	wall         func(y float64) float64    // K
	source       func(x, y float64) float64 // W/m³, at the distance x from the interface

	u, before []float64
	rho       []float64 // that factor was made with
	factor    mat.BandCholesky
}

func (p *plate) unknowns() int { return p.n * (p.layers + 1) }

func (p *plate) center(i int) float64 { return (float64(i) + 0.5) / float64(p.n) }

// assemble gives the entries of K's upper triangle to add, and returns b.
func (p *plate) assemble(add func(i, j int, v float64)) []float64 {
	b, n, area := make([]float64, p.unknowns()), p.n, 1/float64(p.n*p.n)
	conduct := func(i, j int, conductance float64) {
		add(i, i, conductance)
		add(j, j, conductance)
		add(i, j, -conductance)
	}
	for i := n; i < len(b); i++ {
		layer, y := i/n-1, p.center(i%n)
		k := p.conductivity(y)
		if layer == 0 {
			conduct(i-n, i, 2*k) // a face is half a cell away
		} else {
			conduct(i-n, i, k)
		}
		if i%n > 0 {
			conduct(i-1, i, p.conductivity(y-p.center(0)))
		}
		if layer == p.layers-1 {
			add(i, i, 2*k)
			b[i] += 2 * k * p.wall(y)
		}
		add(i, i, area*p.storage)
		b[i] += area * p.source(p.center(layer), y)
		if p.before != nil {
			b[i] += area * p.storage * p.before[i]
		}
	}
	return b
}

// prox solves with the Robin condition: the heat into face i is ρᵢ(targetᵢ − uᵢ).
func (p *plate) prox(_ context.Context, target, rho couple.Fields) (couple.Fields, float64, error) {
	k := mat.NewSymBandDense(p.unknowns(), p.n, nil)
	add := func(i, j int, v float64) { k.SetSymBand(i, j, k.At(i, j)+v) }
	b := p.assemble(add)
	for i, r := range rho[field] {
		add(i, i, r)
		b[i] += r * target[field][i]
	}
	if !slices.Equal(p.rho, rho[field]) {
		if !p.factor.Factorize(k) {
			return nil, 0, errors.New("the plate's matrix is not positive definite")
		}
		p.rho = slices.Clone(rho[field])
	}
	u := mat.NewVecDense(len(b), b)
	err := p.factor.SolveVecTo(u, u)
	p.u = b
	return couple.Fields{field: p.u[:p.n]}, math.NaN(), err
}

func (p *plate) member(name string) couple.Member {
	points := make(couple.Points, p.n)
	for i := range points {
		points[i] = []float64{p.center(i)}
	}
	return couple.Member{Name: name, Participant: couple.Minimizer{
		Shares:  map[string]int{field: p.n},
		Points:  map[string]couple.Points{field: points},
		Prox:    p.prox,
		Advance: func(context.Context) error { p.before = p.u; return nil },
	}}
}
