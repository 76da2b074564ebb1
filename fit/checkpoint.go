package fit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/admm/admm/fit/internal/distributed"
	"github.com/admm/admm/fit/internal/newton"
)

// Checkpoint keeps the progress of a [Sharded] fit. The key stands for the shards' rows and
// for every option that the solution depends on, and progress is never used under another key.
type Checkpoint interface {
	// Load returns what was last saved under the key, or nil.
	Load(ctx context.Context, key string) ([]byte, error)
	// Save is called after every step, and may skip any. It calls content only if it saves.
	Save(ctx context.Context, key string, content func() ([]byte, error)) error
}

// checkpointVersion is that of progress, which is stored by encoding/gob.
const checkpointVersion = 1

var errCheckpoint = errors.New("the checkpoint")

// progress is how far a fit has come. Solutions are in the standardization of their training rows.
type progress struct {
	Version int
	Key     string
	Lambdas []float64
	// Whole is the path of all the rows, and Fold that of the fold after those that have their Losses.
	Whole, Fold []newton.Solution
	Losses      [][]float64
	// Iterate is the last point of the path that is under way.
	Iterate *newton.Solution
}

func (c *coordinator) key() string {
	o := c.Options
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.digests, c.held, c.folds.Ordered,
		o.Loss, o.Ridge, o.Factors, o.Groups, o.Raw, o.Lower, o.Upper,
		c.a.Start, c.a.Index, c.a.Value, o.RowLower, o.RowUpper,
		o.Lambdas, o.Count, o.MinRatio, o.Tolerance)))
}

func (c *coordinator) load(ctx context.Context) error {
	c.saved = progress{Version: checkpointVersion, Key: c.key()}
	if c.Checkpoint == nil {
		return nil
	}
	content, err := c.Checkpoint.Load(ctx, c.saved.Key)
	var found progress
	if err == nil && content != nil {
		err = gob.NewDecoder(bytes.NewReader(content)).Decode(&found)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w cannot be read: %w", errCheckpoint, err)
	case found.Version > checkpointVersion:
		return fmt.Errorf("%w has version %d, and this release reads up to %d", errCheckpoint, found.Version,
			checkpointVersion)
	case found.Key == c.saved.Key:
		c.saved = found
	}
	return nil
}

func (c *coordinator) save(ctx context.Context, solver *distributed.Solver) error {
	if c.Checkpoint == nil {
		return nil
	}
	err := c.Checkpoint.Save(ctx, c.saved.Key, func() ([]byte, error) {
		now, iterate := c.saved, solver.Solution()
		now.Iterate = &iterate
		return encode(now)
	})
	if err != nil {
		return fmt.Errorf("%w cannot be saved: %w", errCheckpoint, err)
	}
	return nil
}
