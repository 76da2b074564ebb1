package fit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/admm/admm"
	"github.com/admm/admm/fit"
	"github.com/admm/admm/sparse"
)

// cut divides the rows into shards, in their order or sorted by the target.
func cut(data fit.Data, folds fit.Folds, count int, sorted bool) *fit.Sharded {
	n, p := data.X.Dims()
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	if sorted {
		floats.Argsort(slices.Clone(data.Y), order)
	}
	var s fit.Sharded
	for k := range count {
		rows := order[k*n/count : (k+1)*n/count]
		x, part, own := mat.NewDense(len(rows), p, nil), fit.Data{}, fit.Folds{Ordered: folds.Ordered}
		for at, i := range rows {
			x.SetRow(at, mat.Row(nil, i, data.X))
			part.Y = append(part.Y, data.Y[i])
			if data.Weights != nil {
				part.Weights = append(part.Weights, data.Weights[i])
			}
			if folds.Of != nil {
				own.Of = append(own.Of, folds.Of[i])
			}
		}
		if _, stored := data.X.(*sparse.Matrix); stored && k > 0 {
			part.X = must(sparse.From(x))
		} else {
			part.X = x
		}
		s.Shards = append(s.Shards, must(fit.NewShard(fmt.Sprint(k), part, own, 1)))
	}
	return &s
}

const shardedSeeds = 4

func TestShardsMatchOneMachineForEveryLossAndPenalty(t *testing.T) {
	for _, diagonal := range []bool{false, true} {
		for _, loss := range losses {
			var rounds []int
			for seed := range shardedSeeds {
				if seed > 0 && testing.Short() {
					break
				}
				rng := seeded(seed)
				x, y := generate(rng, loss, 120, 6, 0.8)
				data, o := variation(rng, x, y, loss, true)
				lambda, s := 0.1*rng.Float64(), cut(data, fit.Folds{}, 3, seed%2 == 0)
				s.Diagonal = diagonal
				got, err := s.Fit(t.Context(), lambda, o)
				if err != nil || !(got.Gap <= 1e-6) {
					t.Errorf("%v, seed %d, diagonal %t: %v after %d rounds, with gap %g", loss, seed, diagonal, err,
						s.Rounds, got.Gap)
					continue
				}
				near(t, "the objective", got.Objective, objective(data, o, got), 1e-9)
				near(t, fmt.Sprint(loss, seed, ": the optimum"), got.Objective,
					must(fit.Fit(t.Context(), data, lambda, o)).Objective, 1.1e-6)
				rounds = append(rounds, s.Rounds)
			}
			t.Log(loss, diagonal, rounds)
		}
	}
}

// A site's own category, or its year, is constant there and varies over the table.
func TestAColumnMayBeConstantInAShard(t *testing.T) {
	for _, loss := range losses {
		x, y := generate(seeded(1), loss, 120, 4, 0.8)
		columns := mat.DenseCopyOf(x)
		for i := range y {
			columns.Set(i, 0, 0)
			if i < 40 || i%3 == 0 {
				columns.Set(i, 0, 1)
			}
			columns.Set(i, 1, float64(2020+i/40))
		}
		for _, x := range []mat.Matrix{columns, must(sparse.From(columns))} {
			data, o := fit.Data{X: x, Y: y}, fit.Options{Loss: loss}
			got := must(cut(data, fit.Folds{}, 3, false).Fit(t.Context(), 0.002, o))
			near(t, fmt.Sprint(loss, ": the objective"), got.Objective, objective(data, o, got), 1e-9)
			near(t, fmt.Sprint(loss, ": the optimum"), got.Objective,
				must(fit.Fit(t.Context(), data, 0.002, o)).Objective, 1.1e-6)
		}
	}
}

// illConditioned has columns whose neighbors correlate at 0.9, with scales from 0.03 to 30.
func illConditioned(loss fit.Loss, n, p int) fit.Data {
	rng, x, y := seeded(1), mat.NewDense(n, p, nil), make([]float64, n)
	for i := range y {
		v, signal := rng.NormFloat64(), rng.NormFloat64()
		for j := range p {
			v = 0.9*v + math.Sqrt(1-0.81)*rng.NormFloat64()
			x.Set(i, j, v*math.Pow(10, 3*float64(j)/float64(p)-1.5))
			if j%5 == 0 {
				signal += v * float64(1-j%2*2) / 2
			}
		}
		y[i] = signal
		if loss.Classifies() {
			y[i] = min(max(math.Ceil(signal), 0), 1)
		}
	}
	return fit.Data{X: x, Y: y}
}

