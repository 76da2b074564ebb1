package program

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/internal/wire"
)

// Serve answers the requests on in until it ends, which is no error. A request that is not
// valid or that fails gets an "error" answer. If the context ends, a Read may be left under way.
func Serve(ctx context.Context, p couple.Participant, in io.Reader, out io.Writer) error {
	reader := bufio.NewReaderSize(in, wire.BufferSize)
	read := make(chan error, 1)
	var line, text []byte
	for {
		go func() {
			var err error
			line, err = wire.ReadLine(reader, line)
			read <- err
		}()
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err = <-read:
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(bytes.TrimSpace(line)) > 0 {
			text = append(respond(ctx, p, line, text[:0]), '\n')
			if _, err := out.Write(text); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
	}
}

// respond appends the answer to a line.
func respond(ctx context.Context, p couple.Participant, line, text []byte) []byte {
	var request wire.Request
	var answer couple.Answer
	err := request.Parse(line)
	if err != nil {
		err = fmt.Errorf("the request is not valid: %w", err)
	} else if answer, err = p.Call(ctx, request.Request); err == nil {
		if text, err = (wire.Answer{ID: request.ID, Answer: answer}).Append(text); err == nil {
			return text
		}
	}
	text, _ = wire.Answer{ID: request.ID, Error: err.Error()}.Append(text) // It has no number to fail on.
	return text
}
