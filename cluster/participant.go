package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/admm/admm/couple"
)

// A participant has state, which an advance changes. So a question says what state it
// expects, and a worker that is in another rejects it.
type participantRequest struct {
	Request couple.Request
	// ID is random. After is that of the last request that was answered, whose state an advance keeps.
	ID, After string
	// Step counts the advances so far.
	Step int
}

type response struct {
	Answer couple.Answer
	// Objective holds the answer's if it has one, since gob drops a pointer to zero.
	Objective []float64
	Failure   []byte
	Log       string
}

func encode(message any) ([]byte, error) {
	var packed bytes.Buffer
	err := gob.NewEncoder(&packed).Encode(message)
	return packed.Bytes(), err
}

func decode(packed []byte, message any) error {
	if err := gob.NewDecoder(bytes.NewReader(packed)).Decode(message); err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	return nil
}

// ServeParticipant is [Job.Serve] for a participant in a coupling. A standby can take over
// until the first advance. From then on the state is this worker's alone: the coupling fails
// without it, and a new coupling needs a new worker.
func (j *Job) ServeParticipant(ctx context.Context, name, identity string, participant couple.Participant) error {
	s := &servedParticipant{Participant: participant}
	return j.serve(ctx, j.newLease(workerKey(name), record{Kind: kindParticipant, Name: name, Identity: identity}),
		s.handle)
}

type servedParticipant struct {
	couple.Participant
	step int
	// The last request that was answered, and the last advance.
	answered, advanced string
	// stateUnknown says that an advance failed, perhaps half-way.
	stateUnknown bool
}

func (s *servedParticipant) handle(ctx context.Context, request []byte) ([]byte, error) {
	var q participantRequest
	if err := decode(request, &q); err != nil {
		return nil, err
	}
	answer, err := s.handleRequest(ctx, q)
	if err != nil {
		failed := response{Failure: packError(err)}
		if logger, ok := s.Participant.(interface{ Log() string }); ok {
			failed.Log = logger.Log()
		}
		return encode(failed)
	}
	r := response{Answer: answer}
	if answer.Objective != nil {
		r.Objective = []float64{*answer.Objective}
	}
	return encode(r)
}

func (s *servedParticipant) handleRequest(ctx context.Context, q participantRequest) (answer couple.Answer, err error) {
	advance := q.Request.Op == couple.Advance
	switch {
	case advance && q.ID == s.advanced:
		return answer, nil
	case s.stateUnknown:
		return answer, errors.New("an advance failed at this worker, so its state is unknown: restart it")
	case q.Step < s.step:
		return answer, fmt.Errorf("the worker is at time step %d of another run: restart it", s.step+1)
	case q.Step > s.step:
		return answer, fmt.Errorf("the worker was replaced, and its state at time step %d is lost", q.Step+1)
	case advance && q.After != "" && q.After != s.answered:
		return answer, errors.New("the worker was replaced, and the answer whose state it should keep is lost")
	}
	answer, err = s.Call(ctx, q.Request)
	if err != nil {
		s.stateUnknown = advance
		return answer, err
	}
	s.answered = q.ID
	if advance {
		s.step, s.advanced = s.step+1, q.ID
	}
	return answer, nil
}

// Participant waits for the participant that is served under the name. An advance is applied
// once, or fails. After a failure, the participant's Log method gives the end of the worker's log.
func (j *Job) Participant(ctx context.Context, name string) (couple.Participant, error) {
	remotes, err := j.awaitNames(ctx, kindParticipant, []string{name})
	if err != nil {
		return nil, err
	}
	return &remoteParticipant{remote: remotes[0]}, nil
}

type remoteParticipant struct {
	remote        *Remote
	step          int
	answered, log string
}

func (p *remoteParticipant) Log() string { return p.log }

func (p *remoteParticipant) Call(ctx context.Context, request couple.Request) (couple.Answer, error) {
	q := participantRequest{Request: request, ID: rand.Text(), After: p.answered, Step: p.step}
	var r response
	packed, err := encode(q)
	if err == nil {
		packed, err = p.remote.Exchange(ctx, packed)
	}
	if err == nil {
		err = decode(packed, &r)
	}
	p.log = r.Log
	if r.Failure != nil {
		err = unpackError(r.Failure)
	}
	if err != nil {
		return couple.Answer{}, err
	}
	p.answered = q.ID
	if request.Op == couple.Advance {
		p.step++
	}
	if len(r.Objective) > 0 {
		r.Answer.Objective = &r.Objective[0]
	}
	return r.Answer, nil
}