func TestShardsNeedFewRounds(t *testing.T) {
	if testing.Short() {
		t.Skip("a long sweep of arithmetic")
	}
	for _, loss := range losses[:2] {
		data, o := illConditioned(loss, 6400, 50), fit.Options{Loss: loss}
		expected := must(fit.Fit(t.Context(), data, 0.005, o))
		for _, maxRounds := range []int{20, 120} {
			var rounds []int
			for _, shards := range []int{8, 32} {
				for _, sorted := range []bool{false, true} {
					s := cut(data, fit.Folds{}, shards, sorted)
					s.Diagonal = maxRounds > 20
					near(t, "the optimum", must(s.Fit(t.Context(), 0.005, o)).Objective, expected.Objective, 1e-6)
					rounds = append(rounds, s.Rounds)
				}
			}
			t.Log(loss, maxRounds, rounds)
			if slices.Max(rounds) > maxRounds {
				t.Errorf("%v took %v rounds; expected at most %d", loss, rounds, maxRounds)
			}
		}
	}
}

func TestShardsWithManyColumnsGrowASetOrTurnDiagonal(t *testing.T) {
	x, y := generate(seeded(2), losses[1], 200, 2500, 0.05)
	data := fit.Data{X: must(sparse.From(x)), Y: y}
	for ridge, method := range []string{"full penalties", "diagonal penalties"} {
		used, s := "", cut(data, fit.Folds{}, 2, false)
		o := fit.Options{Loss: losses[1], Ridge: float64(ridge)}
		expected := must(fit.Fit(t.Context(), data, 0.02+float64(ridge), o))
		o.Progress = func(p admm.Progress) { used = p.Method }
		near(t, "the optimum", must(s.Fit(t.Context(), expected.Lambda, o)).Objective, expected.Objective, 1e-6)
		t.Log(s.Rounds)
		if used != method {
			t.Errorf("it ended with %s; expected %s", used, method)
		}
	}
}

func TestShardedCrossValidationMatchesOneMachine(t *testing.T) {
	for k, loss := range losses {
		x, y := generate(seeded(k), loss, 240, 5, 1)
		data, o := fit.Data{X: x, Y: y}, fit.Options{Loss: loss, Count: 6, MinRatio: 0.01, Ridge: 0.2, Tolerance: 1e-9}
		folds := []fit.Folds{fit.RandomFolds(240, 3, 1), fit.TimeFolds(240, 3)}[k%2]
		expected, s := must(fit.CrossValidate(t.Context(), data, folds, o)), cut(data, folds, 4, false)
		if loss.Family == fit.Quantile || loss.Family == fit.Hinge {
			continue // neither their intercepts nor their grids are unique
		}
		got := must(s.CrossValidate(t.Context(), o))
		for at, r := range got.Path {
			near(t, "λ", r.Lambda, expected.Path[at].Lambda, 1e-4)
			near(t, fmt.Sprint(loss, ": the held-out loss"), got.Loss[at], expected.Loss[at], 1e-4)
		}
		t.Log(loss, s.Rounds)
	}
}

// notebook is a checkpoint that ends the run after so many saves.
type notebook struct {
	content []byte
	left    int
}

func (n *notebook) Load(context.Context, string) ([]byte, error) { return n.content, nil }

func (n *notebook) Save(_ context.Context, _ string, content func() ([]byte, error)) (err error) {
	n.left--
	if n.left == 0 {
		return errors.New("the machine is gone")
	}
	n.content, err = content()
	return err
}

func checkpointed() (*fit.Sharded, fit.Options) {
	x, y := mat.NewDense(60, 2, nil), make([]float64, 60)
	for i := range y {
		x.SetRow(i, []float64{float64(i % 7), float64(i * i % 11)})
		y[i] = float64((i%7 + i%5) / 6)
	}
	return cut(fit.Data{X: x, Y: y}, fit.TimeFolds(60, 2), 2, false), fit.Options{
		Loss: losses[1], Lambdas: []float64{0.2, 0.1, 0.05, 0.02},
	}
}

