package umbridge_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/umbridge"
)

// The server here stands in for a model with one input vector and one output vector.
func ExampleNew() {
	replies := map[string]string{
		"/Info":        `{"protocolVersion":1.0,"models":["forward"]}`,
		"/ModelInfo":   `{"support":{"Evaluate":true}}`,
		"/InputSizes":  `{"inputSizes":[40]}`,
		"/OutputSizes": `{"outputSizes":[1]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, replies[r.URL.Path])
	}))
	defer server.Close()

	magnet := umbridge.New(server.URL, "forward", []string{"heat"}, []string{"field"})
	answer, err := magnet.Call(context.Background(), couple.Request{Op: couple.Describe})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Inputs, answer.Outputs)
	// Output: map[heat:40] map[field:1]
}
