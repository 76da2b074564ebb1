package tableshard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/admm/admm/fit"
	"github.com/admm/admm/internal/tablefit"
)

func TestAGroupHasOneFoldInEveryShard(t *testing.T) {
	for _, groups := range []int{4, 5 * maxFoldKeys} {
		r, shards := ReadOptions{FoldSource: "g", Seed: 3}, [2][]string{}
		for g := range groups {
			shards[0] = append(shards[0], strconv.Itoa(g))
			if g%2 == 0 {
				shards[1] = append(shards[1], strconv.Itoa(g))
			}
		}
		plan := foldPlan{Count: 4, Keys: keepSmallestKeys(append(r.listKeys(shards[0]), r.listKeys(shards[1])...))}
		all, even, sizes := plan.assignByKey(shards[0], r).Of, plan.assignByKey(shards[1], r).Of, make([]int, plan.Count)
		for g, fold := range all {
			sizes[fold]++
			if g%2 == 0 && even[g/2] != fold {
				t.Fatalf("group %d is in the folds %d and %d", g, fold, even[g/2])
			}
		}
		if 10*slices.Min(sizes) < 9*slices.Max(sizes) {
			t.Errorf("%d groups give folds of the sizes %v", groups, sizes)
		}
	}
}

func TestShardsOfOneRowFillEveryFold(t *testing.T) {
	row := &tablefit.Training{Y: []float64{1}, Rows: 1}
	for i := range 6 {
		if got := (foldPlan{Count: 3}).assignFolds(row, ReadOptions{}, shardPosition{i, i}).Of[0]; got != i%3 {
			t.Errorf("shard %d has the fold %d", i, got)
		}
	}
}

func TestFilesArePartitionedInOrderAndBySize(t *testing.T) {
	var paths []string
	for k, size := range []int{90, 10, 10, 10, 10, 10, 40, 0} {
		paths = append(paths, writeFile(t, strconv.Itoa(k), make([]byte, size)))
	}
	for count, want := range map[int]string{1: "8", 2: "17", 3: "143", 8: "11111111"} {
		partitions, err := PartitionFiles(paths, count)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, run := range partitions {
			got += strconv.Itoa(len(run))
		}
		if got != want || !slices.Equal(slices.Concat(partitions...), paths) {
			t.Errorf("%d workers get %s files, want %s", count, got, want)
		}
	}
}

type inProcess struct{ *Shard }

func (inProcess) String() string { return "here" }

func writeFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAWorkerRejectsAnotherVersionAndOtherFiles(t *testing.T) {
	files := []string{writeFile(t, "a.csv", []byte("x,y\n1,2\n2,5\n")), writeFile(t, "b.csv", []byte("x,y\n3,7\n4,8\n"))}
	shard := &Shard{Paths: files[:1]}
	rows := NewRemoteTable([]fit.Shard{inProcess{shard}})
	schema, err := rows.InferSchema(t.Context(), ReadOptions{Columns: tablefit.Columns{Target: "y"}})
	if err != nil {
		t.Fatal(err)
	}
	*shard = Shard{Paths: files[1:]}
	if _, err := rows.NegotiateSchema(t.Context(), schema, new(tablefit.Search)); !strings.Contains(fmt.Sprint(err),
		"shard here: its files are not those") {
		t.Error(err)
	}
	rows.all[0].request.Version++
	if _, err := rows.broadcastPlan(t.Context()); !strings.Contains(fmt.Sprint(err), "shard here: it fits by version 1") {
		t.Error(err)
	}
}
