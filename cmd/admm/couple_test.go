package main

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/admm/admm/couple"
)

// The server gives u = v/2 + shift, and the process v = u/2.
func TestAServedModelIsCoupledWithAProcess(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Input  [1][1]float64
			Config struct{ Shift float64 }
		}
		_ = json.NewDecoder(r.Body).Decode(&request) // a GET has no body
		_, _ = fmt.Fprintf(w, `{"protocolVersion":1.0,"models":["half"],"support":{"Evaluate":true},"inputSizes":[1],"outputSizes":[1],"output":[[%g]]}`,
			request.Input[0][0]/2+request.Config.Shift)
	}))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "run.toml")
	text := "[[participant]]\nname = 'far'\nurl = '" + server.URL + "'\ninputs = ['v']\noutputs = ['u']\nconfig.shift = 3\n" +
		"[[participant]]\nname = 'near'\ncommand = ['solver', '-in=u', '-field=v', '-size=1']\n"
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	var out, log strings.Builder
	if status := run(t.Context(), []string{"couple", path, "--json"}, &console{&out, &log}); status != exitSolved {
		t.Fatalf("exit status %d: %s", status, &log)
	}
	var result struct{ Fields map[string]couple.Fields }
	if err := json.Unmarshal([]byte(out.String()), &result); err != nil || math.Abs(result.Fields["far"]["u"][0]-4) > 1e-5 {
		t.Errorf("got %s, %v", &out, err)
	}
}
