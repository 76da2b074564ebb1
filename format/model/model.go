// Package model reads and writes a fitted model as versioned JSON, which holds all
// that it takes to predict from a new table.
package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/sparse"
	"github.com/admm/admm/table"
)

const (
	// Version is what Marshal writes, and the latest that Read takes. It rises when
	// a reader that ignored a change would predict wrongly.
	Version = 1
	// MaxSize bounds a file in bytes. A table's most columns take about half of it.
	MaxSize = 1 << 30

	formatName = "admm-model"
)

// Model is an optimal fit, and the schema that turns a table into its features.
type Model struct {
	Schema *table.Schema
	Fit    *fit.Result
}

// A file is a model as JSON. Where zero is a fair value, a pointer tells it from an absent one.
type file struct {
	Format     string       `json:"format"`
	Version    int          `json:"version"`
	Loss       fit.Loss     `json:"loss"`
	Lambda     float64      `json:"lambda"`
	Objective  float64      `json:"objective"`
	Gap        float64      `json:"gap"`
	Predictors []predictor  `json:"predictors"`
	Schema     table.Schema `json:"schema"`
}

// A predictor is one linear function of the features. The multinomial loss has one for each class.
type predictor struct {
	Intercept    *float64            `json:"intercept"`
	Coefficients map[string]*float64 `json:"coefficients"`
}

// Marshal returns the model's file. It rejects a fit that is not optimal, and
// whatever Read would reject.
func (m Model) Marshal() ([]byte, error) {
	if m.Schema == nil || m.Fit == nil || m.Fit.Status != admm.Optimal {
		return nil, fmt.Errorf("%w: a model needs a schema and an optimal fit", admm.ErrInvalid)
	}
	r, features := m.Fit, m.Schema.Features()
	if c := r.Coefficients; c == nil || c.Validate() != nil || c.Rows != len(features) || c.Cols != len(r.Intercepts) {
		return nil, fmt.Errorf("%w: the fit's coefficients do not suit the schema's %d features",
			admm.ErrInvalid, len(features))
	}
	f := file{formatName, Version, r.Loss, r.Lambda, r.Objective, r.Gap, nil, *m.Schema}
	for class := range r.Intercepts {
		p := predictor{&r.Intercepts[class], map[string]*float64{}}
		indices, values := r.Coefficients.Column(class)
		for a, j := range indices {
			p.Coefficients[features[j].Name] = &values[a]
		}
		f.Predictors = append(f.Predictors, p)
	}
	if _, err := f.result(); err != nil {
		return nil, fmt.Errorf("%w: %w", admm.ErrInvalid, err)
	}
	text, err := json.MarshalIndent(f, "", " ")
	return append(text, '\n'), err
}

// Read reads and validates a model. Its errors call the file name, and those
// about the content match [admm.ErrInvalid]. It ignores keys that it does not know.
func Read(r io.Reader, name string) (Model, error) {
	var text json.RawMessage
	decoder := json.NewDecoder(io.LimitReader(input.Text(r), MaxSize))
	err := decoder.Decode(&text)
	if _, syntax := errors.AsType[*json.SyntaxError](err); err != nil && !syntax && err != io.EOF &&
		err != io.ErrUnexpectedEOF {
		return Model{}, err
	}
	var head struct {
		Format  string
		Version int
	}
	switch {
	case err == io.ErrUnexpectedEOF:
		return Model{}, input.Errorf(name, 0, "the model is cut short, or is over the limit of %d bytes", MaxSize)
	case err != nil:
		return Model{}, input.Errorf(name, 0, "not a model saved by admm fit -o: %v", err)
	case decoder.More() || json.Unmarshal(text, &head) != nil || head.Format != formatName:
		return Model{}, input.Errorf(name, 0, "not a model saved by admm fit -o")
	case head.Version < 1 || head.Version > Version:
		return Model{}, input.Errorf(name, 0, "the model has version %d, and this program reads 1 to %d",
			head.Version, Version)
	}
	var f file
	m := Model{Schema: &f.Schema}
	err = json.Unmarshal(text, &f)
	if err == nil {
		m.Fit, err = f.result()
	}
	if err != nil {
		return Model{}, input.Errorf(name, 0, "the model is damaged: %v", err)
	}
	return m, nil
}

// result validates the file and returns its fit.
func (f *file) result() (_ *fit.Result, err error) {
	if err := f.checkClasses(); err != nil {
		return nil, err
	}
	indices, err := Places(&f.Schema)
	if err != nil {
		return nil, err
	}
	r := &fit.Result{Status: admm.Optimal, Loss: f.Loss, Lambda: f.Lambda, Objective: f.Objective, Gap: f.Gap}
	var coefficients sparse.Builder
	for class, p := range f.Predictors {
		if p.Intercept == nil || p.Coefficients == nil {
			return nil, fmt.Errorf("predictor %d lacks its intercept or its coefficients", class+1)
		}
		r.Intercepts = append(r.Intercepts, *p.Intercept)
		for _, name := range slices.Sorted(maps.Keys(p.Coefficients)) {
			j, known := indices[name]
			if !known || p.Coefficients[name] == nil {
				return nil, fmt.Errorf("the coefficient of %s needs a number, and a feature in the schema",
					input.Quote(name))
			}
			coefficients.Add(j, class, *p.Coefficients[name])
		}
	}
	r.Coefficients, err = coefficients.Matrix(len(indices), len(f.Predictors))
	return r, err
}

func (f *file) checkClasses() error {
	if f.Loss.Family == "" {
		return errors.New("it names no loss")
	}
	if err := CheckClasses(&f.Schema, f.Loss); err != nil {
		return err
	}
	want := 1
	if f.Loss.Family == fit.Multinomial {
		want = len(f.Schema.Classes)
	}
	if len(f.Predictors) != want {
		return fmt.Errorf("it has %d predictors, and needs %d", len(f.Predictors), want)
	}
	return nil
}

// CheckClasses returns an error unless the schema's target has classes that suit the loss.
func CheckClasses(s *table.Schema, loss fit.Loss) error {
	n, target := len(s.Classes), input.Quote(s.Target)
	switch {
	case !loss.Classifies() && n > 0:
		return fmt.Errorf("the target %s has classes, which the %s loss does not take", target, loss)
	case !loss.Classifies():
		return nil
	case n < 2:
		return fmt.Errorf("the %s loss needs two classes, but the target %s has %d", loss, target, n)
	case n > fit.MaxClasses:
		return fmt.Errorf("the target %s has %d classes; the limit is %d", target, n, fit.MaxClasses)
	case n > 2 && loss.Family != fit.Multinomial:
		return fmt.Errorf("the %s loss takes two classes, but the target %s has %d; the multinomial loss takes more",
			loss, target, n)
	case len(slices.Compact(slices.Sorted(slices.Values(s.Classes)))) < n:
		return fmt.Errorf("the target %s lists a class twice", target)
	}
	return nil
}

// Places returns each feature's index by its name. Coefficients go by name, so two
// features that share one are an error.
func Places(s *table.Schema) (map[string]int, error) {
	features := s.Features()
	indices := make(map[string]int, len(features))
	for j, feature := range features {
		if _, taken := indices[feature.Name]; taken {
			return nil, fmt.Errorf("two features are named %s", input.Quote(feature.Name))
		}
		indices[feature.Name] = j
	}
	return indices, nil
}
