package input

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

const (
	// This many decimal digits always fit in 64 bits.
	maxDigits = 19
	// Powers of ten up to this size are tabled. With them no result is subnormal or infinite.
	maxPower = 64
	// An exponent stops growing here, far beyond the range of a float64.
	maxExponent = 1 << 30
)

// powers[maxPower+e] is 10ᵉ as mantissa·2^exponent, with the mantissa cut off after 64 bits.
var powers = func() (powers [2*maxPower + 1]struct {
	mantissa uint64
	exponent int
}) {
	for e := range maxPower + 1 {
		ten := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(e)), nil))
		for k, exact := range map[int]*big.Rat{maxPower + e: ten, maxPower - e: new(big.Rat).Inv(ten)} {
			cut := new(big.Float).SetPrec(64).SetMode(big.ToZero).SetRat(exact)
			powers[k].exponent = cut.MantExp(nil) - 64
			powers[k].mantissa, _ = cut.SetMantExp(cut, -powers[k].exponent).Uint64()
		}
	}
	return powers
}()

// Number returns the value of text if all of it is a finite decimal number with the given decimal separator.
func Number(text []byte, decimalSeparator byte) (float64, bool) {
	value, end := ScanNumber(text, 0, decimalSeparator)
	return value, end > 0 && end == len(text)
}

// ScanNumber reads the decimal number at text[start:], correctly rounded, and
// returns where it ends. That is start if there is none, or if it overflows.
func ScanNumber(text []byte, start int, decimalSeparator byte) (value float64, end int) {
	if start >= len(text) {
		return 0, start
	}
	// Signs come at random, so they are taken without a branch.
	var negative, positive, mantissa uint64
	if text[start] == '-' {
		negative = 1
	}
	if text[start] == '+' {
		positive = 1
	}
	first := start + int(negative+positive)
	for end = first; end < len(text) && text[end]-'0' < 10; end++ {
		mantissa = 10*mantissa + uint64(text[end]-'0')
	}
	digits, exponent := end-first, 0
	if end < len(text) && text[end] == decimalSeparator {
		point := end + 1
		mantissa, end = scanDigits(text, point, mantissa)
		digits, exponent = digits+end-point, point-end
	}
	if digits == 0 {
		return 0, start
	}
	fits := digits <= maxDigits || significant(text[first:end], digits) <= maxDigits
	if end < len(text) && text[end]|0x20 == 'e' {
		exponent, end = scanExponent(text, end, exponent)
	}
	if size, sure := scale(mantissa, exponent); sure && fits {
		return math.Float64frombits(size | negative<<63), end
	}
	value, err := strconv.ParseFloat(string(bytes.Replace(text[start:end], []byte{decimalSeparator}, []byte{'.'}, 1)), 64)
	if err != nil {
		return 0, start
	}
	return value, end
}

var smallPowers = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// scanDigits appends the digits at text[i:] to mantissa, up to eight at a time.
func scanDigits(text []byte, i int, mantissa uint64) (uint64, int) {
	const eachByte = 0x0101010101010101
	for i+8 <= len(text) {
		word := binary.LittleEndian.Uint64(text[i:]) ^ '0'*eachByte
		n := bits.TrailingZeros64((word|(word+(0x80-10)*eachByte))&(0x80*eachByte)) >> 3
		word <<= uint(64 - 8*n)
		// Neighbours merge into numbers of two digits, then four, then eight.
		word = (10*word + word>>8) & 0x00ff00ff00ff00ff
		word = (100*word + word>>16) & 0x0000ffff0000ffff
		mantissa = mantissa*smallPowers[n&15] + (10000*word+word>>32)&0xffffffff
		if n < 8 {
			return mantissa, i + n
		}
		i += 8
	}
	for ; i < len(text) && text[i]-'0' < 10; i++ {
		mantissa = 10*mantissa + uint64(text[i]-'0')
	}
	return mantissa, i
}

// significant takes the leading zeros of a number off the count of its digits.
func significant(number []byte, digits int) int {
	for _, c := range number {
		if c > '0' {
			break
		}
		if c == '0' {
			digits--
		}
	}
	return digits
}

// scanExponent adds to exponent the one that follows the "e" at text[e], if one does.
func scanExponent(text []byte, e, exponent int) (sum, end int) {
	first, sign, size := e+1, int64(1), int64(0)
	if first < len(text) && (text[first] == '-' || text[first] == '+') {
		sign = ',' - int64(text[first]) // in ASCII, the comma lies between the signs
		first++
	}
	for end = first; end < len(text) && text[end]-'0' < 10; end++ {
		size = min(10*size+int64(text[end]-'0'), maxExponent)
	}
	if end == first {
		return exponent, e
	}
	return exponent + int(sign*size), end
}

// scale returns the bits of the float64 nearest to mantissa·10^exponent. The high
// word of the product with the tabled power is too low by less than 2, or by less
// than 4 once shifted, so its rounding is sure unless it lies that near a tie.
func scale(mantissa uint64, exponent int) (nearest uint64, sure bool) {
	const spare, bias = 64 - 53, 1023 + 52
	const tie, errorBound = 1 << (spare - 1), 4
	if mantissa == 0 || exponent < -maxPower || exponent > maxPower {
		return 0, mantissa == 0
	}
	power, zeros := &powers[maxPower+exponent], bits.LeadingZeros64(mantissa)
	high, _ := bits.Mul64(mantissa<<(zeros&63), power.mantissa)
	shift := int(high>>63 ^ 1)
	high <<= shift & 1
	// The leading bit of the significand, and any carry, add to the exponent field.
	field := power.exponent + 64 + spare + bias - zeros - shift - 1
	return uint64(field)<<52 + (high>>(spare-1)+1)>>1, (tie-high)%(2*tie) > errorBound
}
