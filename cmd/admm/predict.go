package main

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/format"
	"github.com/admm/admm/format/model"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/output"
	"github.com/admm/admm/table"
)

type predictCommand struct {
	Model string   `arg:"" help:"A model saved by admm fit -o."`
	Data  []string `arg:"" help:"The table, which needs the model's columns in any order. Several files are its shards."`

	Copied  idFlag        `embed:""`
	Missing table.Missing `enum:"refuse,impute" default:"refuse" placeholder:"impute" help:"Fill empty and NA cells from the training data, even if the fit did not."`
	Unseen  string        `enum:"refuse,zero" default:"refuse" placeholder:"zero" help:"Give no effect to a category that the fit never saw. Without it, one is an error."`
	Output  string        `short:"o" placeholder:"FILE" help:"Write the CSV to this file, which is replaced atomically."`
	JSON    bool          `help:"Print one JSON object in place of the CSV."`
	Threads uint16        `placeholder:"N" help:"Use at most N threads (default: all)."`
}

// Help is shown by the parser of the command line.
func (*predictCommand) Help() string {
	return `The output is CSV with one row for each row of the table: the prediction, and for classes each one's probability.

Example:

	admm predict rent.json new-flats.csv --id id -o rents.csv`
}

// Run reads, predicts and writes.
func (p *predictCommand) Run(ctx context.Context, c *console) error {
	if err := prepareFile("-o", &p.Output, append([]string{p.Model}, p.Data...)); err != nil {
		return err
	}
	tuneMemoryForTable()
	_, stop := c.startProgress("predicting")
	result, err := p.predict(ctx)
	stop()
	if ctx.Err() != nil {
		result, err = &predictions{status: admm.Interrupted, durations: result.durations}, nil
		c.warn("interrupted, with no predictions written")
	}
	if err != nil {
		return err
	}
	c.note(result.notes...)
	switch {
	case result.status == admm.Optimal && p.Output != "":
		err = output.WriteFile(p.Output, result.FormatCSV(c.note))
	case result.status == admm.Optimal && !p.JSON:
		_, err = c.out.Write(result.FormatCSV(c.note))
	}
	if err == nil && p.JSON {
		var line []byte
		line, err = result.FormatJSON()
		if err == nil {
			_, err = c.out.Write(line)
		}
	}
	return cmp.Or(err, result.status.Err())
}

func (p *predictCommand) read(ctx context.Context) (m model.Model, t *table.Table, notes []string, err error) {
	if err := input.ReadFile(ctx, p.Model, func(r io.Reader) (err error) {
		m, err = model.Read(r, p.Model)
		return err
	}); err != nil {
		return m, nil, nil, err
	}
	t, notes, err = format.ReadTable(ctx, p.Data, format.TableOptions{
		Threads: int(p.Threads),
		Text:    slices.Concat(m.Schema.TextColumns(), p.Copied.ID),
	})
	return m, t, notes, err
}

func (p *predictCommand) predict(ctx context.Context) (*predictions, error) {
	startTime := time.Now()
	m, t, notes, err := p.read(ctx)
	out := &predictions{status: admm.Optimal, notes: notes, durations: output.Timings{Read: time.Since(startTime)}}
	if err != nil {
		return out, err
	}
	out.Table, err = p.Copied.newOutputTable(t)
	if err != nil {
		return out, err
	}
	e, err := m.Schema.Encode(t, table.EncodeOptions{
		Predict:     true,
		Impute:      p.Missing == table.Impute,
		AllowUnseen: p.Unseen == "zero",
	})
	if err != nil {
		return out, err
	}
	if e.Imputed > 0 {
		out.notes = append(out.notes, "imputed "+output.FormatCount(e.Imputed, "missing cell")+" from the training data")
	}
	if e.Unseen > 0 {
		out.notes = append(out.notes, "gave no effect to the unseen category in "+output.FormatCount(e.Unseen, "cell"))
	}
	out.durations.Setup = time.Since(startTime) - out.durations.Read
	values, probabilities, err := m.Fit.Predict(model.NewData(e).X)
	if err != nil {
		return out, err
	}
	out.durations.Solve = time.Since(startTime) - out.durations.Read - out.durations.Setup
	return out, out.fill(values, probabilities, m.Schema.Classes)
}
