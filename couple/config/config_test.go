package config_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/config"
	"github.com/admm/admm/couple/program"
	"github.com/admm/admm/couple/umbridge"
)

// first takes lines 1 to 3, and second lines 4 and 5.
const (
	first  = "[[participant]]\nname = 'a'\ncommand = ['a']\n"
	second = first + "[[participant]]\nname = 'b'\n"
	both   = second + "command = ['b']\n"
)

func read(t *testing.T, text string, kinds ...config.Kind) (*config.Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "c.toml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return config.Read(t.Context(), path, config.Options{Kinds: kinds})
}

func TestEveryKeyIsReadHoweverTheFileIsSaved(t *testing.T) {
	text := "steps = 3\n" + second + `command = ["code", "-q"]
timeout = "1h 30m"
retries = 2
inputs = { heat = 2 }
outputs.dose = 1
input_file = "in"
output_file = "out"
files = ["table"]
values.dose = { after = "DOSE", last = true, skip = 1, every = 2 }
noise.dose = "+-"
points.heat = [0, 0.5]
[[participant]]
name = "c"
url = "http://localhost:4242"
model = "forward"
inputs = ["dose"]
outputs = ["heat"]
config = { level = 2 }
[field.heat]
compliance = 0.5
lower = [0, 1.5]
upper = 9
start = 2
mapping = "radial"
total = true
`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), wide} {
		c, err := read(t, saved)
		if err != nil {
			t.Fatal(err)
		}
		batch := &program.Batch{
			Command: []string{"code", "-q"}, Dir: filepath.Dir(c.Files[0]), InputFile: "in", OutputFile: "out", Files: []string{"table"},
			Inputs: map[string]int{"heat": 2}, Outputs: map[string]int{"dose": 1}, Points: map[string]couple.Points{"heat": {{0}, {0.5}}},
			Values: map[string]program.Place{"dose": {After: "DOSE", Last: true, Skip: 1, Every: 2}}, Noise: map[string]program.Place{"dose": {After: "+-"}},
		}
		field := couple.Field{Compliance: []float64{0.5}, Lower: []float64{0, 1.5}, Upper: []float64{9}, Start: []float64{2}, Mapping: "radial", Total: true}
		server, isServer := c.Members[2].Participant.(*umbridge.Model)
		if c.Steps != 3 || !reflect.DeepEqual(c.Fields["heat"], field) || !isServer || server.Config["level"] != int64(2) ||
			!reflect.DeepEqual(c.Members[1], couple.Member{Name: "b", Participant: batch, Timeout: 90 * time.Minute, Retries: 2}) {
			t.Errorf("got %+v", c)
		}
	}
}

func TestErrorsNameTheirLineAndCause(t *testing.T) {
	for text, expected := range map[string]string{
		"":                                       "c.toml: coupling takes two",
		"[participant]\nname = 'a'":              ":1: each participant starts with [[participant]]",
		"[[participants]]":                       `:1: unknown key "participants" (did you mean "participant"?)`,
		second + "# comand =\ncomand = ['b']":    `:7: unknown key "comand" (did you mean "command"?)`,
		second + "command = 'python3 b.py'":      `:6: a command passes through no shell, so write it as an array: command = ["python3", "b.py"]`,
		second + "command = []":                  `:6: "command" must be an array`,
		second + `command = ["C:\solver"]`:       "in single quotes",
		second + "command = [“b”]":               "straight quotes",
		second:                                   ":4: a participant needs one of the keys",
		second + "url = 'localhost:4242'":        `:6: "url" must be an address`,
		first + first:                            `:5: two participants are named "a"`,
		first + "timeout = 5\n" + both:           `:4: "timeout" must be a time with its unit`,
		both + "retries = -1":                    `:7: "retries" must be a whole number`,
		both + "model = 'b.lp'":                  `:7: a participant with "command" cannot have "model"`,
		both + "template = 'in'":                 `also needs "outputs"`,
		both + "steps = 3":                       "top of the file",
		both + "outputs = ['x']":                 `:7: "outputs" must be a table`,
		both + "[field.x]\ncomplance = 1":        `:8: unknown key "complance" (did you mean "compliance"?)`,
		both + "[field.x]\nstart = [1,\n'2']":    `:8: "start" must be a number or an array`,
		both + "[field.x]\nlower = nan":          `:8: "lower" must be a number`,
		both + "[field.x]\nmapping = 'cubic'":    `:8: the mapping is "cubic"`,
		both + "[field]\nstart = 1":              "[field.temperature]",
		"a = " + strings.Repeat("{a=", 1000):     ":1: tables and arrays may nest",
		strings.Repeat("a.", 1000) + "a = 1":     ":1: tables and arrays may nest",
		strings.Repeat("#", config.MaxBytes+100): "up to 4 MiB",
	} {
		if _, err := read(t, text); !errors.Is(err, admm.ErrInvalid) || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
}

type closable struct {
	couple.Evaluator
	closed string
	job    string
}

func (c *closable) Close() error {
	c.closed = c.job
	return nil
}

func TestAnAddedKindIsOpenedAndIsClosedOnALaterError(t *testing.T) {
	remote := new(closable)
	kind := config.Kind{Key: "hub", Keys: []string{"job"}, Open: func(_ context.Context, e *config.Entry) (couple.Participant, error) {
		remote.job = e.Text("job")
		return remote, nil
	}}
	_, err := read(t, second+"hub = 'h'\njob = 'j'\n[[participant]]\nhubb = 'h'", kind)
	if err == nil || !strings.Contains(err.Error(), `did you mean "hub"`) || remote.closed != "j" {
		t.Errorf("got %v and %+v", err, remote)
	}
}

func TestTheFingerprintFollowsAModelsContent(t *testing.T) {
	model, seen := filepath.Join(t.TempDir(), "b.lp"), map[string]bool{}
	for _, cost := range []string{"1", "2", "1"} {
		if err := os.WriteFile(model, []byte("Minimize\n "+cost+" x\nSubject To\n x >= 1\nEnd\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		c, err := read(t, second+"model = '"+model+"'")
		if err != nil {
			t.Fatal(err)
		}
		seen[c.Fingerprint] = true
	}
	if len(seen) != 2 {
		t.Errorf("two models have %d fingerprints", len(seen))
	}
}
