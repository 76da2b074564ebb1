package input

import (
	"bytes"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestLinesSurviveAnyEndingAndAnyBlockBoundary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		want := []string{strings.Repeat("long", blockSize)}
		for range 5000 {
			want = append(want, strings.Repeat("x", random.IntN(20)))
		}
		want = append(want, "last")
		text := strings.Join(want, ending)
		short := strings.Join(want[1:], ending)
		for _, c := range []struct {
			source io.Reader
			want   []string
		}{{strings.NewReader(text), want}, {iotest.OneByteReader(strings.NewReader(short + ending)), want[1:]}} {
			var got []string
			lines := NewLines(c.source, "f")
			for line, more := lines.Next(); more; line, more = lines.Next() {
				got = append(got, line)
			}
			if !slices.Equal(got, c.want) || lines.Number != len(c.want) || lines.Err() != nil {
				t.Errorf("ending %q: %d lines for %d, error %v", ending, len(got), len(c.want), lines.Err())
			}
		}
	}
}

func TestLinePastTheLimitIsRejected(t *testing.T) {
	lines := NewLines(bytes.NewReader(make([]byte, MaxLine+1)), "f")
	if _, more := lines.Next(); more || lines.Err().Error() != "f:1: the line is longer than the limit of 64 MiB" {
		t.Errorf("got %v, %v", more, lines.Err())
	}
}

func TestSuggestOffersOnlyNearNames(t *testing.T) {
	names := slices.Values([]string{"LIM1", "LIM2", "demand", "x"})
	for word, want := range map[string]string{"LIMIT2": "LIM2", "DEMAND": "demand", "dmeand": "demand", "supply": "", "y": ""} {
		if want != "" {
			want = ` (did you mean "` + want + `"?)`
		}
		if got := Suggest(word, names); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}

func TestQuoteIsShortAndHarmless(t *testing.T) {
	if got, want := Quote("\x1b"+strings.Repeat("é", 100)), `"\x1b`+strings.Repeat("é", 39)+`"...`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
