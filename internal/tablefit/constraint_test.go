package tablefit

import (
	"math"
	"reflect"
	"strings"
	"testing"
)

func TestConstraintsReadAsWritten(t *testing.T) {
	inf := math.Inf(1)
	for _, want := range []Constraint{
		{"a + b = 0", []summand{{1, "a"}, {1, "b"}}, 0, 0},
		{"-a-2*b<=-1e-3", []summand{{-1, "a"}, {-2, "b"}}, -inf, -1e-3},
		{"1.5e-2 share_* == 1", []summand{{0.015, "share_*"}}, 1, 1},
		{"a >= 2 b - c", []summand{{1, "a"}, {-2, "b"}, {1, "c"}}, 0, inf},
		{`"colour=red" + 1st floor + x[1-3] = 2`, []summand{{1, "colour=red"}, {1, "1st floor"}, {1, "x[1-3]"}}, 2, 2},
		{"0 + 1 + 2* = 3", []summand{{1, "0"}, {1, "1"}, {1, "2*"}}, 3, 3},
		{`0 <= "1"`, []summand{{1, "0"}, {-1, "1"}}, -inf, 0},
		{"a = inf", []summand{{1, "a"}, {-1, "inf"}}, 0, 0},
	} {
		var got Constraint
		if err := got.UnmarshalText([]byte(want.text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

func TestConstraintErrorsNameTheLocation(t *testing.T) {
	for text, location := range map[string]string{
		"": "its end", "a + b": "its end", "a =": "its end", "= 1": `"= 1"`, "a < 1": `"< 1"`, "a + = 1": `"+ = 1"`,
		"0 <= a <= 1": `"<= 1"`, `"a = 1`: `"\"a = 1"`, "1e999 a = 0": `"1e999 a = 0"`,
	} {
		if err := new(Constraint).UnmarshalText([]byte(text)); err == nil ||
			!strings.Contains(err.Error(), " at "+location+";") {
			t.Errorf("%q gives %v, want an error at %s", text, err, location)
		}
	}
}
