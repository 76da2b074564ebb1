package fit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/admm/admm/fit/internal/design"
	"github.com/admm/admm/fit/internal/distributed"
	"github.com/admm/admm/internal/kernel"
)

// Shard is some of the rows, wherever they lie. Its messages are opaque. A reply depends on
// its request and the rows alone, so a request may be repeated, or put to another copy.
type Shard interface {
	// String names the shard in errors.
	fmt.Stringer
	// Exchange returns the reply of a [LocalShard] on these rows.
	Exchange(ctx context.Context, request []byte) (reply []byte, err error)
}

// request is a message to a shard. With none of Query, Parts and Scored, it asks for a summary.
type request struct {
	// Digest is that of the rows that the fit began with, or empty in the first request.
	Digest  []byte
	Loss    Loss
	HeldOut int // the fold that does not train, or allFolds
	// The standardization of all shards, and their weight.
	Classes       int
	Centre, Scale []float64
	Target, Total float64

	Query  *distributed.Query
	Parts  int      // asks for the moments: of all rows if 1, and otherwise of so many folds
	Scored []Result // asks for their loss on the fold that is held out
}

const allFolds = -1

type reply struct {
	Summary summary
	Reply   distributed.Reply
	Moments [][]float64
	Losses  []float64 // weighted sums
}

// summary describes the rows that train.
type summary struct {
	// Digest identifies the rows with their folds, and Content without.
	Digest, Content []byte
	// Weight is their sum, and Rows counts each as at least one.
	Weight, Rows float64
	// The columns' means and variances, with the target's last, and which columns are not dense.
	Mean, Variance []float64
	Sparse         []bool
	ClassWeights   []float64
	FoldWeights    []float64
	Ordered        bool
}

func encode(message any) ([]byte, error) {
	var text bytes.Buffer
	err := gob.NewEncoder(&text).Encode(message)
	return text.Bytes(), err
}

// LocalShard is a [Shard] whose rows are here. It serves one call at a time.
type LocalShard struct {
	name string
	rows validator

	digest, content []byte
	// The training rows of the last request, and their loss in its standardization.
	heldOut      int
	training     []float64
	design       *design.Design
	standardized request
	shard        *distributed.Shard
}

// NewShard returns the rows as a shard. The folds are needed only for cross-validation, and
// are numbered alike in all shards. Zero threads means GOMAXPROCS.
func NewShard(name string, data Data, folds Folds, threads int) (s *LocalShard, err error) {
	t := &task{y: data.Y, Threads: kernel.Threads(threads)}
	t.x, t.weights, err = data.checked()
	if err != nil {
		return nil, err
	}
	s = &LocalShard{name: name, rows: validator{task: t, folds: folds}}
	if folds.Of != nil {
		s.rows.totals, err = folds.totals(t.weights)
		if err != nil {
			return nil, err
		}
	}
	s.digest, s.content = s.rows.digest()
	return s, s.train(allFolds)
}

// digest identifies the rows, their weights and their folds. The content leaves out the folds.
func (v *validator) digest() (digest, content []byte) {
	full, unfolded, chunk := sha256.New(), sha256.New(), make([]byte, 0, 8<<10)
	add := func(values []float64, rows, folds []int32) {
		sum := uint32(len(values))
		for part := range slices.Chunk(values, cap(chunk)/8) {
			chunk = chunk[:0]
			for _, x := range part {
				chunk = binary.LittleEndian.AppendUint64(chunk, math.Float64bits(x))
			}
			sum = crc32.Update(sum, crc32.IEEETable, chunk)
		}
		text, _ := binary.Append(binary.LittleEndian.AppendUint32(chunk[:0], sum), binary.LittleEndian, rows) // rows has a fixed size
		unfolded.Write(text)
		text, _ = binary.Append(text, binary.LittleEndian, folds) // and so has folds
		full.Write(text)
	}
	folds := make([]int32, len(v.folds.Of))
	for i, fold := range v.folds.Of {
		folds[i] = int32(fold)
	}
	add(v.y, nil, folds)
	add(v.weights, nil, nil)
	for _, c := range v.x.Columns {
		add(c.Values, c.Rows, nil)
	}
	return full.Sum(nil), unfolded.Sum(nil)
}

// String implements [Shard].
func (s *LocalShard) String() string { return s.name }

// Exchange implements [Shard].
func (s *LocalShard) Exchange(ctx context.Context, message []byte) ([]byte, error) {
	var r request
	if err := gob.NewDecoder(bytes.NewReader(message)).Decode(&r); err != nil {
		return nil, fmt.Errorf("the request cannot be read: %w", err)
	}
	if len(r.Digest) > 0 && !bytes.Equal(r.Digest, s.digest) {
		return nil, errors.New("its rows are not those that the fit began with")
	}
	if r.HeldOut != s.heldOut {
		if err := s.train(r.HeldOut); err != nil {
			return nil, err
		}
	}
	response, err := s.handleRequest(ctx, r)
	if err != nil {
		return nil, err
	}
	return encode(response)
}

