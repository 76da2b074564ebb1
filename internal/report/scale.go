package report

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// This fraction of the data's span is added at each end, to keep it off the axes.
	padding = 0.03
	// Values closer than this, relatively or absolutely, are drawn as one constant.
	// Ticks between them would be mostly rounding.
	relativeSpan, absoluteSpan = 1e-11, 1e-300
	// Outside these sizes a label is shorter with an exponent.
	smallestPlain, largestPlain = 1e-3, 1e5
)

// A scale is an axis with its range, which is in powers of ten if the axis is logarithmic.
type scale struct {
	Axis
	low, high float64
}

type tick struct {
	value float64
	label string
}

// newScale keeps the marks that the axis can show, and spans them.
func newScale(axis Axis) scale {
	s := scale{axis, math.Inf(1), math.Inf(-1)}
	s.Marks = slices.DeleteFunc(slices.Clone(s.Marks), func(m Mark) bool { return !s.shows(m.At) })
	for _, m := range s.Marks {
		s.include(m.At)
	}
	return s
}

func (s *scale) shows(v float64) bool { return math.Abs(v) <= math.MaxFloat64 && (v > 0 || !s.Log) }

func (s *scale) transform(v float64) float64 {
	if s.Log {
		return math.Log10(v)
	}
	return v
}

func (s *scale) include(v float64) {
	t := s.transform(v)
	s.low, s.high = min(s.low, t), max(s.high, t)
}

// halfSpan cannot overflow, as the span can.
func (s *scale) halfSpan() float64 { return s.high/2 - s.low/2 }

// pad widens the range once all is included, and gives one to an empty or constant axis.
func (s *scale) pad() {
	if s.low > s.high {
		s.low, s.high = 0, 1
	}
	size := max(-s.low, s.high)
	if s.Log {
		size = max(size, 1)
	}
	extra := 2 * padding * s.halfSpan()
	if s.halfSpan() <= max(relativeSpan*size, absoluteSpan) {
		extra = size / 2
		if s.Log || size <= absoluteSpan {
			extra = 1
		}
	}
	s.low, s.high = max(s.low-extra, -math.MaxFloat64), min(s.high+extra, math.MaxFloat64)
}

// normalize is 0 at the low end of the axis and 1 at the high end.
func (s *scale) normalize(v float64) float64 { return (s.transform(v)/2 - s.low/2) / s.halfSpan() }

// ticks returns at most maxCount round values in the range, in rising order.
func (s *scale) ticks(maxCount int) []tick {
	if s.Whole && !s.Log {
		return linearTicks(s.low, s.high, max(1, int(min(float64(maxCount), math.Floor(s.high)-math.Ceil(s.low)+1))))
	}
	if !s.Log {
		return linearTicks(s.low, s.high, maxCount)
	}
	if s.high-s.low < 1 {
		return s.within(linearTicks(math.Pow(10, s.low), min(math.Pow(10, s.high), math.MaxFloat64), maxCount))
	}
	if ticks := s.powers(1, 1, 2, 5); len(ticks) <= maxCount {
		return ticks
	}
	for _, stride := range []int{1, 2, 3, 5, 10, 20, 50, 100, 200} {
		if ticks := s.powers(stride, 1); len(ticks) <= maxCount {
			return ticks
		}
	}
	return nil
}

func (s *scale) within(ticks []tick) []tick {
	return slices.DeleteFunc(ticks, func(t tick) bool {
		return !s.shows(t.value) || s.normalize(t.value) < 0 || s.normalize(t.value) > 1
	})
}

// powers returns the given multiples of each power of ten whose exponent the stride divides.
func (s *scale) powers(stride int, multiples ...float64) (ticks []tick) {
	for e := int(math.Floor(s.low)); float64(e) <= s.high; e++ {
		if e%stride != 0 {
			continue
		}
		for _, m := range multiples {
			ticks = append(ticks, tick{value: m * math.Pow10(e)})
		}
	}
	return labelled(s.within(ticks), decade)
}

// linearTicks returns the multiples of the finest step, 1, 2 or 5 times a power of ten, that has at most maxCount.
func linearTicks(low, high float64, maxCount int) (ticks []tick) {
	for e := decade(max((high/2-low/2)/float64(maxCount), absoluteSpan)); ; e++ {
		for _, m := range []float64{1, 2, 5} {
			step := m * math.Pow10(e)
			first, last := math.Ceil(low/step), math.Floor(high/step)
			if math.IsInf(step, 0) {
				return nil
			}
			if last-first >= float64(maxCount) {
				continue
			}
			for k := range int(last-first) + 1 {
				ticks = append(ticks, tick{value: (first + float64(k)) * step})
			}
			return labelled(ticks, func(float64) int { return e })
		}
	}
}

// decade is the exponent of v's leading digit.
func decade(v float64) int {
	_, exponent, _ := strings.Cut(strconv.FormatFloat(v, 'e', 14, 64), "e")
	e, _ := strconv.Atoi(exponent) // zero for what is not finite
	return e
}

// labelled writes all the ticks in one notation, each down to the digit of 10^lastDigit.
func labelled(ticks []tick, lastDigit func(float64) int) []tick {
	plain := !slices.ContainsFunc(ticks, func(t tick) bool {
		size := math.Abs(t.value)
		return size != 0 && (size < smallestPlain || size > largestPlain)
	})
	for i, t := range ticks {
		var text string
		switch {
		case t.value == 0:
			text = "0"
		case plain || t.value == 1:
			text = strconv.FormatFloat(t.value, 'f', max(0, -lastDigit(t.value)), 64)
		default:
			e := decade(t.value)
			digits, _, _ := strings.Cut(strconv.FormatFloat(t.value, 'e', max(0, e-lastDigit(t.value)), 64), "e")
			text = digits + "e" + strconv.Itoa(e)
		}
		ticks[i].label = strings.ReplaceAll(text, "-", "−")
	}
	return ticks
}
