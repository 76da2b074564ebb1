package cluster

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/admm/admm/internal/iterate"
)

// A call is made of NATS requests, all from the coordinator, and any may be lost or repeated:
//
//	put   one chunk of a long request   an empty response
//	run   the request, if it is short   a result, once the handler has returned
//	get   the number of a chunk         that chunk of a long reply
//	drop                                no response: the call is canceled
//
// So one process sees all chunks in flight, and can keep them within the window.
const (
	opPut byte = iota + 1
	opRun
	opGet
	opDrop
)

// MaxMessage is the most bytes in a request or a reply: 1 GiB, or 134 million numbers.
const MaxMessage = 1 << 30

const (
	// A NATS message holds 1 MiB by default.
	chunkSize = 256 << 10
	// The bytes in flight, over all workers and both ways. A server cuts off a client that is 64 MiB behind.
	window = 16 << 20
	// The chunks in flight for one worker, so that one that is paused cannot fill the window.
	chunksPerWorker = 8
	// A message up to this size goes with the run or its result, outside the window: 1,000 make one more window.
	shortMessage = 16 << 10
)

func chunkCount(size int) int { return (size + chunkSize - 1) / chunkSize }

func chunkOf(message []byte, i int) []byte {
	return message[i*chunkSize : min((i+1)*chunkSize, len(message))]
}

func checkSize(what string, size int) error {
	if size > MaxMessage {
		return iterate.Invalid("the %s has %d bytes, and the limit is %d", what, size, MaxMessage)
	}
	return nil
}

// callID names a call: a random number for the coordinator, and a count of its calls.
type callID struct{ Coordinator, Number uint64 }

// frame heads a request. It goes in a NATS header, so that a chunk is sent from where it lies.
type frame struct {
	Op   byte
	Call callID
	// Index is the index of a chunk, or the size of the request that is to be run.
	Index uint32
}

const frameHeader = "Admm"

func (f frame) message(subject string, body []byte) *nats.Msg {
	packed, _ := binary.Append(nil, binary.LittleEndian, f) // a frame has a fixed size
	return &nats.Msg{Subject: subject, Header: nats.Header{frameHeader: {hex.EncodeToString(packed)}}, Data: body}
}

func parseFrame(m *nats.Msg) (f frame, err error) {
	packed, err := hex.DecodeString(m.Header.Get(frameHeader))
	if err == nil {
		_, err = binary.Decode(packed, binary.LittleEndian, &f)
	}
	return f, err
}

// The first byte of a result.
const (
	resultShort      byte = iota // the reply follows
	resultLong                   // its size follows
	resultIncomplete             // some chunks have not been put
	resultFailed                 // a mask of keptErrors follows, and then the text
)

// keptErrors keep their identity on the way from a worker.
var keptErrors = []error{iterate.ErrInvalid, iterate.ErrInfeasible, iterate.ErrUnbounded}

var errMalformed = errors.New("the message is malformed")

// workerError is a handler's error, at the coordinator.
type workerError struct {
	text string
	kept []error
}

func (e *workerError) Error() string   { return e.text }
func (e *workerError) Unwrap() []error { return e.kept }

func packError(err error) []byte {
	var mask byte
	for i, kept := range keptErrors {
		if errors.Is(err, kept) {
			mask |= 1 << i
		}
	}
	text := err.Error()
	return append([]byte{mask}, text[:min(len(text), shortMessage)]...)
}

func unpackError(packed []byte) error {
	if len(packed) == 0 {
		return errMalformed
	}
	err := &workerError{text: string(packed[1:])}
	for i, kept := range keptErrors {
		if packed[0]&(1<<i) != 0 {
			err.kept = append(err.kept, kept)
		}
	}
	return err
}

func packResult(reply []byte, err error) []byte {
	if err == nil {
		err = checkSize("reply", len(reply))
	}
	switch {
	case err != nil:
		return append([]byte{resultFailed}, packError(err)...)
	case len(reply) > shortMessage:
		return binary.LittleEndian.AppendUint32([]byte{resultLong}, uint32(len(reply)))
	}
	return append([]byte{resultShort}, reply...)
}

// errAgain says that a call must be made again from its start.
var errAgain = errors.New("the worker does not have the call")

// unpackResult returns a short reply, or the size of a long one.
func unpackResult(result []byte) (reply []byte, size int, err error) {
	if len(result) == 0 {
		return nil, 0, errMalformed
	}
	switch rest := result[1:]; {
	case result[0] == resultShort:
		return rest, 0, nil
	case result[0] == resultIncomplete:
		return nil, 0, errAgain
	case result[0] == resultFailed:
		return nil, 0, unpackError(rest)
	case result[0] == resultLong && len(rest) == 4:
		size = int(binary.LittleEndian.Uint32(rest))
		return nil, size, checkSize("reply", size)
	}
	return nil, 0, fmt.Errorf("%w: its kind is %d", errMalformed, result[0])
}
