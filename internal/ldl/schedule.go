package ldl

import (
	"cmp"
	"math"
	"slices"

	"github.com/admm/admm/internal/dense"
	"github.com/admm/admm/internal/kernel"
)

const (
	// A subtree that one thread takes has between these fractions of all the work. The
	// upper bound balances the load, and the lower one limits the fronts that wait.
	maxTaskFraction, minTaskFraction = 1.0 / 6, 1.0 / 256
	// Batching outer products must save the cost of this many, for a last part batch.
	batchWaste = 24
)

// attachSimplicialUpdates gives each front the updates of the simplicial columns below it.
func (f *Factor) attachSimplicialUpdates(l *layout) {
	fronts := f.fronts.list
	if len(fronts) == 0 {
		return
	}
	for j, parentFront := range l.parentFront[:l.simplicial] {
		if l.start[j]+f.simplicial.inner[j] < l.start[j+1] {
			fronts[parentFront-l.simplicial].updates.to++
		}
	}
	total := int32(0)
	for k := range fronts {
		count := fronts[k].updates.to
		fronts[k].updates, total = span{total, total}, total+count
	}
	f.fronts.updates = make([]simplicialUpdate, total)
	for j, parentFront := range l.parentFront[:l.simplicial] {
		if from, to := l.start[j]+f.simplicial.inner[j], l.start[j+1]; from < to {
			s := &fronts[parentFront-l.simplicial]
			f.fronts.updates[s.updates.to] = simplicialUpdate{span{from, to}, l.node[j]}
			s.updates.to++
		}
	}
}

// chooseBatching sets s.batchFrom, and returns the cost of the front's simplicial updates.
func (s *front) chooseBatching(updates []simplicialUpdate) float64 {
	outer := outerCost(float64(s.order))
	s.batchFrom = int32(math.Sqrt(2*outer/scatterCost)) + 1
	cost, saving := 0.0, -batchWaste*outer
	for _, u := range updates[s.updates.from:s.updates.to] {
		scattered := scatterCost * triangle(float64(u.to-u.from))
		cost += simplicialColumnCost + scattered
		if u.to-u.from >= s.batchFrom {
			saving += scattered - outer
		}
	}
	if saving <= 0 {
		s.batchFrom = math.MaxInt32
		return cost
	}
	return cost - saving
}

// scheduleFronts counts the work, shares it among threads and plans the memory.
func (f *Factor) scheduleFronts(threads int) {
	t := &f.fronts
	t.threads = threads
	total := 0.0
	for k := range t.list {
		t.list[k].subtreeWork = 0
	}
	for k := range t.list {
		s := &t.list[k]
		factor, solve := s.work()
		factor += s.chooseBatching(t.updates)
		total, f.solveWork = total+factor, f.solveWork+solve
		s.subtreeWork += factor
		if s.parent != none {
			t.list[s.parent].subtreeWork += s.subtreeWork
		}
		s.l = t.size
		t.size += kernel.TrapezoidSize(int(s.order), int(s.columns))
		t.largest = max(t.largest, int(s.order))
	}
	f.factorWork += total
	// Splitting a solve changes its sums, so it must not depend on the thread count.
	longSolve := f.solveWork >= splitSolveWork
	if threads > 1 || longSolve {
		t.chooseTasks(total)
	}
	t.splitSolve = longSolve && len(t.tasks) > 0
	if t.splitSolve {
		t.findRootPositions()
	}
	t.planMemory()
}

// findRootPositions follows the rows of each front in a task up to the task's root.
func (t *frontTree) findRootPositions() {
	t.rootPosition = make([]int32, len(t.rows))
	for k := len(t.list) - 1; k >= 0; k-- {
		s := &t.list[k]
		s.ownRows = s.columns
		for i := s.columns; i < s.order && s.role != aboveTasks; i++ {
			if s.role == taskRoot {
				t.rootPosition[s.rows+i] = i
			} else if up, position := &t.list[s.parent], t.position[s.rows+i]; position < up.ownRows {
				s.ownRows++
			} else {
				t.rootPosition[s.rows+i] = t.rootPosition[up.rows+position]
			}
		}
	}
}

// chooseTasks picks the subtrees that threads take, the largest first. Their roots
// wait in memory of their own, which may be as large as L.
func (t *frontTree) chooseTasks(total float64) {
	shared, budget := 0.0, t.size
	for k := int32(len(t.list)) - 1; k >= 0 && total >= 2*forkWork; k-- {
		s := &t.list[k]
		size := dense.FrontSize(int(s.order))
		if s.subtreeWork <= maxTaskFraction*total && s.subtreeWork >= minTaskFraction*total && size <= budget {
			t.tasks, shared, budget = append(t.tasks, k), shared+s.subtreeWork, budget-size
			k -= s.descendants
		}
	}
	if shared < 2*forkWork {
		t.tasks = nil
	}
	slices.SortStableFunc(t.tasks, func(a, b int32) int { return cmp.Compare(t.list[b].subtreeWork, t.list[a].subtreeWork) })
	for _, root := range t.tasks {
		for k := root - t.list[root].descendants; k < root; k++ {
			t.list[k].role = inTask
		}
		t.list[root].role = taskRoot
	}
}

// planMemory assigns each front its offset. Each is open from the end of its first child until
// it has been added to its parent. Parents and children alternate between two stacks,
// so that a parent can open while its child is still there.
func (t *frontTree) planMemory() {
	used := make([][2]int, len(t.list)) // by the open ancestors of each front
	for k := len(t.list) - 1; k >= 0; k-- {
		s := &t.list[k]
		size := dense.FrontSize(int(s.order))
		if s.role == taskRoot {
			s.at = t.rootsSize
			t.rootsSize += size
			continue
		}
		if s.parent != none {
			up := &t.list[s.parent]
			s.stack, used[k] = 1-up.stack, used[s.parent]
			if !s.isFirstChild && up.role != taskRoot {
				used[k][up.stack] += dense.FrontSize(int(up.order))
			}
		}
		s.at = used[k][s.stack]
		t.stackSize[s.role][s.stack] = max(t.stackSize[s.role][s.stack], s.at+size)
	}
}
