//go:build unix

package main

import (
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"gonum.org/v1/gonum/floats"
)

const (
	testToken = "a-token-for-tests"
	// testTimeout only ends a hang. Under the race detector on a loaded machine, a fit can exceed one minute.
	testTimeout = 3 * time.Minute
)

// A process is a program of this test binary, whose streams go to files.
type process struct {
	*exec.Cmd
	t         *testing.T
	directory string
}

func startProcess(t *testing.T, program string, args ...string) *process {
	t.Helper()
	p := &process{exec.CommandContext(t.Context(), program, args...), t, t.TempDir()}
	out, messages := must(os.Create(filepath.Join(p.directory, "out"))), must(os.Create(filepath.Join(p.directory, "err")))
	p.Stdout, p.Stderr = out, messages
	p.Env = append(os.Environ(), tokenVariable+"="+testToken, "TMPDIR="+p.directory, "GORACE=atexit_sleep_ms=0")
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.kill()
		if strings.Contains(p.readStream("out")+p.readStream("err"), testToken) {
			t.Errorf("%q shows the token", args)
		}
		_, _ = out.Close(), messages.Close()
	})
	return p
}

func (p *process) readStream(stream string) string {
	return string(must(os.ReadFile(filepath.Join(p.directory, stream))))
}

func (p *process) kill() { _, _ = p.Process.Kill(), p.Wait() }

func (p *process) signal(s syscall.Signal) {
	if err := p.Process.Signal(s); err != nil {
		p.t.Fatal(err)
	}
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	for startTime := time.Now(); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Since(startTime) > testTimeout {
			t.Fatal("timed out waiting for", description)
		}
	}
}

func (p *process) waitForMessage(text string) {
	p.t.Helper()
	waitUntil(p.t, text, func() bool { return strings.Contains(p.readStream("err"), text) })
}

