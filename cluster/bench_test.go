//go:build unix

package cluster

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net"
	"sync"
	"syscall"
	"testing"
	"time"
)

// bareRound returns an exchange with each of some echoes over plain TCP, into buffers that are kept.
func bareRound(b *testing.B, workers int, message []byte) func(i int) []byte {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	conns, replies := make([]net.Conn, workers), make([][]byte, workers)
	for i := range conns {
		conns[i], replies[i] = must(net.Dial("tcp", listener.Addr().String())), make([]byte, len(message))
		far, request := must(listener.Accept()), make([]byte, len(message))
		b.Cleanup(func() { _, _ = conns[i].Close(), far.Close() })
		go func() {
			for _, err := io.ReadFull(far, request); err == nil; _, err = io.ReadFull(far, request) {
				must(far.Write(request))
			}
		}()
	}
	return func(i int) []byte {
		must(conns[i].Write(message))
		must(io.ReadFull(conns[i], replies[i]))
		return replies[i]
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// best is the minimum time over several rounds by each clock, in milliseconds.
type best struct{ wall, cpu float64 }

// time makes a round of exchanges, each of which must return the message.
func (fastest *best) time(b *testing.B, workers int, message []byte, exchange func(i int) []byte) {
	var group sync.WaitGroup
	replies, startTime, used := make([][]byte, workers), time.Now(), processorTime()
	for i := range replies {
		group.Go(func() { replies[i] = exchange(i) })
	}
	group.Wait()
	fastest.wall = min(fastest.wall, time.Since(startTime).Seconds()*1e3)
	fastest.cpu = min(fastest.cpu, (processorTime()-used).Seconds()*1e3)
	for _, reply := range replies {
		if !bytes.Equal(reply, message) {
			b.Fatal("a reply differs from its request")
		}
		clear(reply)
	}
}

// BenchmarkRound sends a vector to each worker and has it sent back, through the hub and over
// bare TCP in turn, and reports the best time of each. Both keep their buffers, and
// everything runs in this process.
func BenchmarkRound(b *testing.B) {
	for _, c := range []struct{ workers, numbers int }{{32, 100}, {32, 1e4}, {32, 1e6}} {
		b.Run(fmt.Sprintf("workers=%d/numbers=%d", c.workers, c.numbers), func(b *testing.B) {
			r, message := newFixture(b), randomBytes(floatSize*c.numbers)
			r.Lease = DefaultLease
			for i := range c.workers {
				r.serve(fmt.Sprint(i), echo)
			}
			remotes, bare := must(r.join().Await(b.Context(), c.workers)), bareRound(b, c.workers, message)
			buffers := make([][]byte, c.workers)
			hub, tcp := best{math.Inf(1), math.Inf(1)}, best{math.Inf(1), math.Inf(1)}
			for b.Loop() {
				hub.time(b, c.workers, message, func(i int) []byte {
					buffers[i] = must(remotes[i].ExchangeTo(b.Context(), buffers[i], message))
					return buffers[i]
				})
				tcp.time(b, c.workers, message, bare)
			}
			b.ReportMetric(hub.wall, "hub-ms")
			b.ReportMetric(tcp.wall, "tcp-ms")
			b.ReportMetric(hub.cpu, "hub-cpu-ms")
			b.ReportMetric(tcp.cpu, "tcp-cpu-ms")
		})
	}
}
