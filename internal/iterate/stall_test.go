package iterate

import (
	"math"
	"testing"
)

func TestStallCountResetsOnlyOnSufficientDecrease(t *testing.T) {
	var d StallDetector
	expected := []int{1, 2, 0, 1, 2, 0, 1, 0, 0}
	for i, value := range []float64{math.NaN(), math.Inf(1), 8, 6, 4, 3, 9, 0, -1} {
		isNewMinimum := d.RecordError(value, 0.5)
		if d.StallCount != expected[i] || isNewMinimum != (expected[i] == 0) || d.Steps != i+1 {
			t.Fatalf("RecordError(%g) = %t with %+v; expected StallCount %d", value, isNewMinimum, d, expected[i])
		}
	}
}

func TestStallDetectorIgnoresErrorsAtTheirFloor(t *testing.T) {
	var d StallDetector
	expected := []int{0, 0, 1, 0, 1}
	for i, values := range [][]float64{{8, 8}, {1, 8}, {0.1, 8}, {0.1, 1}, {0.01, 1}} {
		d.RecordErrors(values, []float64{1, 0}, 0.5)
		if d.StallCount != expected[i] {
			t.Fatalf("StallCount is %d after %v; expected %d", d.StallCount, values, expected[i])
		}
	}
}
