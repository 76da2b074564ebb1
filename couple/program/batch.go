package program

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/internal/input"
)

// The files in a call's directory that stand for standard input and output.
const (
	stdinFile  = "stdin.txt"
	stdoutFile = "stdout.txt"
)

// Batch is an unchanged batch program as an evaluator. Each call has a fresh temporary
// directory, which is kept only if the call fails. Use a pointer to it.
type Batch struct {
	// Command is the program and its arguments. Those that name a file in Dir are given in full.
	Command []string
	Dir     string
	// Inputs and Outputs hold the fields' sizes.
	Inputs, Outputs map[string]int
	Start           couple.Fields
	Points          map[string]couple.Points
	// Template is the path, from Dir, of the input with placeholders: {{heat}} for all of a
	// field's values, {{heat[0]}} for one, and {{call}} and {{step}}, which count from 1.
	Template string
	// InputFile and OutputFile are names in the call's directory. Empty means standard input or output.
	InputFile, OutputFile string
	// Files are copied from Dir into each call's directory.
	Files []string
	// Values says where each output is, and Noise where its standard errors are. An only
	// output needs no location if the file holds its numbers and no others.
	Values, Noise map[string]Place
	// Calls counts the calls answered. To resume a run, set it to those in the journal.
	Calls int
	// Live, where set, gets the log as it is printed, in whole lines.
	Live io.Writer

	template *template
	steps    int
	log      *logBuffer
}

// Call implements [couple.Participant]. The first call checks the settings and the template.
func (b *Batch) Call(ctx context.Context, r couple.Request) (couple.Answer, error) {
	if b.template == nil {
		if err := b.prepare(); err != nil {
			return couple.Answer{}, err
		}
	}
	return couple.Evaluator{
		Inputs: b.Inputs, Outputs: b.Outputs, Start: b.Start, Points: b.Points,
		Evaluate: b.evaluate,
		Advance:  func(context.Context) error { b.steps++; return nil },
	}.Call(ctx, r)
}

// Log returns the end of what the last call printed.
func (b *Batch) Log() string {
	if b.log == nil {
		return ""
	}
	return b.log.String()
}

func (b *Batch) prepare() error {
	for _, name := range append([]string{cmp.Or(b.InputFile, stdinFile), cmp.Or(b.OutputFile, stdoutFile)}, b.Files...) {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the file %q must have a relative name that stays inside its directory", name)
		}
	}
	if b.OutputFile != "" && b.countFilesNamed(b.OutputFile) > 1 {
		return fmt.Errorf("the output file %q is also an input, so old numbers could pass for an answer", b.OutputFile)
	}
	if err := b.checkLocations(); err != nil {
		return err
	}
	if b.Template == "" {
		return errors.New("it has no template for its input")
	}
	path, err := fullPath(b.Dir, b.Template)
	if err != nil {
		return err
	}
	text, err := readText(path)
	if err == nil {
		b.template, err = parseTemplate(b.Template, text, b.Inputs)
	}
	return err
}

// countFilesNamed counts the files of a call's directory that have this name.
func (b *Batch) countFilesNamed(name string) (count int) {
	for _, file := range append([]string{b.InputFile, b.OutputFile}, b.Files...) {
		if filepath.Clean(file) == filepath.Clean(name) {
			count++
		}
	}
	return count
}

