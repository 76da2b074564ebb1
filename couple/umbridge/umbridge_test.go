package umbridge_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/umbridge"
)

// serve mocks the model y = gain·(b₀ + b₁) + a/2, whose inputs are (b, a). The answer at one path may be replaced.
func serve(t *testing.T, path string, status int, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var q struct {
			Name   string
			Input  [][]float64
			Config map[string]float64
		}
		err := json.NewDecoder(r.Body).Decode(&q)
		if r.Method == http.MethodPost && (err != nil || q.Name != "forward" || q.Config == nil) {
			t.Errorf("%s got %+v, %v", r.URL, q, err)
		}
		text := map[string]string{
			"GET /Info":         `{"protocolVersion":1.0,"models":["forward"]}`,
			"POST /ModelInfo":   `{"support":{"Evaluate":true,"Gradient":false}}`,
			"POST /InputSizes":  `{"inputSizes":[2,1]}`,
			"POST /OutputSizes": `{"outputSizes":[1]}`,
		}[r.Method+" "+r.URL.Path]
		switch {
		case r.URL.Path == path && status == 0:
			<-r.Context().Done()
		case r.URL.Path == path:
			w.Header().Set("Location", "/Info")
			w.WriteHeader(status)
			text = body
		case r.URL.Path == "/Evaluate":
			text = fmt.Sprintf(`{"output": [[%v]] }`, q.Config["gain"]*(q.Input[0][0]+q.Input[0][1])+q.Input[1][0]/2)
		}
		_, _ = io.WriteString(w, text)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// run closes the loop with a = y and b = (1, 2).
func run(t *testing.T, model *umbridge.Model) (*couple.Result, error) {
	back := couple.Evaluator{
		Inputs: map[string]int{"y": 1}, Outputs: map[string]int{"a": 1, "b": 2},
		Evaluate: func(_ context.Context, in couple.Fields) (_, _ couple.Fields, _ error) {
			return couple.Fields{"a": {in["y"][0]}, "b": {1, 2}}, nil, nil
		},
	}
	members := []couple.Member{{Name: "remote", Participant: model, Timeout: time.Second}, {Name: "back", Participant: back}}
	return couple.Run(t.Context(), couple.System{Members: members}, couple.Options{Steps: 2})
}

func TestModelReachesTheFixedPoint(t *testing.T) {
	model := umbridge.New(serve(t, "", 0, "")+"/", "", []string{"b", "a"}, []string{"y"})
	model.Config = map[string]any{"gain": 5}
	if result, err := run(t, model); err != nil || math.Abs(result.Fields["remote"]["y"][0]-30) > 1e-4 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestErrorsAreNamed(t *testing.T) {
	for _, c := range []struct {
		path           string
		status         int
		body, expected string
	}{
		{"/Info", 200, `{"protocolVersion":0.9}`, "version 0.9"},
		{"/Info", 200, `{"protocolVersion":1,"models":["other"]}`, `["other"]`},
		{"/Info", 404, `<h1>Not here</h1>`, "status 404"},
		{"/ModelInfo", 200, `{"support":{"Evaluate":false}}`, "does not support"},
		{"/InputSizes", 200, `{"inputSizes":[3]}`, "one name each"},
		{"/Evaluate", 400, `{"error":{"type":"InvalidInput","message":"too hot"}}`, "too hot"},
		{"/Evaluate", 307, ``, "status 307"},
		{"/Evaluate", 200, `{"output":[[null]]}`, "finite number"},
		{"/Evaluate", 200, `{"output": [[nan]] }`, "not valid"},
		{"/Evaluate", 200, `{"output":[[1],[2]]}`, "2 output vectors"},
		{"/Evaluate", 200, `{"output":[[1,2]]}`, "length 2"},
		{"/Evaluate", 0, ``, "deadline"},
	} {
		_, err := run(t, umbridge.New(serve(t, c.path, c.status, c.body), "forward", []string{"b", "a"}, []string{"y"}))
		if err == nil || !strings.Contains(err.Error(), c.expected) || !strings.Contains(err.Error(), `"remote"`) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestSettingsAreChecked(t *testing.T) {
	url := serve(t, "", 0, "")
	for expected, model := range map[string]*umbridge.Model{
		"http://":   umbridge.New(strings.TrimPrefix(url, "http://"), "forward", nil, nil),
		`named "a"`: umbridge.New(url, "forward", []string{"a", "a"}, []string{"y"}),
	} {
		if _, err := run(t, model); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
}
