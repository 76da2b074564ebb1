package config

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/internal/input"
)

// Kind is one kind of participant.
type Kind struct {
	// Key marks a participant as this kind, and Keys are the others that it may have.
	Key  string
	Keys []string
	// Open returns the participant, and should start nothing before its first call. It need
	// not return the entry's Err. A participant with a method Close is closed by [Config.Close].
	Open func(ctx context.Context, e *Entry) (couple.Participant, error)
}

// Entry is one [[participant]].
type Entry struct {
	*Table
	// Name is the participant's name, and Folder is the directory of the config file.
	Name, Folder string

	config  *Config
	options Options
	digest  io.Writer
}

// commonKeys are those that any kind may have.
var commonKeys = []string{"name", "timeout", "retries"}

// add makes the entry a member of the config.
func (e *Entry) add(ctx context.Context) error {
	kind := e.kind()
	if e.Name = e.Text("name"); e.Name == "" {
		e.Fail("name", `a participant needs a name, as in name = "magnet"`)
	} else if slices.ContainsFunc(e.config.Members, func(m couple.Member) bool { return m.Name == e.Name }) {
		e.Fail("name", "two participants are named %s", input.Quote(e.Name))
	}
	m := couple.Member{Name: e.Name, Timeout: e.Duration("timeout"), Retries: e.Count("retries")}
	if e.Err() != nil {
		return e.Err()
	}
	for _, key := range e.Keys() {
		if key != "timeout" && key != "retries" {
			_, _ = fmt.Fprintf(e.digest, "%q=%#v\n", key, e.values[key]) // a hash never fails
		}
	}
	var err error
	if m.Participant, err = kind.Open(ctx, e); err == nil {
		e.config.Members = append(e.config.Members, m)
	}
	if e.Err() != nil {
		return e.Err()
	}
	return err
}

// kind returns the first kind whose key the entry has, and rejects keys that are not that kind's.
func (e *Entry) kind() Kind {
	all, known := slices.Concat(e.options.Kinds, kinds), slices.Clone(commonKeys)
	var marks []string
	for _, kind := range all {
		marks = append(marks, kind.Key)
		for _, key := range append([]string{kind.Key}, kind.Keys...) {
			if !slices.Contains(known, key) {
				known = append(known, key)
			}
		}
	}
	e.allow(known...)
	i := slices.IndexFunc(marks, e.Has)
	if i < 0 {
		e.Fail("", "a participant needs one of the keys %s", strings.Join(marks, ", "))
		return Kind{}
	}
	for _, key := range e.Keys() {
		if key != marks[i] && !slices.Contains(commonKeys, key) && !slices.Contains(all[i].Keys, key) {
			hint := ""
			if marks[i] == "command" && slices.Contains(batchKeys, key) {
				hint = `; a batch program also needs "outputs"`
			}
			e.Fail(key, "a participant with %q cannot have %q%s", marks[i], key, hint)
		}
	}
	return all[i]
}

// File reads a path, relative to the config's directory. The file's content becomes part
// of the fingerprint, and it is an error if it cannot be read.
func (e *Entry) File(ctx context.Context, key string) (string, error) {
	path := filepath.FromSlash(e.Text(key))
	if path == "" {
		e.Fail(key, "%q must name a file", key)
		return "", e.Err()
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(e.Folder, path)
	}
	e.config.Files = append(e.config.Files, path)
	err := input.ReadFile(ctx, path, func(r io.Reader) error {
		_, err := io.Copy(e.digest, r)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("the %s of participant %q: %w", key, e.Name, err)
	}
	return path, nil
}

// Command reads a program and its arguments.
func (e *Entry) Command(key string) []string {
	if text, ok := e.values[key].(string); ok {
		var words []string
		for token := range strings.FieldsSeq(text) {
			words = append(words, input.Quote(token))
		}
		e.Fail(key, "a command passes through no shell, so write it as an array: %s = [%s]", key, strings.Join(words, ", "))
	}
	command := e.Texts(key)
	if len(command) == 0 || command[0] == "" {
		e.Fail(key, `it needs a program to run, as in %s = ["python3", "solver.py"]`, key)
	}
	return command
}

func (e *Entry) live() io.Writer {
	if e.options.Live == nil {
		return nil
	}
	return e.options.Live(e.Name)
}