// train measures the columns over the rows that train. If there are none, any measure will do.
func (s *LocalShard) train(heldOut int) (err error) {
	v := &s.rows
	s.heldOut, s.training, s.shard = heldOut, v.weights, nil
	if heldOut != allFolds {
		s.training = v.folds.training(v.weights, heldOut)
	}
	weights := s.training
	if floats.Sum(weights) == 0 {
		weights = v.weights
	}
	all, err := (&task{x: v.x, Raw: true}).standardizeRows(weights, v.Threads)
	s.design = all.design
	return err
}

func (s *LocalShard) handleRequest(ctx context.Context, r request) (response reply, err error) {
	v := &s.rows
	v.Loss, err = r.Loss.withDefaults()
	if err != nil {
		return response, err
	}
	if r.Query == nil && r.Parts == 0 && r.Scored == nil {
		response.Summary, err = s.summarize()
		return response, err
	}
	if p := len(v.x.Columns); len(r.Centre) != p || len(r.Scale) != p || r.Classes < 1 || r.Classes > MaxClasses ||
		r.Parts > 1 && r.Parts < len(v.totals) {
		return response, fmt.Errorf("the request does not fit the shard's %d columns", p)
	}
	switch v.classes = r.Classes; {
	case r.Query != nil:
		response.Reply, err = s.getStandardizedShard(r).HandleQuery(ctx, *r.Query)
	case r.Parts > 0:
		response.Moments, err = s.moments(ctx, r)
	case r.HeldOut < len(v.totals) && v.totals[r.HeldOut] > 0:
		score := v.scorer(r.HeldOut)
		for k := range r.Scored {
			response.Losses = append(response.Losses, v.totals[r.HeldOut]*score(&r.Scored[k]))
		}
	default:
		response.Losses = make([]float64, len(r.Scored))
	}
	return response, err
}

func (s *LocalShard) summarize() (summary, error) {
	v := &s.rows
	classes, err := v.Loss.checkTarget(v.y)
	if err != nil {
		return summary{}, err
	}
	out := summary{
		Digest: s.digest, Content: s.content, Weight: floats.Sum(s.training), Rows: countRows(s.training),
		FoldWeights: v.totals, Ordered: v.folds.Ordered,
	}
	var mean, variance float64
	if out.Weight > 0 {
		// Subtracting one of its own values leaves a constant target exactly zero.
		y, origin := slices.Clone(v.y), v.y[floats.MaxIdx(s.training)]
		floats.AddConst(-origin, y)
		mean, variance = stat.PopMeanVariance(y, s.training)
		mean += origin
	}
	out.Mean, out.Variance = append(slices.Clip(s.design.Mean), mean), append(slices.Clip(s.design.Variance), variance)
	for j := range v.x.Columns {
		out.Sparse = append(out.Sparse, !s.design.Dense(j))
	}
	if v.Loss.Classifies() {
		out.ClassWeights = make([]float64, max(classes, 2))
		for i, class := range v.y {
			out.ClassWeights[int(class)] += s.training[i]
		}
	}
	return out, nil
}

// sample returns the training rows in the standardization of all shards, with their fractions of all the weight.
func (s *LocalShard) sample(r request) sample {
	rows := sample{
		design: s.design.Restandardized(r.Centre, r.Scale), y: slices.Clone(s.rows.y), weights: slices.Clone(s.training),
	}
	floats.AddConst(-r.Target, rows.y)
	floats.Scale(1/r.Total, rows.weights)
	return rows
}

func (s *LocalShard) getStandardizedShard(r request) *distributed.Shard {
	last := s.standardized
	if s.shard == nil || r.Loss != last.Loss || r.Classes != last.Classes || r.Target != last.Target ||
		r.Total != last.Total || !slices.Equal(r.Centre, last.Centre) || !slices.Equal(r.Scale, last.Scale) {
		rows := s.sample(r)
		s.shard = distributed.NewShard(rows.design, s.rows.Loss.newLoss(rows.y, rows.weights, r.Classes), s.rows.Threads)
		s.standardized = r
	}
	return s.shard
}

func (s *LocalShard) moments(ctx context.Context, r request) (moments [][]float64, err error) {
	parts := s.rows.folds.Of
	if r.Parts == 1 {
		parts = nil
	}
	sums, err := s.rows.moments(ctx, s.sample(r), parts, r.Parts)
	for _, sum := range sums {
		moments = append(moments, sum.Data)
	}
	return moments, err
}
