package cluster

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/internal/iterate"
)

// A message to a block is little-endian float64s: a method, ρ, the accuracy (NaN if none was
// set), and then the method's vectors, which are equally long. The reply holds only the result.
const (
	methodDescribe     = iota // returns the size and the capabilities
	methodValue               // x
	methodProx                // x, v
	methodMinimize            // x, linear term
	methodProxDiagonal        // x, v, ρ

	blockHead = 3
)

var vectorsOf = [...]int{methodDescribe: 0, methodValue: 1, methodProx: 2, methodMinimize: 2, methodProxDiagonal: 3}

// The capabilities of a block, which are its optional interfaces.
const (
	canDiagonal = 1 << iota
	canMinimize
	canInexact
	canValue
)

const floatSize = 8

// packFloats encodes vectors into buffer, which it grows if necessary.
func packFloats(buffer []byte, vectors ...[]float64) []byte {
	buffer = buffer[:0]
	for _, vector := range vectors {
		buffer = slices.Grow(buffer, floatSize*len(vector))
		for _, x := range vector {
			buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(x))
		}
	}
	return buffer
}

func unpackFloats(x []float64, packed []byte) error {
	if len(packed) != floatSize*len(x) {
		return fmt.Errorf("%w: it has %d bytes for %d numbers", errMalformed, len(packed), len(x))
	}
	for i := range x {
		x[i] = math.Float64frombits(binary.LittleEndian.Uint64(packed[floatSize*i:]))
	}
	return nil
}

// ServeBlock is [Job.Serve] for a block. Those of admm.Sizer, Valuer, DiagonalBlock, Minimizer
// and InexactBlock that it has are served too. A standby must be a block of the same type.
func (j *Job) ServeBlock(ctx context.Context, name, identity string, block admm.Block) error {
	s := &servedBlock{block: block}
	if sizer, ok := block.(admm.Sizer); ok {
		s.size = sizer.Size()
	}
	l := j.newLease(workerKey(name), record{
		Kind: kindBlock, Name: name, Identity: fmt.Sprintf("%d %d %s", s.size, s.capabilities(), identity),
	})
	return j.serve(ctx, l, s.handle)
}

type servedBlock struct {
	block   admm.Block
	size    int
	numbers []float64
}

func has[Interface any](block admm.Block, capability int) int {
	if _, ok := block.(Interface); ok {
		return capability
	}
	return 0
}

func (s *servedBlock) capabilities() int {
	return has[admm.DiagonalBlock](s.block, canDiagonal) | has[admm.Minimizer](s.block, canMinimize) |
		has[admm.InexactBlock](s.block, canInexact) | has[admm.Valuer](s.block, canValue)
}

func (s *servedBlock) handle(ctx context.Context, request []byte) (reply []byte, err error) {
	count := len(request) / floatSize
	s.numbers = slices.Grow(s.numbers[:0], count)[:count]
	if unpackFloats(s.numbers, request) != nil || count < blockHead {
		return nil, errMalformed
	}
	method, rho, accuracy, rest := int(s.numbers[0]), s.numbers[1], s.numbers[2], s.numbers[blockHead:]
	if method == methodDescribe {
		return packFloats(nil, []float64{float64(s.size), float64(s.capabilities())}), nil
	}
	if method < 0 || method >= len(vectorsOf) || len(rest)%vectorsOf[method] != 0 {
		return nil, errMalformed
	}
	n := len(rest) / vectorsOf[method]
	if s.size != 0 && n != s.size {
		return nil, iterate.Invalid("the block has %d variables, not %d", s.size, n)
	}
	if block, ok := s.block.(admm.InexactBlock); ok && !math.IsNaN(accuracy) {
		block.SetAccuracy(accuracy)
	}
	result, err := s.call(ctx, method, rho, rest[:n:n], rest[n:])
	return packFloats(request, result), err
}

func (s *servedBlock) call(ctx context.Context, method int, rho float64, x, rest []float64) ([]float64, error) {
	if method == methodProx {
		return x, s.block.Prox(ctx, x, rest, rho)
	}
	if block, ok := s.block.(admm.DiagonalBlock); ok && method == methodProxDiagonal {
		return x, block.ProxDiagonal(ctx, x, rest[:len(x):len(x)], rest[len(x):])
	}
	if block, ok := s.block.(admm.Minimizer); ok && method == methodMinimize {
		return x, block.Minimize(ctx, x, rest)
	}
	if block, ok := s.block.(admm.Valuer); ok && method == methodValue {
		return []float64{block.Value(x)}, nil
	}
	return nil, errMalformed
}