func TestACheckpointResumesItsOwnFitAndNoOther(t *testing.T) {
	s, o := checkpointed()
	expected := must(s.CrossValidate(t.Context(), o))
	fullRounds := s.Rounds
	for _, saves := range []int{2, 9, 16, 25} {
		s.Checkpoint = &notebook{left: saves}
		if v, err := s.CrossValidate(t.Context(), o); v != nil || err == nil {
			t.Fatalf("after %d saves: %v, %v", saves, v, err)
		}
		s.Rounds = 0
		if got := must(s.CrossValidate(t.Context(), o)); !floats.EqualApprox(got.Loss, expected.Loss, 1e-5) || saves > 2 && s.Rounds >= fullRounds {
			t.Errorf("after %d saves: %v in %d rounds; expected %v in under %d", saves, got.Loss, s.Rounds,
				expected.Loss, fullRounds)
		}
	}
	o.Ridge = 0.5
	got := must(s.Path(t.Context(), o))
	s.Checkpoint = nil
	if fresh := must(s.Path(t.Context(), o)); got[3].Objective != fresh[3].Objective {
		t.Errorf("another fit's checkpoint changed the objective from %g to %g", fresh[3].Objective, got[3].Objective)
	}
}

func TestACheckpointOfVersion1StillResumes(t *testing.T) {
	s, o := checkpointed()
	expected := must(s.CrossValidate(t.Context(), o))
	fullRounds := s.Rounds
	s.Rounds, s.Checkpoint = 0, &notebook{content: must(os.ReadFile("testdata/checkpoint-1.gob"))}
	if got := must(s.CrossValidate(t.Context(), o)); !floats.EqualApprox(got.Loss, expected.Loss, 1e-5) || s.Rounds > fullRounds*2/3 {
		t.Errorf("%v in %d rounds; expected %v in well under %d", got.Loss, s.Rounds, expected.Loss, fullRounds)
	}
}

// changeling is a shard that another takes over after the first round.
type changeling struct {
	fit.Shard
	later fit.Shard
}

func (c *changeling) Exchange(ctx context.Context, request []byte) ([]byte, error) {
	now := c.Shard
	c.Shard = c.later
	return now.Exchange(ctx, request)
}

func TestShardsAreNeitherCountedTwiceNorSwapped(t *testing.T) {
	s, o := checkpointed()
	a, b := s.Shards[0], s.Shards[1]
	for expected, shards := range map[string][]fit.Shard{
		"would count twice": {a, b, must(fit.NewShard("copy",
			fit.Data{X: mat.NewDense(1, 2, nil), Y: []float64{1}}, fit.Folds{Of: []int{0}, Ordered: true}, 1)),
			must(fit.NewShard("again", fit.Data{X: mat.NewDense(1, 2, nil), Y: []float64{1}},
				fit.Folds{Of: []int{1}, Ordered: true}, 1))},
		"not those that the fit": {&changeling{a, b}},
		"shard narrow has 1 colu": {a, must(fit.NewShard("narrow",
			fit.Data{X: mat.NewDense(1, 1, nil), Y: []float64{1}}, fit.Folds{}, 1))},
	} {
		if path, err := (&fit.Sharded{Shards: shards}).Path(t.Context(), o); path != nil || err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, %v; expected %q", path, err, expected)
		}
	}
}

func TestShardedFitAvoidsKnownBugsOfOtherFitters(t *testing.T) {
	x, y := generate(seeded(3), losses[0], 90, 3, 1)
	classes := make([]float64, len(y))
	for i := range y {
		x.Set(i, 1, 7)
		x.Set(i, 2, x.At(i, 2)+1e8)
		classes[i] = min(max(math.Ceil(x.At(i, 0)), 0), 1)
	}
	if _, err := cut(fit.Data{X: x, Y: classes}, fit.Folds{}, 3, false).Fit(t.Context(), 0,
		fit.Options{Loss: losses[1]}); !errors.Is(err, fit.ErrSeparable) {
		t.Errorf("separable classes: %v", err)
	}
	for _, loss := range losses {
		for _, target := range [][]float64{classes, slices.Repeat([]float64{1}, len(y))} {
			data, o := fit.Data{X: x, Y: target}, fit.Options{Loss: loss}
			got, err := cut(data, fit.Folds{}, 3, true).Fit(t.Context(), 0.05, o)
			if err != nil || got.Coefficients.At(1, 0) != 0 {
				t.Fatalf("%v: %+v, %v", loss, got, err)
			}
			near(t, "the optimum", got.Objective, must(fit.Fit(t.Context(), data, 0.05, o)).Objective, 2e-6)
		}
	}
}
