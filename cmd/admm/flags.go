package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/table"
)

// limitFlags mean the same in every command that embeds them.
type limitFlags struct {
	Tol       float64       `default:"1e-6" help:"Largest relative error of a solution."`
	TimeLimit time.Duration `placeholder:"10s" help:"Stop after this long, with the best iterate. Reading does not count."`
	MaxIter   *int          `placeholder:"N" help:"Stop after N iterations, with the best iterate."`
	Threads   int           `placeholder:"N" help:"Use at most N threads (default: all). The result does not depend on it."`
}

// Validate is called by the parser of the command line.
func (f *limitFlags) Validate() error {
	switch {
	case !(f.Tol > 0 && f.Tol < 1):
		return errors.New("--tol must lie between 0 and 1")
	case f.TimeLimit < 0:
		return errors.New("--time-limit must not be negative")
	case f.MaxIter != nil && *f.MaxIter < 1:
		return errors.New("--max-iter must be at least 1")
	case f.Threads < 0:
		return errors.New("--threads must not be negative")
	}
	return nil
}

// maxIterations returns the limit, or zero for the solver's own.
func (f *limitFlags) maxIterations() int { return valueOr(f.MaxIter, 0) }

// valueOr returns a flag's value, or absent if the flag was not given.
func valueOr[T any](flag *T, absent T) T {
	if flag == nil {
		return absent
	}
	return *flag
}

// idFlag is --id, for a command that writes one row for each row of a table.
type idFlag struct {
	ID []string `sep:"none" placeholder:"NAME" help:"Copy this column to the output, as it is spelled. Repeatable."`
}

// newOutputTable starts the output with the columns to copy. The table must have read them as text.
func (f *idFlag) newOutputTable(t *table.Table) (output.Table, error) {
	s := output.Table{Rows: t.Rows}
	for _, name := range f.ID {
		column, err := t.Column(name)
		if err != nil {
			return s, fmt.Errorf("--id: %w", err)
		}
		s.IDs = append(s.IDs, output.Field{Name: column.Name, Text: column.Text})
	}
	return s, nil
}