// waitForExit waits for the exit status, and for a message that holds the text.
func (p *process) waitForExit(exit int, text string) string {
	p.t.Helper()
	defer time.AfterFunc(testTimeout, func() { _ = p.Process.Kill() }).Stop()
	if err := p.Wait(); p.ProcessState.ExitCode() != exit || !strings.Contains(p.readStream("err"), text) {
		p.t.Fatalf("%q: %v; want the exit status %d and %q in:\n%s", p.Args, err, exit, text, p.readStream("err"))
	}
	return p.readStream("out")
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

// A clusterFixture is a hub, and the files of three shards.
type clusterFixture struct {
	t          *testing.T
	url, store string
	files      []string
	hub        *process
	workers    []*process
}

func newClusterFixture(t *testing.T) *clusterFixture {
	t.Parallel()
	return &clusterFixture{t: t, url: freeAddress(), store: t.TempDir(), files: writeShards(t, 600, 6, 3, false)}
}

func (s *clusterFixture) startHub() *clusterFixture {
	s.hub = startProcess(s.t, "admm", "hub", "--listen", s.url, "--store", s.store)
	s.hub.waitForMessage("listens")
	return s
}

func (s *clusterFixture) join(command string, args ...string) *process {
	return startProcess(s.t, "admm", append([]string{command, "--hub", s.url, "--job=a job.*", "--lease=1s"}, args...)...)
}

func (s *clusterFixture) startWorkers() *clusterFixture {
	for _, file := range s.files {
		s.workers = append(s.workers, s.join("worker", file))
	}
	for _, worker := range s.workers {
		worker.waitForMessage("serving")
	}
	return s
}

// longFit takes several hundred rounds, with folds that do not depend on the shards.
var longFit = append([]string{"--time-order", "--cv=4", "--lambdas=50", "--tol=1e-9"}, logisticFlags...)

func (s *clusterFixture) fit(args ...string) *process {
	return s.join("fit", slices.Concat([]string{"--json", "--shards=3"}, longFit, args)...)
}

// startLongFit starts the long fit, and returns once it has made 150 rounds.
func (s *clusterFixture) startLongFit(args ...string) *process {
	listener := must(nats.Connect(s.url, nats.Token(testToken)))
	defer listener.Close()
	requests := must(listener.SubscribeSync("admm.>"))
	p := s.fit(args...)
	for range 150 * len(s.files) {
		if _, err := requests.NextMsg(testTimeout); err != nil {
			s.t.Fatal(err, p.readStream("err"))
		}
	}
	return p
}

// checkFitResult waits for p, which must print note and match the single-machine solution.
func (s *clusterFixture) checkFitResult(p *process, note string) (rounds int) {
	s.t.Helper()
	got, want := decodeJSON[workersFit](s.t, []byte(p.waitForExit(exitSolved, note))), fitJSON(s.t, slices.Concat(s.files, longFit)...)
	if !(math.Abs(got.Objective/want.Objective-1) <= 1e-6) || !floats.EqualApprox(got.CV.Loss, want.CV.Loss, 1e-4) {
		s.t.Errorf("got %+v, want %+v", got, want)
	}
	return got.Rounds
}

func TestFitRecoversFromAKilledWorker(t *testing.T) {
	s := newClusterFixture(t).startHub().startWorkers()
	p := s.startLongFit()
	s.workers[1].kill()
	s.join("worker", s.files[1])
	s.checkFitResult(p, `taken over "part1.csv"`)
}

func TestFitRecoversFromAWorkerPausedPastItsLease(t *testing.T) {
	s := newClusterFixture(t).startHub().startWorkers()
	s.join("worker", s.files[2]).waitForMessage("standing by")
	p := s.startLongFit()
	s.workers[2].signal(syscall.SIGSTOP)
	p.waitForMessage(`taken over "part2.csv"`)
	s.workers[2].signal(syscall.SIGCONT)
	s.workers[2].waitForMessage("standing by")
	s.checkFitResult(p, "")
}

func TestTheSameCommandResumesAfterAKilledCoordinator(t *testing.T) {
	s := newClusterFixture(t).startHub().startWorkers()
	s.startLongFit("--checkpoint-every=10ms").kill()
	resumed := s.checkFitResult(s.fit(), "resuming")
	if fullRounds := s.checkFitResult(s.fit(), ""); resumed > fullRounds-50 {
		t.Errorf("it took %d rounds to resume, and %d from the start", resumed, fullRounds)
	}
}

func TestFitRecoversFromAKilledHub(t *testing.T) {
	s := newClusterFixture(t).startHub().startWorkers()
	p := s.startLongFit("--checkpoint-every=50ms")
	s.hub.kill()
	s.startHub().checkFitResult(p, "reconnected")
}

func TestFitRecoversFromAKilledNodeOfThree(t *testing.T) {
	if testing.Short() {
		t.Skip("elections take seconds")
	}
	s := newClusterFixture(t)
	clients, routes := []string{s.url, freeAddress(), freeAddress()}, []string{freeAddress(), freeAddress(), freeAddress()}
	var nodes []*process
	for i, address := range clients {
		config := fmt.Appendf(nil, "server_name: n%d\nlisten: %q\nauthorization { token: %q }\njetstream { store_dir: %q }\n"+
			"cluster { name: three, listen: %q, routes: [\"nats://%s\"] }\n", i, address, testToken, t.TempDir(), routes[i], strings.Join(routes, `", "nats://`))
		nodes = append(nodes, startProcess(t, "node", saveFile(t, filepath.Join(t.TempDir(), "node.conf"), config)))
	}
	// All join at the node that dies, and learn of the others from it.
	p := s.startWorkers().startLongFit("--checkpoint-every=50ms")
	nodes[0].kill()
	s.checkFitResult(p, "reconnected")
}

func TestAMissingShardIsNamedAndGivesNoResult(t *testing.T) {
	s := newClusterFixture(t).startHub().startWorkers()
	p := s.startLongFit("--wait=1500ms")
	s.workers[1].kill()
	for _, p := range []func() *process{func() *process { return p }, func() *process { return s.fit("--wait=500ms") }} {
		if out := p().waitForExit(exitFailure, `for shard "part1.csv"`); out != "" {
			t.Error("it printed", out)
		}
	}
	s.join("worker", "--name=copy", s.files[0])
	s.fit().waitForExit(exitInvalid, "would count twice")
	s.join("worker", "--name=part2.csv", s.files[1]).waitForExit(exitInvalid, `"part2.csv" have different data`)
}

func TestWorkersServeOneFitAfterAnotherAndSeeAChangedFile(t *testing.T) {
	s := newClusterFixture(t).startHub().startWorkers()
	other := writeShards(t, 50, 6, 1, false)[0]
	for k, model := range [][]string{lassoFlags, logisticFlags, logisticFlags, lassoFlags} {
		if k == 2 {
			saveFile(t, s.files[0], must(os.ReadFile(other)))
		}
		args := append([]string{"--lambda=0.01", "--json"}, model...)
		got := decodeJSON[workersFit](t, []byte(s.join("fit", append(args, "--shards=3")...).waitForExit(exitSolved, "")))
		if want := fitJSON(t, append(args, s.files...)...); !(math.Abs(got.Objective/want.Objective-1) <= 1e-6) {
			t.Errorf("fit %d has the objective %g, want %g", k, got.Objective, want.Objective)
		}
	}
}

// listChildren returns the running processes whose command lines name one of the files, but for the parent.
func (s *clusterFixture) listChildren(parent *process) (ids []int) {
	for _, path := range must(filepath.Glob("/proc/[0-9]*/cmdline")) {
		line, _ := os.ReadFile(path) // a process may have ended
		if id := must(strconv.Atoi(filepath.Base(filepath.Dir(path)))); id != parent.Process.Pid &&
			strings.Contains(string(line), "--child") && strings.Contains(string(line), filepath.Dir(s.files[0])) {
			ids = append(ids, id)
		}
	}
	return ids
}

func TestLocalWorkersAreRestartedAndNeverOutliveTheCommand(t *testing.T) {
	if _, err := os.Stat("/proc/self/cmdline"); err != nil {
		t.Skip("there is no /proc in which to find the workers")
	}
	s := newClusterFixture(t)
	begin := func() *process {
		p := startProcess(t, "admm", slices.Concat([]string{"fit", "--json", "--workers=3", "--lease=500ms"}, s.files,
			longFit)...)
		waitUntil(t, "the workers", func() bool { return len(s.listChildren(p)) == 3 })
		return p
	}
	p := begin()
	if err := syscall.Kill(s.listChildren(p)[0], syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	s.checkFitResult(p, "is started again")
	stopped := begin()
	stopped.signal(syscall.SIGTERM)
	stopped.waitForExit(exitInterrupted, "")
	for _, p := range []*process{p, stopped} {
		if left := must(os.ReadDir(p.directory)); len(left) != 2 || s.listChildren(p) != nil {
			t.Errorf("it left the files %v and the processes %v", left, s.listChildren(p))
		}
	}
	p = begin()
	p.kill()
	waitUntil(t, "the workers to end", func() bool { return s.listChildren(p) == nil })
}

func TestAModelAndAProgramAreCoupledFromWorkers(t *testing.T) {
	s, directory := newClusterFixture(t).startHub(), t.TempDir()
	// 3x + ½(x − 10)² is least at x = 7.
	s.join("worker", saveFile(t, filepath.Join(directory, "plant.lp"),
		[]byte("Minimize\n cost: 3 x\nSubject To\n need: x >= 4\nEnd\n")))
	s.join("worker", "--name=target", "--command", "--", "solver", "-size=1", "-center=10").waitForMessage("serving")
	config := saveFile(t, filepath.Join(directory, "both.toml"),
		[]byte("[[participant]]\nname = 'a'\nworker = 'plant'\n[[participant]]\nname = 'b'\nworker = 'target'\n"))
	for range 2 {
		got := decodeJSON[printedFit](t, []byte(s.join("couple", config, "--json").waitForExit(exitSolved, "")))
		if !(math.Abs(got.Objective-25.5) <= 1e-4) {
			t.Errorf("the objective is %g, want 25.5", got.Objective)
		}
	}
	startProcess(t, "admm", "couple", config).waitForExit(exitInvalid, "both.toml:3: ")
	s.join("fit", "--shards=2", "--target=y").waitForExit(exitInvalid, "serves a participant, not a shard")
}
