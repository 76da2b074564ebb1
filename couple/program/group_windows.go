package program

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/windows"
)

// group is a job object, which the processes that a member starts belong to as well.
type group struct {
	job   windows.Handle
	ended sync.Once
}

func (g *group) start(command *exec.Cmd) (err error) {
	if kind := strings.ToLower(filepath.Ext(command.Path)); kind == ".bat" || kind == ".cmd" {
		return errors.New(`a .bat or .cmd file passes through a shell; to allow that, start the command with "cmd", "/c"`)
	}
	if g.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return err
	}
	if err = command.Start(); err != nil {
		g.kill()
		return err
	}
	// A program that cannot join the job has exited already, or must not be left to run.
	var joined error
	err = command.Process.WithHandle(func(process uintptr) {
		joined = windows.AssignProcessToJobObject(g.job, windows.Handle(process))
	})
	if errors.Join(err, joined) != nil {
		_ = command.Process.Kill()
	}
	return nil
}

func (g *group) terminate() { g.kill() }

func (g *group) kill() {
	g.ended.Do(func() {
		_ = windows.TerminateJobObject(g.job, 1)
		_ = windows.CloseHandle(g.job)
	})
}
