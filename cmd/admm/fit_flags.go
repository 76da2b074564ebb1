package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/tablefit"
	"github.com/admm/admm/table"
)

// columnFlags assign a role to the columns of a table. They convert to [tablefit.Columns].
type columnFlags struct {
	Target      string        `placeholder:"NAME" help:"The column to predict. In a LIBSVM file it is the label. Every other column is a feature."`
	Weights     string        `placeholder:"NAME" help:"The column of row weights."`
	Ignore      []string      `sep:"none" placeholder:"NAME" help:"Leave this column out. Repeatable."`
	Categorical []string      `sep:"none" placeholder:"NAME" help:"Take this column's values as categories, whatever they look like. Repeatable."`
	Missing     table.Missing `enum:"refuse,drop,impute" default:"refuse" placeholder:"drop|impute" help:"Drop the rows that have an empty or NA cell, or fill such cells. Without it, one is an error."`
}

// objectiveFlags select the loss, the penalty and the constraints. They convert to [tablefit.Objective].
type objectiveFlags struct {
	Loss            fit.Loss              `default:"squared" placeholder:"L" help:"One of squared (the default), logistic, multinomial, poisson, quantile:0.9, huber:1.35 and hinge."`
	L1Ratio         float64               `name:"l1-ratio" default:"1" placeholder:"A" help:"1 (the default) for the lasso, 0 for ridge regression, and between for the elastic net."`
	NoStandardize   bool                  `help:"Penalize the raw coefficients, not those of columns with unit variance."`
	Factor          []tablefit.ColumnRule `sep:"none" placeholder:"PATTERN=F" help:"Multiply the penalty of the matching columns by F; 0 leaves them unpenalized. Repeatable."`
	Group           []string              `sep:"none" placeholder:"PATTERN" help:"Keep or drop the matching columns together (the group lasso). Repeat it for each group."`
	GroupCategories bool                  `help:"Make a group of each categorical column's levels."`
	Nonnegative     bool                  `help:"Allow no negative coefficient."`
	Lower           []tablefit.ColumnRule `sep:"none" placeholder:"PATTERN=V" help:"Keep the matching coefficients at V or above. Repeatable."`
	Upper           []tablefit.ColumnRule `sep:"none" placeholder:"PATTERN=V" help:"Keep the matching coefficients at V or below. Repeatable."`
	Constraint      []tablefit.Constraint `sep:"none" placeholder:"'a + 2 b <= 1'" help:"A linear constraint on the coefficients, where a pattern stands for their sum. Repeatable."`
}

// searchFlags select the values of λ, and how to choose among them.
type searchFlags struct {
	Lambda         *float64 `xor:"search" placeholder:"L" help:"Fit at this λ alone."`
	Path           bool     `xor:"search" help:"Fit a path of λ, and give its last."`
	CV             *int     `xor:"search" name:"cv" placeholder:"K" help:"Choose λ from a path by K-fold cross-validation. This is the default, with K = 10."`
	Lambdas        *int     `placeholder:"N" help:"The length of the path (default: 100)."`
	LambdaMinRatio *float64 `placeholder:"R" help:"The path's last λ over its first (default: 1e-4, or 0.01 without more rows than features)."`
	OneSE          bool     `name:"one-se" help:"Choose the largest λ within one standard error of the best."`
	Seed           uint64   `placeholder:"N" help:"Seed the assignment of rows to folds (default: 0)."`
	FoldGroups     string   `xor:"folds" placeholder:"NAME" help:"Keep the rows that share a value of this column in one fold."`
	FoldColumn     string   `xor:"folds" placeholder:"NAME" help:"Make a fold of each value of this column."`
	TimeOrder      bool     `xor:"folds" help:"The rows are in time order: predict each fold from earlier rows only."`
}

func (f *searchFlags) buildSearch() *tablefit.Search {
	return &tablefit.Search{
		Lambda: f.Lambda, IsPathOnly: f.Path, OneSE: f.OneSE,
		LambdaCount: valueOr(f.Lambdas, 0), LambdaMinRatio: valueOr(f.LambdaMinRatio, 0),
		FoldCount: valueOr(f.CV, 0), Seed: f.Seed, FoldGroups: f.FoldGroups, FoldColumn: f.FoldColumn, TimeOrder: f.TimeOrder,
	}
}

// Validate is called by the parser of the command line.
func (f *objectiveFlags) Validate() error {
	some := func(rules []tablefit.ColumnRule, bad func(float64) bool) bool {
		return slices.ContainsFunc(rules, func(r tablefit.ColumnRule) bool { return bad(r.Value) })
	}
	switch {
	case !(f.L1Ratio >= 0 && f.L1Ratio <= 1):
		return errors.New("--l1-ratio must lie between 0 and 1")
	case some(f.Factor, func(v float64) bool { return v < 0 || math.IsInf(v, 1) }):
		return errors.New("--factor must be finite, and at least 0")
	case some(f.Lower, func(v float64) bool { return math.IsInf(v, 1) }),
		some(f.Upper, func(v float64) bool { return math.IsInf(v, -1) }):
		return errors.New("no coefficient can meet --lower inf or --upper -inf")
	}
	return nil
}

// Validate is called by the parser of the command line.
func (f *searchFlags) Validate() error {
	switch {
	case f.CV != nil && *f.CV < 2:
		return errors.New("--cv needs at least 2 folds")
	case f.CV != nil && f.FoldColumn != "":
		return errors.New("--fold-column gives the folds, so leave out --cv")
	case f.Lambdas != nil && (*f.Lambdas < 1 || *f.Lambdas > fit.MaxLambdas):
		return fmt.Errorf("--lambdas must lie between 1 and %d", fit.MaxLambdas)
	case f.LambdaMinRatio != nil && !(*f.LambdaMinRatio > 0 && *f.LambdaMinRatio < 1):
		return errors.New("--lambda-min-ratio must lie between 0 and 1")
	case f.Lambda != nil && (f.Lambdas != nil || f.LambdaMinRatio != nil):
		return errors.New("--lambdas and --lambda-min-ratio describe a path, so they cannot go with --lambda")
	case !f.buildSearch().IsCrossValidated() && (f.OneSE || f.TimeOrder || f.FoldGroups != "" || f.FoldColumn != ""):
		return errors.New("--one-se, --fold-groups, --fold-column and --time-order need cross-validation, so they cannot go with --lambda or --path")
	}
	return checkLambda(valueOr(f.Lambda, 0))
}
