package fit

import (
	"bytes"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/admm/admm/internal/iterate"
)

// pool is what the rows that train, in all shards, come to.
type pool struct {
	summary
	standardization
	size    []float64 // the columns' mean squares after standardization, and the intercept's
	request request   // with the standardization
}

// summarize makes the round in which the shards describe their training rows.
func (c *coordinator) summarize(ctx context.Context, l Loss, heldOut int) (summary, error) {
	replies, err := c.round(ctx, func(i int) request { return request{Digest: c.digest(i), Loss: l, HeldOut: heldOut} },
		func(_ request, r *reply) error {
			if s := r.Summary; len(s.Mean) != len(s.Variance) || len(s.Mean) != len(s.Sparse)+1 {
				return errShape
			}
			return nil
		})
	if err != nil {
		return summary{}, err
	}
	c.digests = nil
	var sum summary
	for i, r := range replies {
		s, first := r.Summary, replies[0].Summary
		if len(s.Mean) != len(first.Mean) {
			return sum, iterate.Invalid("shard %s has %d columns, but shard %s has %d", c.Shards[i], len(s.Sparse),
				c.Shards[0], len(first.Sparse))
		}
		if s.Ordered != first.Ordered || (s.FoldWeights == nil) != (first.FoldWeights == nil) {
			return sum, iterate.Invalid("shards %s and %s have different kinds of folds", c.Shards[0], c.Shards[i])
		}
		duplicate := slices.IndexFunc(replies[:i], func(r reply) bool {
			return bytes.Equal(r.Summary.Content, s.Content)
		})
		if duplicate >= 0 {
			return sum, iterate.Invalid("shards %s and %s hold the same rows, which would count twice",
				c.Shards[duplicate], c.Shards[i])
		}
		c.digests = append(c.digests, s.Digest)
		sum.merge(s)
	}
	return sum, nil
}

func (c *coordinator) digest(shard int) []byte {
	if c.digests == nil {
		return nil
	}
	return c.digests[shard]
}

// merge takes in other rows. Equal means stay equal to the bit, so that a constant column keeps no variance.
func (s *summary) merge(other summary) {
	if s.Mean == nil {
		s.Mean = make([]float64, len(other.Mean))
		s.Variance = make([]float64, len(other.Mean))
		s.Sparse = make([]bool, len(other.Sparse))
	}
	s.Weight, s.Rows, s.Ordered = s.Weight+other.Weight, s.Rows+other.Rows, other.Ordered
	s.ClassWeights = addPadded(s.ClassWeights, other.ClassWeights)
	s.FoldWeights = addPadded(s.FoldWeights, other.FoldWeights)
	for j, sparse := range other.Sparse {
		s.Sparse[j] = s.Sparse[j] || sparse
	}
	for j := 0; j < len(s.Mean) && other.Weight > 0; j++ {
		fraction, step := other.Weight/s.Weight, other.Mean[j]-s.Mean[j]
		s.Mean[j] += fraction * step
		s.Variance[j] = (1-fraction)*(s.Variance[j]+fraction*step*step) + fraction*other.Variance[j]
	}
}

func addPadded(sum, other []float64) []float64 {
	sum = append(sum, make([]float64, max(len(other)-len(sum), 0))...)
	floats.Add(sum[:len(other)], other)
	return sum
}

// pool computes the rows' standardization, as [task.standardizeRows] does on one machine.
func (c *coordinator) pool(s summary, heldOut int) pool {
	p := len(s.Sparse)
	out := pool{summary: s, center: make([]float64, p), scale: make([]float64, p)}
	for j, variance := range s.Variance[:p] {
		if !s.Sparse[j] {
			out.center[j] = s.Mean[j]
		}
		if variance > 0 && c.Raw {
			out.scale[j] = 1
		} else if variance > 0 {
			out.scale[j] = 1 / math.Sqrt(variance)
		}
		offset := s.Mean[j] - out.center[j]
		out.size = append(out.size, (variance+offset*offset)*out.scale[j]*out.scale[j])
	}
	out.size = append(out.size, 1)
	if c.Loss.getTraits().ShiftInvariant {
		out.target = s.Mean[p]
	}
	out.request = request{
		Loss: c.Loss, HeldOut: heldOut, Classes: c.classes, Centre: out.center, Scale: out.scale, Target: out.target,
		Total: s.Weight,
	}
	return out
}

// intercepts returns the constant predictions that suit the classes' fractions, or the target's mean.
func (c *coordinator) intercepts(p pool) []float64 {
	y, weights := []float64{p.Mean[len(p.Mean)-1] - p.target}, []float64{1}
	if c.Loss.Classifies() {
		y = floats.Span(make([]float64, len(p.ClassWeights)), 0, float64(len(p.ClassWeights)-1))
		weights = normalized(p.ClassWeights)
	}
	constants, _ := c.Loss.newLoss(y, weights, c.classes).Intercepts()
	return constants
}
