package config_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/config"
)

func ExampleFromModels() {
	ctx := context.Background()
	const dir = "../../examples/supply-chain/"
	chain, err := config.FromModels(ctx, []string{dir + "factory.lp", dir + "carrier.lp", dir + "shops.lp"})
	if err != nil {
		log.Fatal(err)
	}
	result, err := couple.Run(ctx, chain.System, couple.Options{})
	if err := errors.Join(err, chain.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, at %.0f\n", result.Status, result.Objective)
	// Output: optimal, at -23825
}
