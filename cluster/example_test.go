package cluster_test

import (
	"context"
	"fmt"
	"log"

	"github.com/admm/admm"
	"github.com/admm/admm/cluster"
)

// Three sites agree on the point nearest to all of theirs, which is the mean.
func Example() {
	ctx := context.Background()
	hub, err := cluster.StartHub(cluster.HubOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = hub.Close() }()
	job, err := cluster.Connect(ctx, cluster.Options{URL: hub.URL(), Token: hub.Token(), Job: "mean"})
	if err != nil {
		log.Fatal(err)
	}
	defer job.Close()

	// Each of these would run on its own machine, after its own Connect.
	for site, a := range map[string]float64{"north": 1, "south": 2, "west": 6} {
		block := admm.ProxFunc(func(x, v []float64, rho float64) { x[0] = (a + rho*v[0]) / (1 + rho) }) // ½(x − a)²
		go func() {
			if err := job.ServeBlock(ctx, site, "", block); err != nil {
				log.Fatal(err)
			}
		}()
	}

	blocks, err := job.Blocks(ctx, 3)
	if err != nil {
		log.Fatal(err)
	}
	result, err := admm.Solve(ctx, admm.Consensus{Blocks: blocks, Size: 1}, admm.Options{Threads: len(blocks)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v agree on %.3f\n", blocks, result.Z[0])
	// Output: [north south west] agree on 3.000
}
