package compatibility_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/config"
	"github.com/admm/admm/couple/journal"
	"github.com/admm/admm/format/model"
)

var releasedModels = []string{"lasso", "multinomial", "quantile"}

func TestReleasedModelsRoundTrip(t *testing.T) {
	for _, name := range releasedModels {
		text := readFile(t, "testdata/stored", name+".json")
		loaded, err := model.Read(strings.NewReader(text), name)
		checkError(t, err)
		written, err := loaded.Marshal()
		checkError(t, err)
		expected := parseJSON(t, text)
		delete(expected, "version") // a later writer may increment it
		compareJSON(t, name, parseJSON(t, string(written)), expected, 0)
	}
}

func readConfig(t *testing.T, name string) *config.Config {
	t.Helper()
	loaded, err := config.Read(t.Context(), filepath.Join("testdata/inputs", name), config.Options{})
	checkError(t, err)
	t.Cleanup(func() { checkError(t, loaded.Close()) })
	return loaded
}

// config.Read rejects an unknown key by name, and starts no participant. The fingerprint must not
// change, because a journal opens only with the fingerprint that it was created with.
func TestTOMLKeysAreCompatible(t *testing.T) {
	loaded := readConfig(t, "all-keys.toml")
	fingerprint := strings.TrimSpace(readFile(t, "testdata/stored/all-keys-fingerprint.txt"))
	if loaded.Fingerprint != fingerprint {
		t.Errorf("Fingerprint is %s; expected %s", loaded.Fingerprint, fingerprint)
	}
	expected := couple.Field{
		Compliance: []float64{1}, Lower: []float64{2}, Upper: []float64{4}, Start: []float64{3},
		Mapping: "nearest", Total: true,
	}
	if !reflect.DeepEqual(loaded.Fields["x"], expected) || loaded.Steps != 2 {
		t.Errorf("field x is %+v and steps is %d; expected %+v and 2", loaded.Fields["x"], loaded.Steps, expected)
	}
}

// calls.jsonl is the participants' own log of the run that wrote the journal.
func TestReleasedJournalRecallsEveryCall(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.journal")
	checkError(t, os.WriteFile(path, []byte(readFile(t, "testdata/stored/journal.txt")), 0o600))
	file, err := journal.Open(path, readConfig(t, "journal.toml").Fingerprint)
	checkError(t, err)
	defer func() { checkError(t, file.Close()) }()
	callCounts := map[string]int{}
	for line := range strings.Lines(readFile(t, "testdata/stored/calls.jsonl")) {
		var call struct {
			Member  string
			Request couple.Request
			Answer  couple.Answer
		}
		checkError(t, json.Unmarshal([]byte(line), &call))
		index := callCounts[call.Member]
		callCounts[call.Member]++
		actual, found := file.Recall(call.Member, index, call.Request)
		if !found || !reflect.DeepEqual(actual, call.Answer) {
			t.Errorf("Recall(%q, %d) = %+v, %t; expected %+v", call.Member, index, actual, found, call.Answer)
		}
	}
	for _, member := range []string{"left", "right"} {
		if actual := file.Calls(member); actual != callCounts[member] || actual == 0 {
			t.Errorf("Calls(%q) = %d; expected %d", member, actual, callCounts[member])
		}
	}
}
