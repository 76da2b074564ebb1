package fit_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/fit"
)

// The target is 10 + 3·x₀ + 0.5·x₁. On these orthogonal columns of unit variance,
// the lasso moves each coefficient λ toward zero.
func ExampleFit() {
	data := fit.Data{
		X: mat.NewDense(4, 2, []float64{1, 1, 1, -1, -1, 1, -1, -1}),
		Y: []float64{13.5, 12.5, 7.5, 6.5},
	}
	result, err := fit.Fit(context.Background(), data, 1, fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f + %.2f·x₀ + %.2f·x₁\n", result.Intercepts[0], result.Coefficients.At(0, 0),
		result.Coefficients.At(1, 0))
	// Output: 10.00 + 2.00·x₀ + 0.00·x₁
}

// The class is 1 where the first column is large, up to some noise.
func ExampleCrossValidate() {
	const n = 200
	x, y := mat.NewDense(n, 2, nil), make([]float64, n)
	for i := range n {
		t := float64(i)
		x.SetRow(i, []float64{math.Sin(t), math.Cos(3 * t)})
		if x.At(i, 0) > 0.5*math.Sin(t*t) {
			y[i] = 1
		}
	}
	options := fit.Options{Loss: fit.Loss{Family: fit.Logistic}}
	v, err := fit.CrossValidate(context.Background(), fit.Data{X: x, Y: y}, fit.StratifiedFolds(y, 5, 0), options)
	if err != nil {
		log.Fatal(err)
	}
	classes, _, err := v.Path[v.Best].Predict(mat.NewDense(2, 2, []float64{-0.8, 0, 0.8, 0}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(classes)
	// Output: [0 1]
}

// Neither shard alone shows the slope of y = 1 + 2x. Package cluster puts shards on other machines.
func ExampleSharded() {
	var rows fit.Sharded
	for _, x := range []float64{0, 3} {
		data := fit.Data{X: mat.NewDense(2, 1, []float64{x, x}), Y: []float64{2 * x, 2 + 2*x}}
		shard, err := fit.NewShard(fmt.Sprint("at ", x), data, fit.Folds{}, 1)
		if err != nil {
			log.Fatal(err)
		}
		rows.Shards = append(rows.Shards, shard)
	}
	result, err := rows.Fit(context.Background(), 0, fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("y = %.2f + %.2fx\n", result.Intercepts[0], result.Coefficients.At(0, 0))
	// Output: y = 1.00 + 2.00x
}
