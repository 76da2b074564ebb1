package validate_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/validate"
)

func TestErrorsNameTheEntryAndItsLimit(t *testing.T) {
	for expected, v := range map[string][]float64{
		"w has length 1, but needs 2":       {1},
		"w has length 0, but needs 2":       {},
		"w[1] is NaN; it must be a number":  {1, math.NaN()},
		"w[0] is +Inf; it must be finite":   {math.Inf(1), 1},
		"w[1] is -1; it must be at least 0": {0, -1},
		"w[1] is 3; it must be at most 2":   {2, 3},
	} {
		err := validate.VectorInRange("w", v, 2, 0, 2)
		if !errors.Is(err, admm.ErrInvalid) || !strings.HasSuffix(err.Error(), expected) {
			t.Errorf("%v gives %v, expected %q", v, err, expected)
		}
	}
}

func TestNilAndAnInfiniteLimitAreAccepted(t *testing.T) {
	lower := []float64{math.Inf(-1), 0}
	err := errors.Join(validate.Vector("w", nil, 2), validate.VectorInRange("w", lower, 2, math.Inf(-1), math.MaxFloat64))
	if err != nil {
		t.Error(err)
	}
}
