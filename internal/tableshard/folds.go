package tableshard

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/tablefit"
)

// At most maxFoldKeys values of a column are listed for the folds. With more groups, hashing balances the folds.
const maxFoldKeys = 1000

// A foldPlan lets each shard assign its rows to folds independently. The zero value disables cross-validation.
type foldPlan struct {
	Count     int
	TimeOrder bool
	// Rows counts those of all shards.
	Rows int
	// Keys are, in order, every value that is a fold, or the smallest of the groups' hashes.
	Keys []string
}

// shardPosition is a shard's number, and that of its first row, in the order of the shards' names.
type shardPosition struct{ Number, First int }

// key returns a value that is a fold as it is, and hashes a group, whose name need not travel.
func (r ReadOptions) key(cell string) string {
	if r.ByValue {
		return cell
	}
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(nil, r.Seed), cell...))
	return string(sum[:8])
}

// listKeys returns the smallest distinct keys of cells.
func (r ReadOptions) listKeys(cells []string) []string {
	keys := map[string]string{}
	for _, cell := range cells {
		if _, seen := keys[cell]; !seen {
			keys[cell] = r.key(cell)
		}
	}
	return keepSmallestKeys(slices.Collect(maps.Values(keys)))
}

// keepSmallestKeys returns up to maxFoldKeys+1 smallest distinct keys. The extra key shows that the limit was
// exceeded.
func keepSmallestKeys(keys []string) []string {
	slices.Sort(keys)
	keys = slices.Compact(keys)
	return keys[:min(len(keys), maxFoldKeys+1)]
}

func (p foldPlan) assignFolds(rows *tablefit.Training, r ReadOptions, position shardPosition) fit.Folds {
	var folds fit.Folds
	switch {
	case p.Count == 0:
		return folds
	case r.FoldSource != "":
		return p.assignByKey(rows.FoldKeys, r)
	case p.TimeOrder:
		return fit.TimeFoldsBetween(position.First, position.First+rows.Rows, p.Rows, p.Count)
	case r.Loss.Classifies():
		folds = fit.StratifiedFolds(rows.Y, p.Count, r.Seed+uint64(position.Number))
	default:
		folds = fit.RandomFolds(rows.Rows, p.Count, r.Seed+uint64(position.Number))
	}
	// Offset the folds by position.First. Otherwise small shards would fill only the first folds.
	for i, fold := range folds.Of {
		folds.Of[i] = (fold + position.First) % p.Count
	}
	return folds
}

// assignByKey assigns the keys in p.Keys to folds round-robin, and any other key by its hash.
func (p foldPlan) assignByKey(cells []string, r ReadOptions) fit.Folds {
	of := make([]int, len(cells))
	for i, cell := range cells {
		key := r.key(cell)
		keyIndex, listed := slices.BinarySearch(p.Keys, key)
		if !listed && !r.ByValue {
			keyIndex = int(binary.BigEndian.Uint32([]byte(key[4:])) >> 1)
		}
		of[i] = keyIndex % p.Count
	}
	return fit.Folds{Of: of}
}
