//go:build unix

package program

import (
	"os/exec"
	"syscall"
)

// group is a process group. Signalling one that is empty fails, and does no harm.
type group struct{ id int }

func (g *group) start(command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(command.SysProcAttr)
	if err := command.Start(); err != nil {
		return err
	}
	g.id = command.Process.Pid
	return nil
}

func (g *group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }
func (g *group) kill()      { _ = syscall.Kill(-g.id, syscall.SIGKILL) }
