package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/internal/output"
)

// A console is where a command writes: results to out, and all else to err.
type console struct{ out, err io.Writer }

// warn prints one line on standard error, where a failure could not be reported.
func (c *console) warn(message string) {
	_, _ = fmt.Fprintln(c.err, "admm:", output.EscapeNonGraphic(message))
}

// printError prints an error, and under it the log of a participant that failed.
func (c *console) printError(err error) {
	failed, ok := errors.AsType[*couple.ParticipantError](err)
	if !ok || failed.Log == "" {
		c.warn(err.Error())
		return
	}
	c.warn((&couple.ParticipantError{Name: failed.Name, Err: failed.Err}).Error())
	c.warn("the end of its log:")
	c.printPrefixed("  | ", failed.Log)
}

// printPrefixed prints another program's text, with a prefix to each line.
func (c *console) printPrefixed(prefix, text string) {
	for line := range strings.Lines(text) {
		expanded := strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
		_, _ = fmt.Fprintln(c.err, output.EscapeNonGraphic(prefix+expanded))
	}
}

func (c *console) note(notes ...string) {
	for _, note := range notes {
		c.warn("note: " + note)
	}
}
