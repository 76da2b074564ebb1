package export

import (
	"math"
	"strconv"
)

// Far is how MPS and LP files spell a bound that is absent.
const Far = 1e30

// Seventeen digits tell any two numbers apart.
const allDigits = 17

// Number returns the fewest digits that read back as v.
func Number(v float64) string {
	switch size := math.Abs(v); {
	case size == 0:
		return "0" // never -0
	case size >= 1 && size < 1e15: // whole numbers keep their digits
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// Preimage returns a number that fits: the shortest rounding of guess that does, or else a neighbour
// of guess. If none fits, it returns guess.
func Preimage(guess float64, fits func(float64) bool) (float64, bool) {
	if guess == 0 {
		return 0, fits(0)
	}
	for digits := 1; digits <= allDigits; digits++ {
		v, err := strconv.ParseFloat(strconv.FormatFloat(guess, 'g', digits, 64), 64)
		if err == nil && fits(v) {
			return v, true
		}
	}
	for _, towards := range [...]float64{0, 2 * guess} {
		if v := math.Nextafter(guess, towards); fits(v) {
			return v, true
		}
	}
	return guess, false
}
