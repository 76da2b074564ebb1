package main

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/sparse"
)

// network has, for each carrier, its flows' worths and a matrix with a 1 where a flow uses a link.
type network struct {
	capacity []float64
	worth    [][]float64
	routes   []mat.Matrix
}

// randomNetwork gives each carrier so many flows, over two to five links each. It is seeded.
func randomNetwork(links, carriers, flows int) network {
	rng, n := rand.New(rand.NewPCG(1, 2)), network{}
	for range links {
		n.capacity = append(n.capacity, 5+10*rng.Float64())
	}
	for range carriers {
		routes, worth := sparse.Zero(links, flows), make([]float64, flows)
		for j := range worth {
			worth[j] = 1 + 2*rng.Float64()
			hops := 2 + rng.IntN(4)
			for hop := range hops {
				// One link from each stretch of the network, so that none repeats.
				from, to := hop*links/hops, (hop+1)*links/hops
				routes.Index, routes.Value = append(routes.Index, int32(from+rng.IntN(to-from))), append(routes.Value, 1)
			}
			routes.Start[j+1] = int32(len(routes.Index))
		}
		n.worth, n.routes = append(n.worth, worth), append(n.routes, routes)
	}
	return n
}
