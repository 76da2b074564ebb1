// Package tableshard lets the shards of a table agree on its schema and folds, and then carries the messages of a fit.
package tableshard

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/admm/admm"
	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/tablefit"
	"github.com/admm/admm/table"
)

// tableProtocol is the version of the messages below, and of package fit's within them.
const tableProtocol = 1

// A tablePlan is what the shards have agreed on so far. It may be large, so it travels
// once, and again only to a worker that says it lacks it.
type tablePlan struct {
	Reading ReadOptions
	// Schema is nil while the shards' schema summaries are collected.
	Schema *table.Schema
	Folds  foldPlan
}

// ReadOptions holds all that a shard's schemaSummary depends on, except its files.
type ReadOptions struct {
	Columns    tablefit.Columns
	Loss       fit.Loss
	FoldSource string
	// ByValue makes a fold of each value of FoldSource. Otherwise its values are groups.
	ByValue bool
	Seed    uint64
}

// A tableRequest requests a schemaSummary if the plan has no schema. Otherwise it requests rowCounts, or carries a
// message of the fit in Fit. gob encodes by field name, so the fields of these messages cannot be renamed.
type tableRequest struct {
	Version int
	// Key is the digest of the encoded plan, which itself may be left out.
	Key  [sha256.Size]byte
	Plan []byte
	// Files is the digest of the files that the schemaSummary describes.
	Files [sha256.Size]byte
	Place shardPosition
	Fit   []byte
}

type tableReply struct {
	LacksPlan bool
	// Refusal is the error message for invalid input.
	Refusal string
	Survey  schemaSummary
	Census  rowCounts
	Fit     []byte
}

// A schemaSummary describes a shard's files before there is a schema.
type schemaSummary struct {
	Summary *table.Summary
	Notes   []string
	Files   []fileChecksum
}

// A rowCounts describes a shard's rows under the schema.
type rowCounts struct {
	Rows, Dropped, Imputed int
	// Weighs says that some row has a positive weight.
	Weighs bool
	Keys   []string
}

func encodeMessage(message any) ([]byte, error) {
	var text bytes.Buffer
	err := gob.NewEncoder(&text).Encode(message)
	return text.Bytes(), err
}

func decodeMessage(text []byte, message any) error {
	if err := gob.NewDecoder(bytes.NewReader(text)).Decode(message); err != nil {
		return fmt.Errorf("the message is not one of admm fit: %w", err)
	}
	return nil
}

// A Shard serves requests for the files at paths. All that it keeps follows from them and from the
// request, so a new one gives the same replies. It serves one call at a time.
type Shard struct {
	Paths   []string
	Threads int

	key  [sha256.Size]byte
	plan tablePlan

	Files         [sha256.Size]byte
	readOptions   ReadOptions
	schemaSummary schemaSummary
	table         *table.Table // until it is encoded as rows
	rows          *tablefit.Training

	position shardPosition
	fitting  *fit.LocalShard
}

// Exchange returns bad input as a reply, and any other failure as an error.
func (s *Shard) Exchange(ctx context.Context, message []byte) ([]byte, error) {
	var r tableRequest
	if err := decodeMessage(message, &r); err != nil {
		return nil, err
	}
	reply, err := s.handleRequest(ctx, r)
	if errors.Is(err, admm.ErrInvalid) {
		reply = tableReply{Refusal: err.Error()}
	} else if err != nil {
		return nil, err
	}
	return encodeMessage(reply)
}

func (s *Shard) handleRequest(ctx context.Context, r tableRequest) (reply tableReply, err error) {
	switch {
	case r.Version != tableProtocol:
		return reply, fmt.Errorf("it fits by version %d of the protocol, and the coordinator by version %d; run one release on both", tableProtocol, r.Version)
	case r.Key != s.key && r.Plan == nil:
		return tableReply{LacksPlan: true}, nil
	case r.Key != s.key:
		var plan tablePlan
		if err := decodeMessage(r.Plan, &plan); err != nil {
			return reply, err
		}
		s.key, s.plan, s.fitting = r.Key, plan, nil
	}
	if s.fitting == nil || r.Fit == nil || r.Place != s.position || r.Files != s.Files {
		reply, err = s.prepare(ctx, r)
		if err != nil || r.Fit == nil {
			return reply, err
		}
	}
	reply.Fit, err = s.fitting.Exchange(ctx, r.Fit)
	return reply, err
}

// prepare takes those steps from the files to the fit that the request needs and that are not yet taken.
func (s *Shard) prepare(ctx context.Context, r tableRequest) (reply tableReply, err error) {
	s.fitting = nil
	plan := &s.plan
	if r.Files != s.Files || plan.Schema == nil {
		if err := s.RefreshChecksums(ctx); err != nil {
			return reply, err
		}
	}
	if plan.Schema != nil && r.Files != s.Files {
		return reply, errors.New("its files are not those that the fit began with")
	}
	if err := s.read(ctx); err != nil || plan.Schema == nil {
		return tableReply{Survey: s.schemaSummary}, err
	}
	if s.rows == nil {
		s.rows, err = tablefit.NewTraining(s.table, plan.Schema, plan.Reading.Loss, plan.Reading.FoldSource)
		s.table = nil
		if err != nil {
			s.rows = nil
			return reply, err
		}
	}
	if r.Fit == nil {
		return tableReply{Census: s.countRows()}, nil
	}
	fitting, err := fit.NewShard("", s.rows.Data, plan.Folds.assignFolds(s.rows, plan.Reading, r.Place), s.Threads)
	if err == nil {
		s.fitting, s.position = fitting, r.Place
	}
	return reply, err
}

// RefreshChecksums updates the checksums of s.paths, and discards s.table and s.rows if they changed.
func (s *Shard) RefreshChecksums(ctx context.Context) error {
	checksums, err := ChecksumFiles(ctx, s.Paths, s.schemaSummary.Files)
	if err != nil {
		return err
	}
	if files := ComputeDigest(checksums); files != s.Files {
		s.Files, s.table, s.rows = files, nil, nil
	}
	s.schemaSummary.Files = checksums
	return nil
}

// read reads the files, unless the table or the rows at hand suit the plan.
func (s *Shard) read(ctx context.Context) error {
	r, schema := s.plan.Reading, s.plan.Schema
	if reflect.DeepEqual(r, s.readOptions) &&
		(s.table != nil || s.rows != nil && (schema == nil || reflect.DeepEqual(schema, s.rows.Schema))) {
		return nil
	}
	s.table, s.rows = nil, nil
	t, notes, err := r.Columns.Read(ctx, s.Paths, r.FoldSource, s.Threads)
	if err != nil {
		return err
	}
	summary, err := r.Columns.Summarize(t, r.Loss, r.FoldSource)
	if err == nil {
		s.readOptions, s.table, s.schemaSummary.Summary, s.schemaSummary.Notes = r, t, summary, notes
	}
	return err
}

func (s *Shard) countRows() rowCounts {
	rows := s.rows
	return rowCounts{
		Rows: rows.Rows, Dropped: rows.Dropped, Imputed: rows.Imputed, Keys: s.readOptions.listKeys(rows.FoldKeys),
		Weighs: rows.Rows > 0 && (rows.Weights == nil || slices.Max(rows.Weights) > 0),
	}
}
