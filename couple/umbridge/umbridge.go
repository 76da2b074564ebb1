// Package umbridge makes an evaluator of a model that is served by version 1.0 of the UM-Bridge protocol.
package umbridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/internal/wire"
)

const protocolVersion = 1.0

// client follows no redirect, which would send the fields elsewhere, and has no deadline.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Model is a UM-Bridge model as a [couple.Participant]. It has no state, so Advance does nothing.
type Model struct {
	// Config, where set before the first call, is the model's own "config" object.
	Config map[string]any

	url, name       string
	inputs, outputs []string
}

// New returns the named model of the server at url. Inputs and outputs name its vectors, in order.
// An empty name stands for the server's only model.
func New(url, model string, inputs, outputs []string) *Model {
	return &Model{
		url:     strings.TrimRight(url, "/"),
		name:    model,
		inputs:  slices.Clone(inputs),
		outputs: slices.Clone(outputs),
	}
}

// query is the body of a request.
type query struct {
	Name   string         `json:"name"`
	Input  [][]float64    `json:"input,omitzero"`
	Config map[string]any `json:"config"`
}

// reply holds the keys of all the responses.
type reply struct {
	ProtocolVersion         float64
	Models                  []string
	Support                 struct{ Evaluate bool }
	InputSizes, OutputSizes []int
	Output                  []vector
	Error                   *struct{ Type, Message string }
}

// vector is an array of numbers. Servers write NaN as null, which must not become zero.
type vector []float64

func (v *vector) UnmarshalJSON(text []byte) (err error) {
	*v, err = wire.ParseNumbers(text)
	return err
}

// Call implements [couple.Participant].
func (m *Model) Call(ctx context.Context, r couple.Request) (couple.Answer, error) {
	if r.Op != couple.Describe {
		return couple.Evaluator{Evaluate: m.evaluate}.Call(ctx, r)
	}
	d, err := m.describe(ctx)
	return couple.Answer{Description: d}, err
}

func (m *Model) describe(ctx context.Context) (d couple.Description, err error) {
	if err := m.choose(ctx); err != nil {
		return d, err
	}
	var r reply
	for _, path := range []string{"ModelInfo", "InputSizes", "OutputSizes"} {
		if err := m.post(ctx, path, nil, &r); err != nil {
			return d, err
		}
	}
	if !r.Support.Evaluate {
		return d, fmt.Errorf("the model %q does not support Evaluate", m.name)
	}
	if d.Inputs, err = nameSizes("input", m.inputs, r.InputSizes); err != nil {
		return d, err
	}
	d.Outputs, err = nameSizes("output", m.outputs, r.OutputSizes)
	return d, err
}

// choose checks that the server has the model.
func (m *Model) choose(ctx context.Context) error {
	var r reply
	if err := m.send(ctx, http.MethodGet, "Info", nil, &r); err != nil {
		return err
	}
	if r.ProtocolVersion != protocolVersion {
		return fmt.Errorf("the server speaks version %g of UM-Bridge, and not %g", r.ProtocolVersion, protocolVersion)
	}
	if m.name == "" && len(r.Models) == 1 {
		m.name = r.Models[0]
	}
	if !slices.Contains(r.Models, m.name) {
		return fmt.Errorf("the server has no model %q; name one of %q", m.name, r.Models)
	}
	return nil
}

func nameSizes(kind string, names []string, sizes []int) (map[string]int, error) {
	if len(names) != len(sizes) {
		return nil, fmt.Errorf("the model's %s vectors have the sizes %v, and need one name each, but the names are %q",
			kind, sizes, names)
	}
	named := map[string]int{}
	for i, name := range names {
		if _, twice := named[name]; twice {
			return nil, fmt.Errorf("two %s vectors are named %q", kind, name)
		}
		named[name] = sizes[i]
	}
	return named, nil
}

func (m *Model) evaluate(ctx context.Context, inputs couple.Fields) (outputs, noise couple.Fields, err error) {
	vectors := make([][]float64, len(m.inputs))
	for i, name := range m.inputs {
		vectors[i] = inputs[name]
	}
	var r reply
	if err := m.post(ctx, "Evaluate", vectors, &r); err != nil {
		return nil, nil, err
	}
	if len(r.Output) != len(m.outputs) {
		return nil, nil, fmt.Errorf("it gives %d output vectors in place of %d", len(r.Output), len(m.outputs))
	}
	outputs = couple.Fields{}
	for i, name := range m.outputs {
		outputs[name] = r.Output[i]
	}
	return outputs, nil, nil
}

func (m *Model) post(ctx context.Context, path string, vectors [][]float64, r *reply) error {
	q := query{Name: m.name, Input: vectors, Config: m.Config}
	if q.Config == nil {
		q.Config = map[string]any{}
	}
	body, err := json.Marshal(q)
	if err != nil {
		return err
	}
	return m.send(ctx, http.MethodPost, path, body, r)
}

func (m *Model) send(ctx context.Context, method, path string, body []byte, r *reply) error {
	if scheme, _, _ := strings.Cut(strings.ToLower(m.url), "://"); scheme != "http" && scheme != "https" {
		return errors.New("its url must start with http:// or https://")
	}
	request, err := http.NewRequestWithContext(ctx, method, m.url+"/"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	// A server may drop an idle connection just as it is used again, and a POST is not retried.
	request.Close = true
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, wire.MaxLine+1))
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return fmt.Errorf("/%s: %w", path, err)
	}
	if len(text) > wire.MaxLine {
		return fmt.Errorf("/%s: the response is larger than the limit of %d MiB", path, wire.MaxLine>>20)
	}
	switch err := json.Unmarshal(text, r); {
	case err == nil && r.Error != nil:
		return fmt.Errorf("/%s: it answers with the error %.80q: %.1000q", path, r.Error.Type, r.Error.Message)
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("/%s: HTTP status %d: %.200q", path, response.StatusCode, text)
	case err != nil:
		return fmt.Errorf("/%s: the response %.200q is not valid: %w", path, text, err)
	}
	return nil
}
