package table_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/admm/admm"
	"github.com/admm/admm/format/csv"
	"github.com/admm/admm/format/libsvm"
	"github.com/admm/admm/table"
)

// parse reads CSV, or LIBSVM if the text starts with a sign. A slash between spaces ends a line.
func parse(t *testing.T, text string) (out *table.Table) {
	t.Helper()
	source, err := strings.NewReader(strings.ReplaceAll(text, " / ", "\n")), error(nil)
	if text[0] == '+' || text[0] == '-' {
		out, err = libsvm.Read(source, "t", 1)
	} else {
		out, _, err = csv.Read(source, "t", csv.Options{})
	}
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expectError(t *testing.T, err error, expected string) {
	t.Helper()
	if !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), expected) {
		t.Errorf("got %v, expected %s", err, expected)
	}
}

// show gives each feature's name, rows and values, then the target and the counts.
func show(s *table.Schema, e *table.Encoded) (text string) {
	for j, feature := range s.Features() {
		text += fmt.Sprintf("%s%v%v ", feature.Name, e.Columns[j].Rows, e.Columns[j].Values)
	}
	return text + fmt.Sprintf("y%v%v dropped %d imputed %d", s.Classes, e.Y, e.Dropped, e.Imputed)
}

func TestEncodesForTraining(t *testing.T) {
	const holes = "x,c,y / 1,a,1 / NA,a,2 / 5,,3 / 9,b,"
	for _, c := range []struct {
		text     string
		options  table.Options
		expected string
	}{
		{"x,c,y / 1,g10,5 / 2,g2,6 / 3,G2,7 / 4,g2,8", table.Options{Target: "Y"},
			"x[][1 2 3 4] c=g2[1 2 3][1 1 1] c=g10[0][1] y[][5 6 7 8] dropped 0 imputed 0"},
		{"c,y / red,1 / red.,2 / ｒｅｄ,3 / red,4 / .,5 / .,6", table.Options{Target: "y"},
			"c=.[4 5][1 1] c=red[0 1 2 3][1 1 1 1] y[][1 2 3 4 5 6] dropped 0 imputed 0"},
		{"x,y / 1,yes / 2,no", table.Options{Target: "y", Classes: true}, "x[][1 2] y[no yes][1 0] dropped 0 imputed 0"},
		{
			"zip,y / 10,1 / 9,2", table.Options{Target: "y", Categorical: []string{"zip"}},
			"zip=9[1][1] zip=10[0][1] y[][1 2] dropped 0 imputed 0",
		},
		{",id,e,x,y / 0,a,,1,2", table.Options{Target: "y", Ignore: []string{"id"}}, "x[][1] y[][2] dropped 0 imputed 0"},
		{holes, table.Options{Target: "y", Missing: table.Drop}, "x[][1] c=a[0][1] y[][1] dropped 3 imputed 0"},
		{
			holes, table.Options{Target: "y", Missing: table.Impute},
			"x[][1 3 5] c=a[0 1][1 1] c=(missing)[2][1] y[][1 2 3] dropped 1 imputed 2",
		},
		{
			"x,w,y / 1,3,0 / 5,1,0 / ,9,0", table.Options{Target: "y", Weights: "w", Missing: table.Impute},
			"x[][1 5 2] y[][0 0 0] dropped 0 imputed 1",
		},
		{
			"+1 2:nan / -1 7:3 / +1 2:4 / +1", table.Options{Classes: true, Missing: table.Drop},
			"2[1][4] 7[0][3] y[-1 1][0 1 1] dropped 1 imputed 0",
		},
	} {
		for _, overwrite := range []bool{false, true} {
			data := parse(t, c.text)
			schema := must(table.Learn(data, c.options))
			if got := show(schema, must(schema.Encode(data, table.EncodeOptions{Overwrite: overwrite}))); got != c.expected {
				t.Errorf("%s gave %s, expected %s", c.text, got, c.expected)
			}
			if !overwrite && fmt.Sprint(data) != fmt.Sprint(parse(t, c.text)) {
				t.Errorf("%s was changed", c.text)
			}
		}
	}
}

func TestNumbersAreEncodedWhereTheyLie(t *testing.T) {
	data := parse(t, "x,y / 1,1 / ,2 / 3,")
	schema := must(table.Learn(data, table.Options{Target: "y", Missing: table.Impute}))
	if e := must(schema.Encode(data, table.EncodeOptions{Overwrite: true})); &e.Columns[0].Values[0] != &data.Columns[0].Values[0] {
		t.Error("the column was copied")
	}
}

func TestAmbiguousColumnsAreRejectedUnlessRequested(t *testing.T) {
	for cells, expected := range map[string]string{
		"1 2 3O 4":                         `t:4: column "x": "3O" is not a plain finite number, though 3 of`,
		"1 inf 3":                          `t:3: column "x": "inf" is not a plain finite number`,
		"2024-01-02 2024-01-02 2024-01-03": "looks like a date",
		"1/2/24 1/2/24":                    "looks like a date",
		"$5 $5 $7":                         "looks like a formatted number",
		"5% 5% 7.5%":                       "looks like a formatted number",
		"ab cd ef gh ij":                   "looks like an ID",
	} {
		data := parse(t, "y,x / 1,"+strings.ReplaceAll(cells, " ", "\n1,"))
		_, err := table.Learn(data, table.Options{Target: "y"})
		expectError(t, err, expected)
		if schema := must(table.Learn(data, table.Options{Target: "y", Categorical: []string{"x"}})); len(schema.Columns[0].Levels) == 0 {
			t.Errorf("%s gave no categories when asked", cells)
		}
	}
}

