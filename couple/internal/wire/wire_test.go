package wire

import (
	"bufio"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/admm/admm/couple"
)

func TestRequestIsTheLineOfTheProtocol(t *testing.T) {
	r := couple.Request{Op: couple.Prox, Target: couple.Fields{"b": {1, 1, 1e30}, "a": {math.Copysign(0, -1), 0}}, Rho: couple.Fields{"a": {0.5}}}
	line, err := Request{ID: []byte("2"), Request: r}.Append(nil)
	if expected := `{"id":2,"op":"prox","target":{"a":[-0.0,0.0],"b":[1.0,1.0,1.0e+30]},"rho":{"a":[0.5]}}`; string(line) != expected {
		t.Errorf("got %s, %v", line, err)
	}
}

func TestAnswersAgreeWithEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		a := Answer{ID: []byte("7"), Values: couple.Fields{}}
		for _, name := range []string{"x", `"\]`, "é\n<", ""} {
			for range 1 + random.IntN(20) {
				anySize := math.Float64frombits(random.Uint64N(math.Float64bits(math.Inf(1))))
				a.Values[name] = append(a.Values[name], anySize, random.NormFloat64(), float64(random.IntN(3)))
			}
		}
		ours, _ := a.Append(nil)
		theirs, _ := json.MarshalIndent(a, "", " ")
		var fromOurs, fromTheirs Answer
		if err := errors.Join(json.Unmarshal(ours, &fromOurs), fromTheirs.Parse(theirs)); err != nil || !reflect.DeepEqual(a, fromOurs) || !reflect.DeepEqual(a, fromTheirs) {
			t.Fatalf("%s: %v", ours, err)
		}
	}
}

type endless struct{}

func (endless) Read(text []byte) (int, error) { return len(text), nil }

func TestEndlessLineIsRejected(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills the longest line")
	}
	if _, err := ReadLine(bufio.NewReaderSize(endless{}, BufferSize), make([]byte, 0, MaxLine)); !errors.Is(err, ErrLong) {
		t.Errorf("got %v", err)
	}
}

func FuzzAcceptedAnswerCanBeWrittenAgain(f *testing.F) {
	f.Add([]byte(`{"id":1,"values":{"a\u00e9":[1,-2.5e3]},"noise":null,"objective":2,"points":{"a":[[1],[2]]},"x":[{}]}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var a Answer
		if a.Parse(line) != nil {
			return
		}
		if again, err := a.Append(nil); err != nil || !json.Valid(again) {
			t.Errorf("%q became %q: %v", line, again, err)
		}
	})
}
