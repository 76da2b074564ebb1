package ldl

import (
	"context"

	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

// span is the indices from from up to, but without, to.
type span struct{ from, to int32 }

// role says which thread eliminates a front.
type role uint8

const (
	aboveTasks role = iota // the caller's, after all tasks, with help inside the front
	inTask
	taskRoot
)

// front is a group of columns of L with one pattern, eliminated as a dense matrix.
type front struct {
	first, columns int32 // its columns, in the order of elimination
	rows, order    int32 // where its rows start, and how many there are
	l              int   // where its trapezoid starts

	parent, descendants int32
	entries             span  // its entries of K
	updates             span  // its updates from simplicial columns
	batchFrom           int32 // updates with so many rows go into block products
	ownRows             int32 // in a task, how many of its rows that task eliminates
	isFirstChild        bool  // whether it is its parent's first child
	role                role
	stack               uint8
	at                  int // where it lies in that stack, or among the roots of tasks
	subtreeWork         float64
}

// simplicialUpdate is the entries of a simplicial column that lie in the rows of a front.
type simplicialUpdate struct {
	span
	node int32
}

// frontTree is the dense part of the factorization.
type frontTree struct {
	list           []front // in postorder
	rows, position []int32 // as in layout, but rows are in the caller's numbering
	entryOffset    []int32 // where each entry of K lies in its front
	updates        []simplicialUpdate
	tasks          []int32 // the roots of the subtrees that threads take
	splitSolve     bool    // whether solves use the tasks too
	rootPosition   []int32 // if so, the position in its task's root of each of rows past ownRows

	threads, size, largest, rootsSize int
	stackSize                         [taskRoot][2]int

	l, roots []float64
	x        []float64 // the caller's, during Solve
	workers  []worker
	team     kernel.Team

	eliminateJob, forwardJob, backwardJob func(worker, task int)
}

// worker is what one thread needs to eliminate fronts and to solve with them.
type worker struct {
	f        *Factor
	ctx      context.Context
	dense    dense.Workspace
	stacks   [2][]float64
	vector   []float64
	scratch  []int32
	current  *front
	repaired int
}

func (t *frontTree) allocate(f *Factor) {
	if len(t.list) == 0 {
		return
	}
	t.workers = make([]worker, max(1, min(t.threads, len(t.tasks))))
	largestInTask := 0
	for k := range t.list {
		if t.list[k].role != aboveTasks {
			largestInTask = max(largestInTask, int(t.list[k].order))
		}
	}
	for k := range t.workers {
		w, sizes, largest := &t.workers[k], t.stackSize[inTask], largestInTask
		if k == 0 {
			sizes, largest = [2]int{max(sizes[0], t.stackSize[aboveTasks][0]), max(sizes[1], t.stackSize[aboveTasks][1])}, t.largest
		}
		stacks := sizes[0] + sizes[1]
		values := kernel.Aligned(stacks + kernel.RoundUp(largest))
		w.stacks, w.vector = [2][]float64{values[:sizes[0]], values[sizes[0]:stacks]}, values[stacks:]
		w.f, w.scratch = f, make([]int32, 3*largest)
		w.dense.Reserve(largest)
	}
	values := kernel.Aligned(t.rootsSize + t.size)
	t.roots, t.l = values[:t.rootsSize], values[t.rootsSize:]
	t.eliminateJob, t.forwardJob, t.backwardJob = t.eliminateTask, t.forwardTask, t.backwardTask
}

// eliminateFronts factors the fronts, and returns the number of repairs.
func (f *Factor) eliminateFronts(ctx context.Context) (repaired int) {
	t := &f.fronts
	if len(t.list) == 0 {
		return 0
	}
	for k := range t.workers {
		w := &t.workers[k]
		w.ctx, w.repaired, w.dense.Threads = ctx, 0, 1
	}
	t.team.Run(len(t.workers), len(t.tasks), t.eliminateJob)
	w := &t.workers[0]
	w.dense.Threads = t.threads
	for k := 0; k < len(t.list) && ctx.Err() == nil; k++ {
		s := &t.list[k]
		if s.role == aboveTasks {
			w.eliminate(s)
		}
		if s.role != inTask {
			w.passOn(s)
		}
	}
	for k := range t.workers {
		repaired += t.workers[k].repaired
	}
	return repaired
}

func (t *frontTree) eliminateTask(worker, task int) {
	w, root := &t.workers[worker], t.tasks[task]
	for k := root - t.list[root].descendants; k <= root && w.ctx.Err() == nil; k++ {
		w.eliminate(&t.list[k])
		if k < root {
			w.passOn(&t.list[k])
		}
	}
}

func (w *worker) matrix(s *front) dense.Front {
	if s.role == taskRoot {
		return dense.FrontIn(w.f.fronts.roots[s.at:], int(s.order))
	}
	return dense.FrontIn(w.stacks[s.stack][s.at:], int(s.order))
}

// eliminate completes the front, which holds the remainders of its children, and
// factors its columns.
func (w *worker) eliminate(s *front) {
	f, t, m := w.f, &w.f.fronts, w.matrix(s)
	if s.descendants == 0 {
		m.Clear()
	}
	w.subtractSimplicialUpdates(s, m)
	for j, node := range t.rows[s.rows:][:s.columns] {
		m.Data[j*m.Stride+j] += f.diagonal[node]
	}
	values := f.initial[len(f.simplicial.Index):][s.entries.from:s.entries.to]
	for k, at := range t.entryOffset[s.entries.from:][:len(values)] {
		m.Data[at] += values[k]
	}
	w.current = s
	w.dense.Eliminate(w.ctx, m, int(s.columns), w)
	kernel.PackTrapezoid(t.l[s.l:], m.Data, m.Stride, m.N, int(s.columns))
}

// InversePivot inverts a pivot of the current front, after replacing it if it is not acceptable.
func (w *worker) InversePivot(j int, d float64) float64 {
	if original := w.f.diagonal[w.f.fronts.rows[int(w.current.rows)+j]]; !acceptable(original, d) {
		d = replacement(original, d)
		w.repaired++
	}
	inverse := 1 / d
	w.f.inverse[int(w.current.first)+j] = inverse
	return inverse
}

// passOn adds the remainder of an eliminated front to its parent.
func (w *worker) passOn(s *front) {
	if s.parent == none {
		return
	}
	t := &w.f.fronts
	from, to := w.matrix(s), w.matrix(&t.list[s.parent])
	if s.isFirstChild {
		to.Clear()
	}
	remainder := from.Data[int(s.columns)*(from.Stride+1):]
	kernel.ExtendAdd(to.Data, to.Stride, remainder, from.Stride, t.position[s.rows+s.columns:s.rows+s.order], w.scratch)
}

// subtractSimplicialUpdates subtracts d·llᵀ for each simplicial column below the front.
func (w *worker) subtractSimplicialUpdates(s *front, m dense.Front) {
	f, t := w.f, &w.f.fronts
	for _, u := range t.updates[s.updates.from:s.updates.to] {
		d, position, l := f.pivot[u.node], t.position[u.from:u.to], f.simplicial.Value[u.from:u.to]
		if u.to-u.from >= s.batchFrom {
			w.dense.SubtractOuter(w.ctx, m, d, position, l)
		} else {
			kernel.SubtractSparseOuter(m.Data, m.Stride, d, position, l)
		}
	}
	w.dense.Flush(w.ctx, m)
}
