package kkt

import (
	"context"
	"errors"
	"testing"

	"github.com/admm/admm/sparse"
)

func TestAnEndedContextStopsTheStripsBeforeTheyAreLaidOut(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := new(Blocked)
	err := s.unionPattern(ctx, sparse.Zero(2, 2), 2, []Strip{{Rows: []int32{0}, Column: 1}})
	if !errors.Is(err, context.Canceled) || s.upper != nil {
		t.Errorf("the error is %v, and the pattern %v", err, s.upper)
	}
}
