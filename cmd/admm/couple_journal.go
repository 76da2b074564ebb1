package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/admm/admm/couple"
	"github.com/admm/admm/couple/config"
	"github.com/admm/admm/couple/journal"
	"github.com/admm/admm/couple/program"
	"github.com/admm/admm/internal/input"
	"github.com/admm/admm/internal/output"
)

// A new run shorter than shortRunThreshold is cheap to repeat, so the next run may replace its journal without
// --restart.
const shortRunThreshold = time.Minute

// A journalFile is a run's journal. It is at unfinishedPath during the run, and moves to replaceablePath if the run
// finishes, or is new and shorter than shortRunThreshold. Only --restart overwrites unfinishedPath.
type journalFile struct {
	*journal.File
	unfinishedPath, replaceablePath string
	members                         []couple.Member
	startTime                       time.Time
	resumed                         bool
}

// openJournal returns nil for a run that keeps none.
func (k *coupleCommand) openJournal(c *console, system *config.Config) (_ *journalFile, err error) {
	outside := slices.ContainsFunc(system.Members, func(m couple.Member) bool {
		_, model := m.Participant.(*couple.Model)
		return !model
	})
	if k.NoJournal || system.Steps > 0 || !outside {
		if k.Resume {
			return nil, input.Usagef("--resume needs a journal, and a run with time steps or of model files alone keeps none")
		}
		return nil, nil
	}
	b := &journalFile{
		unfinishedPath:  k.siblingPath(".unfinished.journal"),
		replaceablePath: k.siblingPath(".journal"),
		members:         system.Members,
		startTime:       time.Now(),
	}
	if k.Resume {
		if err := b.resume(system.Fingerprint); !errors.Is(err, fs.ErrNotExist) {
			return b, err
		}
		c.note("there is no journal to resume, so the run starts from the beginning")
	}
	if k.Restart {
		_ = os.Remove(b.unfinishedPath) // if it stays, Create says so
	}
	b.File, err = journal.Create(b.unfinishedPath, system.Fingerprint)
	if errors.Is(err, fs.ErrExist) {
		return nil, input.Usagef("%s holds the calls of a run that is unfinished or still under way; pass --resume to take it up, or --restart to discard it", b.unfinishedPath)
	} else if err != nil {
		return nil, fmt.Errorf("%w (--no-journal runs without one)", output.WrapWriteError(b.unfinishedPath, err))
	}
	return b, nil
}

func (b *journalFile) resume(fingerprint string) (err error) {
	path := b.unfinishedPath
	if _, err := os.Stat(path); err != nil {
		path = b.replaceablePath
	}
	b.File, err = journal.Open(path, fingerprint)
	if err == nil && path == b.replaceablePath {
		err = errors.Join(b.Close(), os.Rename(b.replaceablePath, b.unfinishedPath))
		if err == nil {
			b.File, err = journal.Open(b.unfinishedPath, fingerprint)
		}
	}
	if errors.Is(err, journal.ErrForeign) {
		return input.Usagef("the participants have changed since %s was written; undo that, or pass --restart in place of --resume", path)
	} else if err != nil {
		return err
	}
	b.resumed = true
	for _, m := range b.members {
		if batch, ok := m.Participant.(*program.Batch); ok {
			batch.Calls = b.Calls(m.Name)
		}
	}
	return nil
}

// close ends the journal of a run with the given exit status.
func (b *journalFile) close(c *console, exit int) {
	if b == nil {
		return
	}
	calls := 0
	for _, m := range b.members {
		calls += b.Calls(m.Name)
	}
	finished := exit == exitSolved || exit == exitInfeasible || exit == exitUnbounded
	err := b.Close()
	switch {
	case calls == 0:
		err = errors.Join(err, os.Remove(b.unfinishedPath))
	case finished || !b.resumed && time.Since(b.startTime) < shortRunThreshold:
		err = errors.Join(err, os.Rename(b.unfinishedPath, b.replaceablePath))
	}
	if err != nil {
		c.note("the journal: " + err.Error())
	} else if calls > 0 && !finished {
		c.note("the journal holds " + output.FormatCount(calls, "call") + ", which --resume will not repeat")
	}
}
