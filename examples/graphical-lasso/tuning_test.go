package main

import (
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/examples/internal/sweep"
)

func TestTheDefaultsNeedNoTuning(t *testing.T) {
	d := generate(50)
	sweep.Check(t, admm.ADMM, func(scale float64) admm.Form { return problem(d, scale) })
}
