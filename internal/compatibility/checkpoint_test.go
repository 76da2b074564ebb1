package compatibility_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm/fit"
)

// checkpointV1 and solutionV1 have the gob field names of version 1.
type checkpointV1 struct {
	Version     int
	Key         string
	Lambdas     []float64
	Whole, Fold []solutionV1
	Losses      [][]float64
	Iterate     *solutionV1
}

type solutionV1 struct {
	Lambda         float64
	Variables      []int32
	Values         []float64
	Objective, Gap float64
	Iterations     int
}

// recordingCheckpoint loads fixed content, and records everything that is saved.
type recordingCheckpoint struct {
	content []byte
	saved   [][]byte
}

func (c *recordingCheckpoint) Load(context.Context, string) ([]byte, error) { return c.content, nil }

func (c *recordingCheckpoint) Save(_ context.Context, _ string, encode func() ([]byte, error)) error {
	content, err := encode()
	c.saved = append(c.saved, content)
	return err
}

// runCrossValidation runs the fit of checkpoint.gob from content, and returns the checkpoints that it saves.
func runCrossValidation(t *testing.T, content []byte) [][]byte {
	t.Helper()
	const shardCount, rowsPerShard = 2, 30
	checkpoint := &recordingCheckpoint{content: content}
	sharded := fit.Sharded{Checkpoint: checkpoint}
	for shardIndex := range shardCount {
		x, y := mat.NewDense(rowsPerShard, 2, nil), make([]float64, rowsPerShard)
		folds := fit.Folds{Of: make([]int, rowsPerShard)}
		for row := range rowsPerShard {
			i := shardIndex*rowsPerShard + row
			x.SetRow(row, []float64{float64(i % 7), float64(i * i % 11)})
			y[row] = float64((i%7 + i%5) / 6)
			folds.Of[row] = i % 3
		}
		shard, err := fit.NewShard(fmt.Sprint(shardIndex), fit.Data{X: x, Y: y}, folds, 1)
		checkError(t, err)
		sharded.Shards = append(sharded.Shards, shard)
	}
	options := fit.Options{Loss: fit.Loss{Family: fit.Logistic}, Lambdas: []float64{0.2, 0.1, 0.05, 0.02}}
	_, err := sharded.CrossValidate(t.Context(), options)
	checkError(t, err)
	return checkpoint.saved
}

func decodeCheckpoint(t *testing.T, content []byte) checkpointV1 {
	t.Helper()
	var decoded checkpointV1
	checkError(t, gob.NewDecoder(bytes.NewReader(content)).Decode(&decoded))
	return decoded
}

// gob silently drops a renamed field, so the test compares the first checkpoint that the resumed fit
// saves with the one that it loaded. Every field of the fixture is nonzero.
func TestReleasedCheckpointKeepsEveryField(t *testing.T) {
	content, err := os.ReadFile("testdata/stored/checkpoint.gob")
	checkError(t, err)
	saved := runCrossValidation(t, content)
	if len(saved) == 0 {
		t.Fatal("the resumed fit saved no checkpoint")
	}
	expected, actual := decodeCheckpoint(t, content), decodeCheckpoint(t, saved[0])
	if actual.Iterate == nil || len(actual.Iterate.Values) == 0 {
		t.Errorf("Iterate is %+v; expected the current iterate", actual.Iterate)
	}
	// The resumed fit updates Iterate, and may append to Fold before it saves.
	actual.Iterate = expected.Iterate
	actual.Fold = actual.Fold[:min(len(actual.Fold), len(expected.Fold))]
	for field, expectedValue := range reflect.ValueOf(expected).Fields() {
		actualValue := reflect.ValueOf(actual).FieldByName(field.Name)
		if expectedValue.IsZero() || !reflect.DeepEqual(actualValue.Interface(), expectedValue.Interface()) {
			t.Errorf("%s is %+v; expected the nonzero value %+v", field.Name, actualValue, expectedValue)
		}
	}
}
