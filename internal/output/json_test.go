package output

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
)

func TestObjectReadsBackExactly(t *testing.T) {
	const awkward = "a\"b\\c\n\x1b[2J\u009b\u202e é \U000e0001"
	var object OrderedMap[any]
	object.Add(awkward, []string{awkward, "bad\xffbyte"})
	object.Add("v", Numbers{0.1 + 0.2, -5e-324, math.MaxFloat64, 1e21, math.NaN(), math.Inf(-1)})
	object.Add("none", Numbers(nil))
	object.Add("empty", OrderedMap[int]{})
	text, err := MarshalLine(object)
	if err != nil {
		t.Fatal(err)
	}

	var got map[string]any
	if err := json.Unmarshal(text, &got); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	want := map[string]any{
		awkward: []any{awkward, "bad\ufffdbyte"}, "none": []any{}, "empty": map[string]any{},
		"v": []any{0.1 + 0.2, -5e-324, math.MaxFloat64, 1e21, nil, nil},
	}
	if !reflect.DeepEqual(got, want) || strings.ContainsAny(string(text), "\x1b\u009b\u202e") {
		t.Errorf("got %q", text)
	}
}

func BenchmarkMillionNumbers(b *testing.B) {
	values := make([]float64, 1e6)
	for i := range values {
		values[i] = math.Sin(float64(i))
	}
	for b.Loop() {
		if _, err := MarshalLine(Numbers(values)); err != nil {
			b.Fatal(err)
		}
	}
}
