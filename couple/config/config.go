// Package config reads the TOML file that describes a coupled system.
package config

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/internal/input"
)

// Config is a system that is ready to run. No program has been started yet.
type Config struct {
	couple.System
	// Steps is the number of time steps, or 0 for a steady run.
	Steps int
	// Fingerprint changes with what the participants are, their model files and templates
	// included. It does not change with timeouts, retries or the fields' settings.
	Fingerprint string
	// Files lists the files that the config is and names.
	Files []string
	Notes []string
}

// Options configure [Read]. The zero value is a good default.
type Options struct {
	// Kinds adds kinds of participant to the package's own.
	Kinds []Kind
	// Live, where set, returns the writer that gets a program's log as it is printed.
	Live func(name string) io.Writer
}

// Read reads a config and its model files. An error in either matches admm.ErrInvalid.
func Read(ctx context.Context, path string, options Options) (*Config, error) {
	top, err := parse(ctx, path)
	if err != nil {
		return nil, err
	}
	c := &Config{Files: []string{path}}
	top.allow("participant", "field", "steps")
	c.Steps, c.Fields = top.Count("steps"), readFields(top.Nested("field"))
	tables := top.tables("participant")
	if len(tables) < 2 {
		top.Fail("participant", "coupling takes two [[participant]] tables or more, and there are %d", len(tables))
	}
	digest := sha256.New()
	for _, table := range tables {
		e := &Entry{Table: table, Folder: filepath.Dir(path), config: c, options: options, digest: digest}
		if err := e.add(ctx); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	if top.Err() != nil {
		return nil, top.Err()
	}
	c.Fingerprint = hex.EncodeToString(digest.Sum(nil))
	return c, nil
}

// FromModels returns the system of some model files, each named after its file.
func FromModels(ctx context.Context, paths []string) (*Config, error) {
	c, stems, seen := &Config{Files: paths}, make([]string, len(paths)), map[string]int{}
	for i, path := range paths {
		base := filepath.Base(path)
		stems[i] = base[:max(strings.LastIndex(strings.ToLower(base), input.Extension(base)), 0)]
		seen[stems[i]]++
	}
	for i, path := range paths {
		model, err := c.readModel(ctx, path)
		if err != nil {
			return nil, err
		}
		if stems[i] == "" || seen[stems[i]] > 1 {
			stems[i] = path
		}
		c.Members = append(c.Members, couple.Member{Name: stems[i], Participant: model})
	}
	return c, nil
}

// Close ends the participants that have a method Close, all at once.
func (c *Config) Close() error {
	var group sync.WaitGroup
	failures := make([]error, len(c.Members))
	for i, m := range c.Members {
		if closer, ok := m.Participant.(io.Closer); ok {
			group.Go(func() {
				if err := closer.Close(); err != nil {
					failures[i] = fmt.Errorf("closing participant %q: %w", m.Name, err)
				}
			})
		}
	}
	group.Wait()
	return errors.Join(failures...)
}

func readFields(all *Table) map[string]couple.Field {
	fields := map[string]couple.Field{}
	for _, name := range all.Keys() {
		t := all.Nested(name)
		t.allow("compliance", "lower", "upper", "start", "mapping", "total")
		f := couple.Field{
			Compliance: t.Numbers("compliance"), Lower: t.Numbers("lower"), Upper: t.Numbers("upper"), Start: t.Numbers("start"),
			Mapping: t.Text("mapping"), Total: t.Bool("total"),
		}
		if t.Has("mapping") && !slices.Contains([]string{"nearest", "linear", "radial"}, f.Mapping) {
			t.Fail("mapping", "the mapping is %s; use nearest, linear or radial", input.Quote(f.Mapping))
		}
		fields[name] = f
	}
	return fields
}
