//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startBlockedRun starts a run, and returns once its second participant hangs in its second call.
func startBlockedRun(t *testing.T) (run *exec.Cmd, output *strings.Builder, children []int) {
	t.Helper()
	dir, text := t.TempDir(), ""
	for name, fault := range []string{"none", "hang"} {
		text += fmt.Sprintf("[[participant]]\nname = '%d'\ncommand = ['solver', '-center=%[1]d', '-ledger=calls', '-after=1', '-fault=%s']\n", name, fault)
	}
	if err := os.WriteFile(filepath.Join(dir, "run.toml"), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	run, output = exec.CommandContext(t.Context(), "admm", "couple", "run.toml", "--json"), new(strings.Builder)
	run.Dir, run.Stdout = dir, output
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(30 * time.Second); len(children) < 4; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("only %d calls were made", len(children))
		}
		ledger, _ := os.ReadFile(filepath.Join(dir, "calls"))
		children = nil
		for word := range strings.FieldsSeq(string(ledger)) {
			if id, err := strconv.Atoi(word); err == nil {
				children = append(children, id)
			}
		}
	}
	return run, output, children
}

func TestNoChildOutlivesASignal(t *testing.T) {
	for name, signal := range map[string]os.Signal{"Ctrl-C": os.Interrupt, "SIGTERM": syscall.SIGTERM} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run, output, children := startBlockedRun(t)
			if err := run.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if err := run.Wait(); run.ProcessState.ExitCode() != exitInterrupted || !strings.Contains(output.String(), `"status":"interrupted"`) {
				t.Errorf("got %v and %s", err, output)
			}
			for _, id := range children {
				if err := syscall.Kill(id, 0); !errors.Is(err, syscall.ESRCH) {
					t.Errorf("process %d is still there: %v", id, err)
				}
			}
			if _, err := os.Stat(filepath.Join(run.Dir, "run.journal")); err != nil {
				t.Error(err)
			}
		})
	}
}
