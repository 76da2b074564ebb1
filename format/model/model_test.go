package model

import (
	"bytes"
	_ "embed"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/admm/admm"
	"github.com/admm/admm/fit"
	"github.com/admm/admm/table"
)

// Users keep their models, so this file never changes.
//
//go:embed testdata/v1.json
var version1 string

func readVersion1(t *testing.T) Model {
	t.Helper()
	m, err := Read(strings.NewReader(version1), "v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestVersion1PredictsByItsFormula(t *testing.T) {
	m := readVersion1(t)
	encoded, err := m.Schema.Encode(&table.Table{Rows: 2, Columns: []table.Column{
		{Name: "colour", Codes: []int32{0, table.NoWord}, Levels: []string{"blue"}},
		{Name: "size", Values: []float64{1, math.NaN()}},
	}}, table.EncodeOptions{Predict: true})
	if err != nil {
		t.Fatal(err)
	}
	x := fit.Columns{N: encoded.Rows}
	for _, c := range encoded.Columns {
		x.Columns = append(x.Columns, fit.Column(c))
	}
	_, probabilities, err := m.Fit.Predict(x)
	if err != nil || m.Schema.Classes[1] != "yes" {
		t.Fatal(err, m.Schema.Classes)
	}
	for i, link := range []float64{-1 + 0.5*1, -1 + 0.5*4 + 2} {
		if got, want := probabilities[1][i], 1/(1+math.Exp(-link)); math.Abs(got-want) > 1e-15 {
			t.Errorf("row %d has the probability %v, want %v", i, got, want)
		}
	}
}

func TestAModelSurvivesItsFile(t *testing.T) {
	want := readVersion1(t)
	want.Fit.Intercepts[0] = math.Pi / 1e200
	text, err := want.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Read(bytes.NewReader(text), "m"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v, from\n%s", err, text)
	}
}

func TestOnlyASoundModelIsWritten(t *testing.T) {
	for name, invalidate := range map[string]func(*Model){
		"unfinished":    func(m *Model) { m.Fit.Status = admm.TimeLimit },
		"no schema":     func(m *Model) { m.Schema = nil },
		"other schema":  func(m *Model) { m.Schema.Columns = m.Schema.Columns[1:] },
		"a shared name": func(m *Model) { m.Schema.Columns[0].Name = "colour=red" },
	} {
		m := readVersion1(t)
		invalidate(&m)
		if _, err := m.Marshal(); !errors.Is(err, admm.ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{version1, "", "not a model"},
		{version1, "a,b\n1,2\n", "not a model"},
		{version1, version1 + version1, "not a model"},
		{version1, version1[:100], "cut short"},
		{`"admm-model"`, `"other"`, "not a model"},
		{`"version": 1`, `"version": 2, "loss": {}`, "version 2"},
		{`"loss": "logistic",`, ``, "no loss"},
		{`"logistic"`, `"probit"`, "probit"},
		{`"logistic"`, `"squared"`, "has classes"},
		{`"logistic"`, `"multinomial"`, "1 predictors, and needs 2"},
		{`"no", "yes"`, `"yes"`, "needs two classes"},
		{`"no", "yes"`, `"yes", "yes"`, "twice"},
		{`"intercept": -1,`, ``, "lacks its intercept"},
		{`"size": 0.5`, `"size": null`, `"size" needs a number`},
		{`"size": 0.5`, `"size": 1e999`, "1e999"},
		{`"size": 0.5`, `"height": 0.5`, `"height"`},
		{`"blue"`, `"red"`, `two features are named "colour=red"`},
	} {
		_, err := Read(strings.NewReader(strings.Replace(version1, c.old, c.replacement, 1)), "m.json")
		if !errors.Is(err, admm.ErrInvalid) || !strings.HasPrefix(err.Error(), "m.json: ") ||
			!strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gives %v, want %q", c.replacement, err, c.want)
		}
	}
}

func TestAFailedReadIsNotDamage(t *testing.T) {
	failure := errors.New("the disk failed")
	if _, err := Read(iotest.ErrReader(failure), "m.json"); !errors.Is(err, failure) || errors.Is(err, admm.ErrInvalid) {
		t.Error(err)
	}
}
