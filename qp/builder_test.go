package qp_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/qp"
	"github.com/admm/admm/sparse"
)

func TestBuilderFillsEveryField(t *testing.T) {
	b := qp.Builder{Name: "plan"}
	b.Maximize()
	x := b.Variable("x").AtLeast(1).AtMost(4).Cost(2).Cost(1).Soft(0.5)
	y := b.Variable("y").Between(-1e20, 1e30)
	z := b.Variable("z").Equal(7)
	b.Row("range").Add(1, z).Add(2, x).Add(3, x).AtMost(9).AtLeast(-9)
	b.Row("equation").Add(0, y).Equal(2).Soft(0.25)
	b.Row("free")
	b.Quadratic(-3, x, x)
	b.Quadratic(1, y, x)
	b.Constant(5)
	got, err := b.Model()
	if err != nil {
		t.Fatal(err)
	}
	inf := math.Inf(1)
	expected := &qp.Model{
		Name: "plan", Maximize: true, Q: []float64{3, 0, 0}, Constant: 5,
		P: &sparse.Matrix{
			Rows: 3, Cols: 3, Start: []int32{0, 2, 3, 3}, Index: []int32{0, 1, 0}, Value: []float64{-6, 1, 1},
		},
		A: &sparse.Matrix{
			Rows: 3, Cols: 3, Start: []int32{0, 1, 2, 3}, Index: []int32{0, 1, 0}, Value: []float64{5, 0, 1},
		},
		RowLower: []float64{-9, 2, -inf}, RowUpper: []float64{9, 2, inf}, RowCompliance: []float64{0, 0.25, 0},
		Lower: []float64{1, -inf, 7}, Upper: []float64{4, inf, 7}, BoundCompliance: []float64{0.5, 0, 0},
		Variables: []string{"x", "y", "z"}, Rows: []string{"range", "equation", "free"},
	}
	x.AtLeast(3).Cost(8).Soft(9) // must not reach the model already made
	if !reflect.DeepEqual(got, expected) {
		t.Errorf("got %+v\nwant %+v", got, expected)
	}
	if found, ok := b.FindVariable("y"); !ok || found != y {
		t.Errorf("FindVariable(y) = %v, %v", found, ok)
	}
	if _, ok := b.FindRow("y"); ok {
		t.Error("found a row by a variable's name")
	}
}

func TestBuilderNamesEachMistake(t *testing.T) {
	var other qp.Builder
	foreign, nan, inf := other.Variable("x"), math.NaN(), math.Inf(1)
	for expected, mistake := range map[string]func(*qp.Builder, qp.Variable, qp.Row){
		`variable "x": the name is declared twice`: func(b *qp.Builder, _ qp.Variable, _ qp.Row) { b.Variable("x") },
		`row "r": the name is declared twice`:      func(b *qp.Builder, _ qp.Variable, _ qp.Row) { b.Row("r") },
		`variable "x": no value is at most NaN`:    func(_ *qp.Builder, x qp.Variable, _ qp.Row) { x.AtMost(nan) },
		`row "r": no value is at least +Inf`:       func(_ *qp.Builder, _ qp.Variable, r qp.Row) { r.Equal(inf) },
		`variable "x": the cost is +Inf`: func(_ *qp.Builder, x qp.Variable, _ qp.Row) {
			x.Cost(1e308).Cost(1e308)
		},
		`row "r": the compliance is -1`:          func(_ *qp.Builder, _ qp.Variable, r qp.Row) { r.Soft(-1) },
		`row "r": the coefficient of "x" is NaN`: func(_ *qp.Builder, x qp.Variable, r qp.Row) { r.Add(nan, x) },
		`row "r": a term has a variable that`:    func(_ *qp.Builder, _ qp.Variable, r qp.Row) { r.Add(1, foreign) },
		`a quadratic term has a variable that`: func(b *qp.Builder, x qp.Variable, _ qp.Row) {
			b.Quadratic(1, x, qp.Variable{})
		},
		`"x" * "x" in the objective is +Inf`: func(b *qp.Builder, x qp.Variable, _ qp.Row) {
			b.Quadratic(inf, x, x)
		},
		`constant is NaN`: func(b *qp.Builder, _ qp.Variable, _ qp.Row) { b.Constant(nan) },
		`the sum of the rows' terms`: func(_ *qp.Builder, x qp.Variable, r qp.Row) {
			r.Add(1e308, x).Add(1e308, x)
		},
	} {
		var b qp.Builder
		mistake(&b, b.Variable("x"), b.Row("r"))
		if model, err := b.Model(); model != nil || !errors.Is(err, admm.ErrInvalid) ||
			!strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
}

func ExampleBuilder() {
	// Minimize x² + xy + 2y² − 3x subject to x + 2y ≤ 4 and x ≥ 0.
	var b qp.Builder
	x := b.Variable("x").AtLeast(0).Cost(-3)
	y := b.Variable("y")
	b.Quadratic(1, x, x)
	b.Quadratic(1, x, y)
	b.Quadratic(2, y, y)
	b.Row("budget").Add(1, x).Add(2, y).AtMost(4)

	model, err := b.Model()
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(mat.Formatted(model.P, mat.FormatMATLAB()), model.Q, model.Rows, model.RowUpper)
	// Output: [2 1; 1 4] [-3 0] [budget] [4]
}

func TestBuilderFindsEveryNameInAnyOrder(t *testing.T) {
	var b qp.Builder
	declared := map[string]qp.Variable{}
	for j := range 5000 {
		name := fmt.Sprint("v", j)
		if _, found := b.FindVariable(name); found {
			t.Fatalf("found %s before it was declared", name)
		}
		declared[name] = b.Variable(name)
	}
	check := func(name string) {
		if got, found := b.FindVariable(name); !found || got != declared[name] {
			t.Fatalf("%s is at %d, %v", name, got.Index(), found)
		}
	}
	for j := range 5000 {
		check(fmt.Sprint("v", j))
	}
	for j := range 5000 {
		check(fmt.Sprint("v", j*37%5000))
	}
}
