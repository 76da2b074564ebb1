package config

import (
	"context"
	"fmt"
	"net/url"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/program"
	"github.com/admm/admm/couple/umbridge"
	"github.com/admm/admm/format"
	"github.com/admm/admm/qp"
)

// kinds are tried in order, since one's mark may be among another's keys.
var kinds = []Kind{
	{Key: "url", Keys: []string{"model", "inputs", "outputs", "config"}, Open: openServer},
	{Key: "outputs", Keys: batchKeys, Open: openBatch},
	{Key: "command", Open: openProcess},
	{Key: "model", Open: openModel},
}

var batchKeys = []string{"command", "inputs", "template", "input_file", "output_file", "files", "values", "noise", "points"}

func openProcess(_ context.Context, e *Entry) (couple.Participant, error) {
	command := e.Command("command")
	if e.Err() != nil {
		return nil, e.Err()
	}
	process := program.New(command, e.Folder)
	process.Live = e.live()
	return process, nil
}

func openModel(ctx context.Context, e *Entry) (couple.Participant, error) {
	path, err := e.File(ctx, "model")
	if err != nil {
		return nil, err
	}
	return e.config.readModel(ctx, path)
}

func (c *Config) readModel(ctx context.Context, path string) (*couple.Model, error) {
	model, notes, err := format.ReadFile(ctx, path)
	if err != nil {
		return nil, err
	}
	c.Notes = append(c.Notes, notes...)
	participant, err := couple.NewModel(model, qp.Options{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return participant, nil
}

func openServer(_ context.Context, e *Entry) (couple.Participant, error) {
	if address, err := url.Parse(e.Text("url")); err != nil || address.Host == "" ||
		address.Scheme != "http" && address.Scheme != "https" {
		e.Fail("url", `"url" must be an address such as "http://localhost:4242"`)
	}
	for _, key := range []string{"inputs", "outputs"} {
		if !e.Has(key) {
			e.Fail(key, `a UM-Bridge participant needs %q, as in inputs = ["heat"] and outputs = ["field"]`, key)
		}
	}
	server := umbridge.New(e.Text("url"), e.Text("model"), e.Texts("inputs"), e.Texts("outputs"))
	server.Config = e.Nested("config").values
	return server, nil
}

func openBatch(ctx context.Context, e *Entry) (couple.Participant, error) {
	if e.Has("template") {
		if _, err := e.File(ctx, "template"); err != nil {
			return nil, err
		}
	}
	table := e.Nested
	return &program.Batch{
		Command: e.Command("command"), Dir: e.Folder, Files: e.Texts("files"), Live: e.live(),
		Template: e.Text("template"), InputFile: e.Text("input_file"), OutputFile: e.Text("output_file"),
		Inputs: byName(table("inputs"), (*Table).Count), Outputs: byName(table("outputs"), (*Table).Count),
		Values: byName(table("values"), readLocation), Noise: byName(table("noise"), readLocation),
		Points: byName(table("points"), readPoints),
	}, nil
}

// readLocation takes a table, or the text that the numbers follow.
func readLocation(all *Table, name string) program.Place {
	if after, ok := all.values[name].(string); ok {
		return program.Place{After: after}
	}
	t := all.Nested(name)
	t.allow("after", "last", "skip", "every")
	return program.Place{After: t.Text("after"), Last: t.Bool("last"), Skip: t.Count("skip"), Every: t.Count("every")}
}

func readPoints(all *Table, name string) couple.Points {
	return read(all, name, "an array of points, such as [0, 0.5, 1] or [[0, 0], [1, 0]]", listOf(listOf(asNumber)))
}
