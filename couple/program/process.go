// Package program makes participants of other programs: a [Process] speaks the protocol
// of JSON lines, and a [Batch] is run once for each call. [Serve] is the protocol's other end.
package program

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/internal/wire"
	"github.com/admm/admm/internal/input"
)

// MaxLine bounds a line of the protocol in bytes. It holds ten million numbers at full precision.
const MaxLine = wire.MaxLine

const (
	// A program whose input or output has closed has this long to exit, and so to save its files.
	exitGrace = 5 * time.Second
	// Standard error has a pipe of its own, so it may be read this much later than an answer.
	logLag = 50 * time.Millisecond
)

// Process is a child process that speaks the protocol. It starts at the first call, and
// again at the next after it has died or broken the protocol. Its methods must not overlap.
type Process struct {
	// Live, where set before the first call, gets the log as it is printed, in whole lines.
	Live io.Writer

	command []string
	dir     string
	log     logBuffer
	line    []byte
	id      int

	child   *child // nil while none runs
	stdin   *os.File
	replies chan reply

	described, advanced bool
	// permanentErr, where set, is why it will not start again.
	permanentErr error
}

// reply is a line that started as an answer does.
type reply struct {
	wire.Answer
	err error
}

// New returns the participant that runs command in the directory dir, without a shell.
// The caller must Close it.
func New(command []string, dir string) *Process {
	return &Process{command: slices.Clone(command), dir: dir}
}

// Call implements [couple.Participant]. If the context ends first, so does the program.
func (p *Process) Call(ctx context.Context, r couple.Request) (couple.Answer, error) {
	if err := cmp.Or(ctx.Err(), p.permanentErr); err != nil {
		return couple.Answer{}, err
	}
	if p.child == nil {
		if err := p.launch(ctx, r.Op); err != nil {
			return couple.Answer{}, err
		}
	}
	p.id++
	line, err := wire.Request{ID: strconv.AppendInt(nil, int64(p.id), 10), Request: r}.Append(p.line[:0])
	if err != nil {
		return couple.Answer{}, fmt.Errorf("the request's %w", err)
	}
	p.line = append(line, '\n')
	p.described = p.described || r.Op == couple.Describe
	p.advanced = p.advanced || r.Op == couple.Advance
	stopWatching := context.AfterFunc(ctx, p.child.stop)
	answer, err := p.exchange()
	if !stopWatching() {
		err = ctx.Err()
	}
	if err != nil {
		p.stopProcess(0)
		if p.advanced {
			p.permanentErr = fmt.Errorf("%w; a new process would lack the state of the earlier time steps", err)
		}
		return couple.Answer{}, err
	}
	if answer.Error != nil {
		return couple.Answer{}, fmt.Errorf("it answers with the error %.1000q", fmt.Sprint(answer.Error))
	}
	return answer.Answer, nil
}

// launch starts the program. One that replaces another is first asked to describe itself, as that was.
func (p *Process) launch(ctx context.Context, next couple.Op) error {
	if next == couple.Advance && p.id > 0 {
		return errors.New("it has ended, and the state of its last answer is lost")
	}
	command, err := newCommand(p.command, p.dir)
	if err != nil {
		return err
	}
	stdinEnd, stdin, err := os.Pipe()
	if err != nil {
		return err
	}
	defer closeFiles(stdinEnd)
	command.Stdin, p.log.live = stdinEnd, p.Live
	// The capacity is one response plus one unsolicited response, which is then reported as an error.
	replies := make(chan reply, 2)
	child, err := start(command, &p.log, func(stdout io.Reader) { readReplies(stdout, p.log.stdout(), replies) })
	if err != nil {
		closeFiles(stdin)
		return err
	}
	go func() {
		<-child.exited
		closeFiles(stdin)
	}()
	p.child, p.stdin, p.replies = child, stdin, replies
	if p.described && next != couple.Describe {
		if _, err = p.Call(ctx, couple.Request{Op: couple.Describe}); err != nil {
			p.stopProcess(0)
		}
	}
	return err
}

// exchange sends the line and waits for its answer. After a failure, the program is of no use.
func (p *Process) exchange() (wire.Answer, error) {
	if _, err := p.stdin.Write(p.line); err != nil && !p.child.waitForExit(exitGrace) {
		return wire.Answer{}, errors.New("it closed its standard input")
	}
	r, open := <-p.replies
	exited := !open && p.child.waitForExit(exitGrace)
	switch id, _ := input.Number(r.ID, '.'); {
	case exited:
		return r.Answer, fmt.Errorf("it ended without an answer (%w)", cmp.Or(p.child.exit, errors.New("exit status 0")))
	case !open:
		return r.Answer, errors.New("it closed its standard output without an answer")
	case r.err != nil:
		return r.Answer, fmt.Errorf("its answer is not valid: %w", r.err)
	case id == float64(p.id):
		return r.Answer, nil
	case r.Error != nil:
		return r.Answer, fmt.Errorf("it answers with the error %.1000q, and not with the id %d", fmt.Sprint(r.Error), p.id)
	case r.ID == nil:
		return r.Answer, fmt.Errorf("its answer lacks the id %d (a line of its log must not start with {)", p.id)
	}
	return r.Answer, fmt.Errorf("its answer has the id %.40s, but the request's is %d", r.ID, p.id)
}

// readReplies sorts a program's standard output into answers and log, until it ends.
func readReplies(stdout io.Reader, log stream, replies chan<- reply) {
	defer close(replies)
	reader := bufio.NewReaderSize(stdout, wire.BufferSize)
	var line []byte
	for inLog := false; ; {
		next, err := reader.Peek(1)
		if err != nil {
			return
		}
		if inLog || next[0] != '{' {
			part, _ := reader.Peek(reader.Buffered())
			end := bytes.IndexByte(part, '\n')
			inLog = end < 0
			if !inLog {
				part = part[:end+1]
			}
			_, _ = log.Write(part)
			_, _ = reader.Discard(len(part))
			continue
		}
		var r reply
		if line, r.err = wire.ReadLine(reader, line); !errors.Is(r.err, wire.ErrLong) {
			r.err = r.Parse(line)
		}
		if r.err != nil {
			const shown = 200
			_, _ = fmt.Fprintf(log, "%.*s\n", shown, bytes.TrimSpace(line))
			inLog = line == nil
		}
		select {
		case replies <- r:
		default:
		}
	}
}

// stopProcess closes the program's input, and ends it unless it exits within timeout.
func (p *Process) stopProcess(timeout time.Duration) {
	if p.child == nil {
		return
	}
	closeFiles(p.stdin)
	p.child.waitForExit(timeout)
	p.child.stop()
	p.child = nil
}

// Log returns the end of the program's standard error, and of the output that was not answers.
func (p *Process) Log() string {
	if p.child != nil && p.child.waitForExit(logLag) {
		<-p.child.done
	}
	return p.log.String()
}

// Close closes the program's input and gives it five seconds to exit. Then it ends the program
// and all that it has started. How a program exits after its last answer is not an error.
func (p *Process) Close() error {
	p.stopProcess(exitGrace)
	p.permanentErr = errors.New("it has been closed")
	return nil
}