func (b *Batch) checkLocations() error {
	for _, locations := range []map[string]Place{b.Values, b.Noise} {
		for _, name := range slices.Sorted(maps.Keys(locations)) {
			if _, known := b.Outputs[name]; !known {
				return fmt.Errorf("it has a location for %q, which is not an output%s",
					name, input.Suggest(name, maps.Keys(b.Outputs)))
			}
			if p := locations[name]; p.Skip < 0 || p.Every < 0 {
				return fmt.Errorf("the location of %q has a negative count", name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.Outputs)) {
		if _, hasLocation := b.Values[name]; !hasLocation && len(b.Outputs)+len(b.Noise) > 1 {
			return fmt.Errorf("the output %q needs a location, since the report holds other numbers too", name)
		}
	}
	return nil
}

func (b *Batch) evaluate(ctx context.Context, inputs couple.Fields) (values, noise couple.Fields, err error) {
	b.log = &logBuffer{live: b.Live}
	text, err := b.template.fill(inputs, b.Calls+1, b.steps+1)
	if err != nil {
		return nil, nil, err
	}
	dir, err := os.MkdirTemp("", fmt.Sprintf("admm-call-%d-", b.Calls+1))
	if err != nil {
		return nil, nil, err
	}
	if err = b.writeInputFiles(dir, text); err == nil {
		err = b.run(ctx, dir)
	}
	if err == nil {
		values, noise, err = b.readOutputs(dir)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		// This goes in the log, which is shown even where a deadline replaces the error.
		_, _ = fmt.Fprintf(b.log.stderr(), "(the call's files are kept in %s)\n", dir)
		return nil, nil, err
	}
	if err == nil {
		b.Calls++
	}
	_ = os.RemoveAll(dir) // A failed cleanup does not invalidate the outputs.
	return values, noise, err
}

// writeInputFiles writes the files that the program will read.
func (b *Batch) writeInputFiles(dir string, text []byte) error {
	for _, name := range b.Files {
		if err := copyFile(filepath.Join(dir, name), filepath.Join(b.Dir, name)); err != nil {
			return err
		}
	}
	return writeFile(filepath.Join(dir, cmp.Or(b.InputFile, stdinFile)), bytes.NewReader(text), 0o600)
}

func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer closeFiles(source)
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return writeFile(to, source, info.Mode().Perm())
}

func writeFile(path string, content io.Reader, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (b *Batch) run(ctx context.Context, dir string) error {
	command, err := newCommand(b.Command, b.Dir)
	if err != nil {
		return err
	}
	command.Dir = dir
	for i, arg := range command.Args[1:] {
		if path, err := fullPath(b.Dir, arg); err == nil && b.countFilesNamed(arg) == 0 && isFile(path) {
			command.Args[1+i] = path
		}
	}
	if b.InputFile == "" {
		stdin, err := os.Open(filepath.Join(dir, stdinFile))
		if err != nil {
			return err
		}
		defer closeFiles(stdin)
		command.Stdin = stdin
	}
	var saved error
	child, err := start(command, b.log, func(stdout io.Reader) {
		if b.OutputFile == "" {
			saved = writeFile(filepath.Join(dir, stdoutFile), io.TeeReader(stdout, b.log.stdout()), 0o600)
		}
		b.log.stdout().readAll(stdout)
	})
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		child.stop()
		return ctx.Err()
	case <-child.done:
	}
	if child.exit != nil {
		return fmt.Errorf("it failed (%w)", child.exit)
	}
	return saved
}

func (b *Batch) readOutputs(dir string) (values, noise couple.Fields, err error) {
	r := report{name: cmp.Or(b.OutputFile, stdoutFile)}
	if r.text, err = readText(filepath.Join(dir, r.name)); errors.Is(err, os.ErrNotExist) {
		return nil, nil, fmt.Errorf("it did not write %s", r.name)
	} else if err != nil {
		return nil, nil, err
	}
	values, noise = couple.Fields{}, couple.Fields{}
	for _, name := range slices.Sorted(maps.Keys(b.Outputs)) {
		location, hasLocation := b.Values[name]
		if values[name], err = r.read(fmt.Sprintf("%q", name), location, b.Outputs[name], !hasLocation); err != nil {
			return nil, nil, err
		}
		if location, noisy := b.Noise[name]; noisy {
			if noise[name], err = r.read(fmt.Sprintf("the noise of %q", name), location, b.Outputs[name], false); err != nil {
				return nil, nil, err
			}
		}
	}
	return values, noise, nil
}

// readText returns a template or a report, as UTF-8.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer closeFiles(file)
	text, err := io.ReadAll(io.LimitReader(input.Text(file), MaxLine+1))
	if len(text) > MaxLine {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxLine>>20)
	}
	return text, err
}
