package program

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/admm/admm"
	"github.com/admm/admm/couple"
)

func waitUntil(condition func() bool) bool {
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

// readRecordedPIDs waits until that many processes have been noted in dir.
func readRecordedPIDs(dir string, count int) (pids []string) {
	waitUntil(func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, "pids"))
		pids = strings.Fields(string(text))
		return len(pids) >= count
	})
	return pids
}

func expectTerminated(t *testing.T, dir string, count int) {
	t.Helper()
	pids := readRecordedPIDs(dir, count)
	if len(pids) < count {
		t.Errorf("only %v started", pids)
	}
	for _, pid := range pids {
		if !waitUntil(func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		}) {
			t.Errorf("process %s lives on", pid)
		}
	}
}

func TestInterruptEndsAStubbornChildAndItsChild(t *testing.T) {
	t.Parallel()
	p := script(t, sharesX, "ignore signals", "pid", "spawn", "hang")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		readRecordedPIDs(p.dir, 2)
		cancel()
	}()
	_, err := couple.Run(ctx, couple.System{Members: []couple.Member{{Name: "a", Participant: p}, {Name: "b", Participant: newQuadratic(1)}}}, couple.Options{})
	if !errors.Is(err, admm.Interrupted.Err()) {
		t.Errorf("got %v", err)
	}
	expectTerminated(t, p.dir, 2)
}

func TestGrandchildDoesNotHideADeath(t *testing.T) {
	p := script(t, sharesX, "spawn", "die")
	_, err := against(t, couple.Member{Participant: p}, couple.Options{})
	expectError(t, err, "exit status 3")
	expectTerminated(t, p.dir, 1)
}

func TestCloseEndsGrandchildren(t *testing.T) {
	p := script(t, sharesX, "spawn", "solve")
	expectConvergence(t, couple.Member{Participant: p})
	must(p.Close())
	expectTerminated(t, p.dir, 1)
}

func TestChildDiesWithAKilledCoupler(t *testing.T) {
	args := role("coupler")
	coupler := exec.Command(args[0], args[1:]...)
	coupler.Dir = t.TempDir()
	must(coupler.Start())
	readRecordedPIDs(coupler.Dir, 1)
	must(coupler.Process.Kill())
	expectError(t, coupler.Wait(), "killed")
	expectTerminated(t, coupler.Dir, 1)
}

func TestRelativeCommandIsFoundFromItsDirectory(t *testing.T) {
	b := newBatch(t)
	must(os.Symlink(b.Command[0], filepath.Join(b.Dir, "solver")))
	t.Chdir(filepath.Dir(b.Dir))
	b.Dir, b.Command[0] = filepath.Base(b.Dir), "solver"
	_, err := runBatch(t, b, 0)
	expectError(t, err, `write "./solver"`)
	b.Command[0] = "./solver"
	if _, err := runBatch(t, b, 0); err != nil {
		t.Error(err)
	}
}
