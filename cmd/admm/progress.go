package main

import (
	"fmt"
	"math"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/admm/admm"
)

// startProgress shows a solver's progress on the progress line. report is nil if c.err is not a terminal.
func (c *console) startProgress(stage string) (report func(admm.Progress), stop func()) {
	report, _, stop = startProgressLine(c, stage, describeProgress)
	return report, stop
}

// startProgressLine shows a line on standard error if that is a terminal, and else
// returns a nil report. The line says stage until the first report, and stop erases it.
// Until then, notes belong on the console that it returns, which prints them above the line.
func startProgressLine[T any](c *console, stage string, describe func(T) string) (report func(T), above *console, stop func()) {
	file, isFile := c.err.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return nil, c, func() {}
	}
	var (
		mutex  sync.Mutex
		latest *T
		start  = time.Now()
	)
	text := decor.Any(func(decor.Statistics) string {
		mutex.Lock()
		defer mutex.Unlock()
		if latest != nil {
			stage = describe(*latest)
		}
		return fmt.Sprintf("%.1fs  %s", time.Since(start).Seconds(), stage)
	})
	display := mpb.New(mpb.WithOutput(file))
	line := display.New(0, mpb.NopStyle(), mpb.PrependDecorators(text))
	report = func(p T) {
		mutex.Lock()
		defer mutex.Unlock()
		latest = &p
	}
	return report, &console{c.out, display}, func() {
		line.Abort(true)
		display.Wait()
	}
}

func describeProgress(p admm.Progress) string {
	return fmt.Sprintf("%s step %d  %s", p.Method, p.Iteration, formatResiduals(p))
}

// describeRound is for a coupling, where a step is one of time.
func describeRound(p admm.Progress) string {
	return fmt.Sprintf("round %d  %s  %s", p.Iteration, p.Method, formatResiduals(p))
}

// formatResiduals formats the objective and only the largest residual of p, so that a line fits in 80 columns.
func formatResiduals(p admm.Progress) string {
	text := fmt.Sprintf("error %.1e", max(p.Primal, p.Dual, p.Gap))
	if math.IsNaN(p.Objective) {
		return text
	}
	return fmt.Sprintf("%s  objective %.7g", text, p.Objective)
}
