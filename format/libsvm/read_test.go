package libsvm

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/table"
)

func TestReadsRowsAsTheyAreWritten(t *testing.T) {
	got, err := Read(strings.NewReader("\ufeff# a comment\r\n+1 qid:4 10:0.5\t2:-1 # why\r\n\r\n-1\n 2000000000:3 0:nan"), "a", 0)
	if err != nil {
		t.Fatal(err)
	}
	var columns []string
	for _, c := range got.Columns {
		columns = append(columns, fmt.Sprint(c.Name, c.Rows, c.Values))
	}
	want := []string{"label[] [1 -1 NaN]", "0[2] [NaN]", "2[0] [-1]", "10[0] [0.5]", "2000000000[2] [3]"}
	if !reflect.DeepEqual(columns, want) || !got.Sparse || got.Place(2, "").Line != 5 {
		t.Errorf("got %q, origins %v", columns, got.Origins)
	}
}

func TestErrorsNameTheLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":      "a: the file is empty",
		"1 1:1\n1 2:1 2:3": "a:2: the index 2 is given twice",
		"1,2 1:1":          `a:1: the label "1,2"`,
		"1 1:x":            `a:1: "1:x" is not like`,
		"1 1:":             `a:1: "1:" is not like`,
		"1 5":              `a:1: "5" is not like`,
		"1 -1:2":           `a:1: "-1:2" is not like`,
		"1 3000000000:2":   "an index up to 2147483647",
	} {
		if _, err := Read(strings.NewReader(text), "a", 0); !errors.Is(err, admm.ErrInvalid) ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestRandomRowsComeBackAtAnyThreadCount(t *testing.T) {
	const rows, columns = 20_000, 30
	rng := rand.New(rand.NewPCG(1, 2))
	want := make([]table.Column, 1+columns)
	var text []byte
	for i := range rows {
		text = fmt.Append(text, i%3)
		want[0].Name, want[0].Values = table.Label, append(want[0].Values, float64(i%3))
		for _, j := range rng.Perm(columns)[:rng.IntN(8)] {
			c, v := &want[1+j], rng.NormFloat64()
			c.Name, c.Rows, c.Values = strconv.Itoa(j), append(c.Rows, int32(i)), append(c.Values, v)
			text = fmt.Appendf(text, " %d:%v", j, v)
		}
		text = append(text, '\n')
	}
	for _, threads := range []int{1, 2, 7} {
		got, err := Read(strings.NewReader(string(text)), "a", threads)
		if err != nil || len(text) < 2*input.BlockSize || !reflect.DeepEqual(got.Columns, want) {
			t.Errorf("%d threads gave another table: %v", threads, err)
		}
	}
}

func TestMatchesOnlyThisFormat(t *testing.T) {
	for head, want := range map[string]bool{"# c\n-1 3:1 11:1e-3\n": true, "1 qid:2 1:1": true, "a,b\n1 2:3": false, "1 12:30,b\n": false} {
		if Matches([]byte(head)) != want {
			t.Errorf("%q: want %v", head, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("1 1:2 3:nan # c\n-1 qid:1 3:1e3\n2:1")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Read(strings.NewReader(text), "a", 1)
		var schema *table.Schema
		if err == nil {
			schema, err = table.Learn(got, table.Options{Missing: table.Impute})
		}
		if err == nil {
			_, err = schema.Encode(got, table.EncodeOptions{})
		}
		if err != nil && !errors.Is(err, admm.ErrInvalid) {
			t.Fatal(err)
		}
	})
}
