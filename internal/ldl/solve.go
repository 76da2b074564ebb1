package ldl

import "github.com/admm/admm/internal/kernel"

// Solve sets x = K⁻¹b for the latest factorization. x may be b.
func (f *Factor) Solve(x, b []float64) {
	n := len(f.ownEnd)
	if len(f.pivot) != n {
		panic("ldl: Solve before Factor")
	}
	if n == 0 {
		return
	}
	x, b = x[:n], b[:n]
	if &x[0] != &b[0] {
		copy(x, b)
	}
	f.simplicial.Forward(x)
	if t := &f.fronts; len(t.list) > 0 {
		t.x = x
		t.solve()
		t.x = nil
	}
	f.simplicial.Backward(x, f.inverse)
}

// solve solves with the fronts. In a large tree the tasks run concurrently.
func (t *frontTree) solve() {
	w, tasks := &t.workers[0], 0
	if t.splitSolve {
		tasks = len(t.tasks)
	}
	t.team.Run(len(t.workers), tasks, t.forwardJob)
	for k := range t.list {
		switch s := &t.list[k]; {
		case s.role == aboveTasks || !t.splitSolve:
			w.forward(s, int(s.order), nil)
		case s.role == taskRoot:
			sums := t.sums(s)
			for i := s.columns; i < s.order; i++ {
				t.x[t.rows[s.rows+i]] += sums[i]
			}
		}
	}
	for k := len(t.list) - 1; k >= 0; k-- {
		if s := &t.list[k]; s.role == aboveTasks || !t.splitSolve {
			w.backward(s)
		}
	}
	t.team.Run(len(t.workers), tasks, t.backwardJob)
}

// sums is where a task adds up its changes to the rows above it, which other tasks
// share. It borrows the memory of the root's front.
func (t *frontTree) sums(root *front) []float64 { return t.roots[root.at:][:root.order] }

func (t *frontTree) forwardTask(worker, task int) {
	root := t.tasks[task]
	sums := t.sums(&t.list[root])
	clear(sums)
	for k := root - t.list[root].descendants; k <= root; k++ {
		t.workers[worker].forward(&t.list[k], int(t.list[k].ownRows), sums)
	}
}

func (t *frontTree) backwardTask(worker, task int) {
	root := t.tasks[task]
	for k := root; k >= root-t.list[root].descendants; k-- {
		t.workers[worker].backward(&t.list[k])
	}
}

// forward applies the front's part of D⁻¹L⁻¹ to x. Its changes to rows after the
// first own go to sums instead.
func (w *worker) forward(s *front, own int, sums []float64) {
	t := &w.f.fronts
	rows := t.rows[s.rows:][:s.order]
	v := w.vector[:kernel.PaddedRows(len(rows))]
	gather(v, t.x, rows[:own])
	kernel.Forward(t.l[s.l:], v, int(s.columns))
	to, from := kernel.Uncheck(t.x), kernel.Uncheck(v)
	for i, scale := range w.f.inverse[s.first:][:s.columns] {
		*to.At(int(rows[i])) = *from.At(i) * scale
	}
	for i := int(s.columns); i < own; i++ {
		*to.At(int(rows[i])) = *from.At(i)
	}
	for i := own; i < len(rows); i++ {
		sums[t.rootPosition[int(s.rows)+i]] += v[i]
	}
}

// backward applies the front's part of L⁻ᵀ to x.
func (w *worker) backward(s *front) {
	t := &w.f.fronts
	rows := t.rows[s.rows:][:s.order]
	v := w.vector[:kernel.PaddedRows(len(rows))]
	gather(v, t.x, rows)
	kernel.Backward(t.l[s.l:], v, int(s.columns))
	to, from := kernel.Uncheck(t.x), kernel.Uncheck(v)
	for i, row := range rows[:s.columns] {
		*to.At(int(row)) = *from.At(i)
	}
}

// gather fills v with the given rows of x, and then with zeros.
func gather(v, x []float64, rows []int32) {
	to, from := kernel.Uncheck(v), kernel.Uncheck(x)
	for i, row := range rows {
		*to.At(i) = *from.At(int(row))
	}
	for i := len(rows); i < len(v); i++ {
		*to.At(i) = 0
	}
}