// Blocks is [Job.Await] for blocks, which then go in an admm.Consensus or admm.Sharing. Each is a
// [fmt.Stringer], with the optional interfaces of the block that is served. Its Value is NaN if
// that has none or cannot be reached. A step sends x as well as v, so that a standby starts alike.
//
// Set admm.Options.Threads to the number of blocks. It bounds the calls in flight, and by
// default only as many workers would be busy as this machine has cores.
func (j *Job) Blocks(ctx context.Context, count int) ([]admm.Block, error) {
	remotes, err := j.awaitCount(ctx, kindBlock, count)
	if err != nil {
		return nil, err
	}
	blocks := make([]admm.Block, count)
	for i, remote := range remotes {
		b, described := &remoteBlock{remote: remote, accuracy: math.NaN()}, make([]float64, 2)
		if err := b.sendRequest(ctx, described, methodDescribe, 0); err != nil {
			return nil, fmt.Errorf("block %q: %w", remote, err)
		}
		b.size, b.capabilities = int(described[0]), int(described[1])
		blocks[i] = b.withCapabilities()
	}
	return blocks, nil
}

type remoteBlock struct {
	remote             *Remote
	size, capabilities int
	accuracy           float64
	request, reply     []byte
}

func (b *remoteBlock) sendRequest(
	ctx context.Context, result []float64, method int, rho float64, vectors ...[]float64,
) error {
	for _, vector := range vectors {
		if len(vector) != len(vectors[0]) {
			return iterate.Invalid("a step's vectors have %d and %d entries", len(vectors[0]), len(vector))
		}
	}
	b.request = packFloats(b.request, append([][]float64{{float64(method), rho, b.accuracy}}, vectors...)...)
	reply, err := b.remote.ExchangeTo(ctx, b.reply, b.request)
	if err != nil {
		return err
	}
	b.reply = reply
	return unpackFloats(result, reply)
}

func (b *remoteBlock) String() string { return b.remote.String() }

func (b *remoteBlock) Size() int { return b.size }

func (b *remoteBlock) Prox(ctx context.Context, x, v []float64, rho float64) error {
	return b.sendRequest(ctx, x, methodProx, rho, x, v)
}

func (b *remoteBlock) Value(x []float64) float64 {
	value := []float64{math.NaN()}
	if b.capabilities&canValue != 0 {
		if err := b.sendRequest(context.Background(), value, methodValue, 0, x); err != nil {
			b.remote.job.logf("block %q gave no value: %v", b, err)
		}
	}
	return value[0]
}

// Each of these adds one optional interface to a remoteBlock.
type (
	diagonal  struct{ b *remoteBlock }
	minimizer struct{ b *remoteBlock }
	inexact   struct{ b *remoteBlock }
)

func (d diagonal) ProxDiagonal(ctx context.Context, x, v, rho []float64) error {
	return d.b.sendRequest(ctx, x, methodProxDiagonal, 0, x, v, rho)
}

func (m minimizer) Minimize(ctx context.Context, x, linearTerm []float64) error {
	return m.b.sendRequest(ctx, x, methodMinimize, 0, x, linearTerm)
}

func (i inexact) SetAccuracy(relative float64) { i.b.accuracy = relative }

// withCapabilities returns a type whose method set matches b.capabilities, since the solver uses type assertions.
func (b *remoteBlock) withCapabilities() admm.Block {
	d, m, i := diagonal{b}, minimizer{b}, inexact{b}
	return [...]admm.Block{
		0: b,
		canDiagonal: struct {
			*remoteBlock
			diagonal
		}{b, d},
		canMinimize: struct {
			*remoteBlock
			minimizer
		}{b, m},
		canInexact: struct {
			*remoteBlock
			inexact
		}{b, i},
		canDiagonal | canMinimize: struct {
			*remoteBlock
			diagonal
			minimizer
		}{b, d, m},
		canDiagonal | canInexact: struct {
			*remoteBlock
			diagonal
			inexact
		}{b, d, i},
		canMinimize | canInexact: struct {
			*remoteBlock
			minimizer
			inexact
		}{b, m, i},
		canDiagonal | canMinimize | canInexact: struct {
			*remoteBlock
			diagonal
			minimizer
			inexact
		}{b, d, m, i},
	}[b.capabilities&(canDiagonal|canMinimize|canInexact)]
}