func TestErrorsNameTheCellAndTheFlag(t *testing.T) {
	const text = "size,w,kind,y / 1,1,a,1 / NA,-1,a,2"
	for expected, options := range map[string]table.Options{
		`t:3: column "size": the cell is empty or NA (1 of the table's cells are); pass --missing drop`: {Target: "y"},
		"--target":                           {},
		`(did you mean "size"?)`:             {Target: "sise"},
		`t:3: column "size": the target is`:  {Target: "size"},
		"--loss logistic":                    {Target: "kind"},
		`t:3: column "w": the weight -1`:     {Target: "y", Weights: "w"},
		"cannot serve twice":                 {Target: "y", Weights: "y"},
		"cannot be ignored":                  {Target: "y", Ignore: []string{"y"}},
		"no column is left":                  {Target: "y", Ignore: []string{"size", "w", "kind"}},
		"missing cells take refuse, drop or": {Target: "y", Missing: "skip"},
	} {
		_, err := table.Learn(parse(t, text), options)
		expectError(t, err, expected)
	}
}

func TestPredictionMatchesColumnsByName(t *testing.T) {
	var schema table.Schema
	learned := must(table.Learn(parse(t, "x,c,y / 1,red,0 / 2,red,0 / 6,blue,0"), table.Options{Target: "y"}))
	if err := json.Unmarshal(must(json.Marshal(learned)), &schema); err != nil {
		t.Fatal(err)
	}
	fresh := parse(t, "other,C,x / u,RED,7 / v,bleu,8 / w,,")
	_, err := schema.Encode(fresh, table.EncodeOptions{Predict: true})
	expectError(t, err, `t:4: column "x": the cell is empty`)
	_, err = schema.Encode(fresh, table.EncodeOptions{Predict: true, Impute: true})
	expectError(t, err, `t:3: column "C": the category "bleu" was not seen in training (did you mean "blue"?)`)
	_, err = schema.Encode(parse(t, "c,z / red,1"), table.EncodeOptions{Predict: true})
	expectError(t, err, `there is no column "x"`)
	e := must(schema.Encode(fresh, table.EncodeOptions{Predict: true, Impute: true, AllowUnseen: true}))
	if got, expected := show(&schema, e), "x[][7 8 3] c=blue[][] c=red[0 2][1 1] y[][] dropped 0 imputed 2"; got != expected || e.Unseen != 1 {
		t.Errorf("got %s, with %d unseen", got, e.Unseen)
	}
}

// merged learns from the shards' summaries, each of which travels as JSON.
func merged(t *testing.T, options table.Options, shards ...string) (*table.Schema, error) {
	t.Helper()
	summaries := make([]table.Summary, len(shards))
	for k, shard := range shards {
		if err := json.Unmarshal(must(json.Marshal(must(table.Summarize(parse(t, shard), options)))), &summaries[k]); err != nil {
			t.Fatal(err)
		}
	}
	for k := range summaries[1:] {
		if err := summaries[0].Merge(&summaries[1+k]); err != nil {
			return nil, err
		}
	}
	return summaries[0].Schema()
}

// Integers keep the sums exact, so that schemas can be compared as they are.
func TestShardsGiveTheSchemaAndRowsOfTheWholeTable(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pick := func(cells ...string) string { return cells[rng.IntN(len(cells))] }
	for trial := range 200 {
		header, options := "x,c,w,y / ", table.Options{
			Target: "y", Weights: "w", Classes: true, Missing: table.Missing(pick("drop", "impute")),
		}
		row := func() string {
			return pick("1", "2", "7", "NA") + "," + pick("a", "A", "b", "b", "") + "," + pick("1",
				"3") + "," + pick("u", "v", "v", "") + "\n"
		}
		if trial%2 == 1 {
			header, options.Target, options.Weights = "", "", ""
			row = func() string { return pick("+1", "-1") + pick(" 2:1", " 10:3", " 9:nan", " 9:2", "") + "\n" }
		}
		var texts []string
		var shards []*table.Table
		all := header
		for range 3 {
			rows := ""
			for range 1 + rng.IntN(12) {
				rows += row()
			}
			all, texts, shards = all+rows, append(texts, header+rows), append(shards, parse(t, header+rows))
		}
		combined := parse(t, all)
		expected, err := table.Learn(combined, options)
		got, mergeErr := merged(t, options, texts...)
		if (err == nil) != (mergeErr == nil) || !reflect.DeepEqual(got, expected) {
			t.Fatalf("%q gave %+v, %v; expected %+v, %v", texts, got, mergeErr, expected, err)
		}
		if err != nil {
			continue
		}
		joined := must(table.Join(shards...))
		if got, expected := show(expected, must(expected.Encode(joined, table.EncodeOptions{}))),
			show(expected, must(expected.Encode(combined, table.EncodeOptions{}))); got != expected {
			t.Fatalf("%q joined gave %s, expected %s", texts, got, expected)
		}
	}
}

func TestInconsistentShardsAreRejected(t *testing.T) {
	options := table.Options{Target: "y"}
	_, err := merged(t, options, "x,y / 1,1", "x,y / a,1 / a,1 / a,1")
	expectError(t, err, "in another shard the column holds only numbers")
	_, err = merged(t, options, "x,y / 1,1", "z,y / 1,1")
	expectError(t, err, `there is no column "x"`)
	_, err = table.Join(parse(t, "x,y / 1,1"), parse(t, "x,z,y / 1,2,3"))
	expectError(t, err, `column "z" is not in t`)
	_, err = table.Join(parse(t, "x,y / 1,1"), parse(t, "+1 1:1"))
	expectError(t, err, "LIBSVM files cannot be shards")
}
