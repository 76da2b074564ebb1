package program

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"
)

const (
	// A program that is told to end has this long before it is killed. Launchers such as
	// mpirun need it to end the processes that they keep in other groups.
	stopGrace = time.Second
	// A dead program's pipes are read for this long at most. Only a process that has left
	// its group can hold them open.
	drainLimit = 2 * time.Second
)

// child is a running program, with all that it has started.
type child struct {
	group group
	// exited closes when the program has ended, and done when its output has been read too.
	exited, done chan struct{}
	// exit is the program's failure, once it has exited.
	exit error
}

// newCommand finds the program: a bare name on the PATH, and a relative path from dir.
func newCommand(args []string, dir string) (*exec.Cmd, error) {
	if len(args) == 0 || args[0] == "" {
		return nil, errors.New("its command is empty")
	}
	name := args[0]
	local, err := fullPath(dir, name)
	if err != nil {
		return nil, err
	}
	if filepath.Base(name) != name {
		name = local
	}
	command := exec.Command(name, args[1:]...)
	if command.Err != nil && isFile(local) {
		return nil, fmt.Errorf("cannot start: %w (for the file in its directory, write %q)", command.Err, "./"+args[0])
	}
	command.Dir = dir
	return command, nil
}

func fullPath(dir, name string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	return filepath.Abs(filepath.Join(dir, name))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// start runs the command, with its standard error going to log and its standard output to read.
func start(command *exec.Cmd, log *logBuffer, read func(io.Reader)) (*child, error) {
	stdout, stdoutEnd, outErr := os.Pipe()
	stderr, stderrEnd, errErr := os.Pipe()
	defer closeFiles(stdoutEnd, stderrEnd)
	c := &child{exited: make(chan struct{}), done: make(chan struct{})}
	err := errors.Join(outErr, errErr)
	if err == nil {
		command.Stdout, command.Stderr = stdoutEnd, stderrEnd
		started := make(chan error)
		go c.run(command, started)
		err = <-started
	}
	if err != nil {
		closeFiles(stdout, stderr)
		return nil, fmt.Errorf("cannot start: %w", err)
	}
	var readers sync.WaitGroup
	readers.Go(func() { read(stdout) })
	readers.Go(func() { log.stderr().readAll(stderr) })
	go func() {
		<-c.exited
		limit := time.AfterFunc(drainLimit, func() { closeFiles(stdout, stderr) })
		readers.Wait()
		limit.Stop()
		closeFiles(stdout, stderr)
		log.finish()
		close(c.done)
	}()
	return c, nil
}

func (c *child) run(command *exec.Cmd, started chan<- error) {
	// The parent-death signal comes when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := c.group.start(command)
	started <- err
	if err != nil {
		return
	}
	c.exit = command.Wait()
	c.group.kill()
	close(c.exited)
}

// waitForExit reports whether the program exits within timeout.
func (c *child) waitForExit(timeout time.Duration) bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(timeout):
		return false
	}
}

// stop ends the program, and returns when its output has been read.
func (c *child) stop() {
	select {
	case <-c.exited:
	default:
		c.group.terminate()
		if !c.waitForExit(stopGrace) {
			c.group.kill()
		}
	}
	<-c.done
}

// closeFiles closes files whose closing can lose nothing. They may be nil or closed already.
func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
