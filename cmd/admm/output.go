package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/output"
)

// outputFlags say where the result of a command goes.
type outputFlags struct {
	JSON   bool   `help:"Print the result as one JSON object, and nothing else."`
	Output string `short:"o" placeholder:"FILE" help:"Also save ${saves=the result as JSON}. The file is replaced atomically."`
}

// An outcome is a command's result, in the two forms that it can be written in.
type outcome interface {
	FormatJSON() ([]byte, error)
	FormatSummary() string
}

// prepare validates the path of -o before the command runs. It must not be one of inputs.
func (f *outputFlags) prepare(inputs ...string) error { return prepareFile("-o", &f.Output, inputs) }

// prepareFile rejects a nonempty *path that cannot be written or is one of inputs. It resolves symbolic links in
// *path, so that the target is replaced and not the link.
func prepareFile(flag string, path *string, inputs []string) error {
	if *path == "" {
		return nil
	}
	target, err := os.Stat(*path)
	if err != nil {
		_, err := os.Stat(filepath.Dir(*path))
		return output.WrapWriteError(*path, err)
	}
	if !target.Mode().IsRegular() {
		return input.Usagef("%s %s is not a regular file", flag, *path)
	}
	if slices.ContainsFunc(inputs, func(input string) bool {
		info, err := os.Stat(input)
		return err == nil && os.SameFile(info, target)
	}) {
		return input.Usagef("%s %s would overwrite the input", flag, *path)
	}
	*path, err = filepath.EvalSymlinks(*path)
	return err
}

// writeResult saves and prints the result.
func (f *outputFlags) writeResult(c *console, result outcome) (err error) {
	var encoded []byte
	if f.JSON || f.Output != "" {
		encoded, err = result.FormatJSON()
		if err != nil {
			return err
		}
	}
	if f.Output != "" {
		if err := output.WriteFile(f.Output, encoded); err != nil {
			return err
		}
	}
	if f.JSON {
		_, err = c.out.Write(encoded)
	} else {
		_, err = io.WriteString(c.out, result.FormatSummary())
	}
	return err
}
