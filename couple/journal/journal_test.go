package journal_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/journal"
)

// The calls in the fixture.
var calls = []struct {
	member  string
	request couple.Request
	answer  couple.Answer
}{
	{
		"left side", couple.Request{Op: couple.Prox, Target: couple.Fields{"x": {1, 2}}, Rho: couple.Fields{"x": {3, 3}}},
		couple.Answer{Values: couple.Fields{"x": {0.1, math.Copysign(0, -1)}}, Objective: new(1.5)},
	},
	{
		"b", couple.Request{Op: couple.Evaluate, Values: couple.Fields{"heat": {4}}},
		couple.Answer{Values: couple.Fields{"y": {5e-324}}, Noise: couple.Fields{"y": {0.25}}},
	},
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func read(path string) []byte {
	text, err := os.ReadFile(path)
	must(err)
	return text
}

func fixture() []byte { return read("testdata/version1.txt") }

func write(t *testing.T, text []byte) string {
	path := filepath.Join(t.TempDir(), "run.journal")
	must(os.WriteFile(path, text, 0o600))
	return path
}

// complete saves the fixture's calls that the journal lacks, and returns how many it had.
func complete(t *testing.T, path string) (replayed int) {
	f, err := journal.Open(path, "config")
	must(err)
	for _, c := range calls {
		if _, found := f.Recall(c.member, 0, c.request); found {
			replayed++
		} else {
			must(f.Save(c.member, 0, c.request, c.answer))
		}
		if a, _ := f.Recall(c.member, 0, c.request); !reflect.DeepEqual(a, c.answer) || f.Calls(c.member) != 1 {
			t.Errorf("replayed %+v, expected %+v", a, c.answer)
		}
	}
	must(f.Close())
	return replayed
}

func TestTruncatedJournalKeepsItsCompleteRecords(t *testing.T) {
	whole := fixture()
	for length := range len(whole) + 1 {
		path := write(t, whole[:length])
		expected := max(bytes.Count(whole[:length], []byte("\n"))-1, 0)
		if got := complete(t, path); got != expected || !bytes.Equal(read(path), whole) {
			t.Fatalf("cut at %d: replayed %d, expected %d; the file became\n%s", length, got, expected, read(path))
		}
	}
}

func TestDamagedRecordCostsOnlyItsCall(t *testing.T) {
	path := write(t, bytes.Replace(fixture(), []byte("0.1"), []byte("0.7"), 1))
	if first, second := complete(t, path), complete(t, path); first != 1 || second != 2 {
		t.Errorf("replayed %d and then %d", first, second)
	}
}

func TestOnlyTheSameCallIsReplayed(t *testing.T) {
	f, err := journal.Open(write(t, fixture()), "config")
	must(err)
	defer func() { must(f.Close()) }()
	_, otherMember := f.Recall("left side", 0, calls[1].request)
	_, otherCall := f.Recall("b", 1, calls[1].request)
	_, otherBits := f.Recall("b", 0, couple.Request{Op: couple.Evaluate, Values: couple.Fields{"heat": {math.Nextafter(4, 5)}}})
	if otherMember || otherCall || otherBits {
		t.Error(otherMember, otherCall, otherBits)
	}
}

func TestOtherFilesAreRejectedAndUnchanged(t *testing.T) {
	for text, expected := range map[string]string{
		string(fixture()) + "torn": journal.ErrForeign.Error(), "admm journal 2 x\n": "format", "notes": "not a journal",
	} {
		path := write(t, []byte(text))
		_, err := journal.Open(path, "another config")
		_, created := journal.Create(path, "config")
		if err == nil || !strings.Contains(err.Error(), expected) || !errors.Is(created, fs.ErrExist) || string(read(path)) != text {
			t.Errorf("%q: got %v and %v", text, err, created)
		}
	}
}

// run couples two minimizers of ½Σwᵢ(xᵢ − rest)², which fail after a budget of calls.
func run(t *testing.T, j couple.Journal, budget int) (result *couple.Result, made int, err error) {
	member := func(name string, rest float64, w ...float64) couple.Member {
		prox := func(_ context.Context, target, rho couple.Fields) (couple.Fields, float64, error) {
			if made == budget {
				return nil, 0, errors.New("power cut")
			}
			made++
			x, objective := make([]float64, len(w)), 0.0
			for i, r := range rho["x"] {
				x[i] = (w[i]*rest + r*target["x"][i]) / (w[i] + r)
				objective += w[i] * (x[i] - rest) * (x[i] - rest) / 2
			}
			return couple.Fields{"x": x}, objective, nil
		}
		return couple.Member{Name: name, Participant: couple.Minimizer{Shares: map[string]int{"x": len(w)}, Prox: prox}}
	}
	system := couple.System{Members: []couple.Member{member("a", 1, 1, 7, 0.3), member("b", math.Pi, 20, 2, 0.1)}}
	result, err = couple.Run(t.Context(), system, couple.Options{Journal: j, Threads: 1})
	return result, made, err
}

func TestResumedRunRepeatsNoCallAndGivesTheSameBits(t *testing.T) {
	expected, total, err := run(t, nil, -1)
	must(err)
	for cut := range total {
		path := filepath.Join(t.TempDir(), "run.journal")
		f, err := journal.Create(path, "config")
		must(err)
		if _, _, err := run(t, f, cut); err == nil {
			t.Fatalf("the run needed only %d calls", cut)
		}
		must(f.Close())
		f, err = journal.Open(path, "config")
		must(err)
		got, made, err := run(t, f, -1)
		must(errors.Join(err, f.Close()))
		if made != total-cut || fmt.Sprint(got.Fields, got.Multipliers, got.Objective) != fmt.Sprint(expected.Fields, expected.Multipliers, expected.Objective) {
			t.Errorf("cut at %d of %d: made %d calls, got %+v, expected %+v", cut, total, made, got, expected)
		}
	}
}
