package main

import (
	"bytes"
	"context"
	"fmt"

	"github.com/admm/admm"
	"github.com/admm/admm/format"
	"github.com/admm/admm/internal/output"
)

type convertCommand struct {
	In  string `arg:"" help:"The model: .mps, .qps, .lp, .cbf or .dat-s, with or without .gz."`
	Out string `arg:"" help:"The file to write, in the format that its name gives. It is replaced atomically."`
}

// Help is shown by the parser of the command line.
func (*convertCommand) Help() string {
	return `Examples:

	admm convert plan.mps.gz plan.lp
	admm convert truss.dat-s truss.cbf.gz

Numbers keep every digit. A note reports each name, range or bound that had to be written another way. A model that the format cannot express is rejected, with exit status 2.`
}

// Run reads and writes.
func (v *convertCommand) Run(ctx context.Context, c *console) error {
	write, err := format.WriterFor(v.Out)
	if err != nil {
		return err
	}
	path := v.Out
	if err := prepareFile("the output", &path, []string{v.In}); err != nil {
		return err
	}
	model, readNotes, err := format.ReadFile(ctx, v.In)
	var (
		text  bytes.Buffer
		notes []string
	)
	if err == nil {
		c.note(readNotes...)
		notes, err = write(&text, model)
		if err != nil {
			err = fmt.Errorf("%s: %w", v.In, err)
		}
	}
	if ctx.Err() != nil {
		return admm.ErrInterrupted
	}
	if err != nil {
		return err
	}
	c.note(notes...)
	return output.WriteFile(path, text.Bytes())
}
