// Package agenda orders things by the time at which they are due.
package agenda

import "time"

// A TimerQueue is a priority queue by time. Entries for the same time leave in the order in which
// they came, which is what makes a simulation repeatable. The zero value is empty.
//
// Most entries of a simulation arrive in time order, since they are "now plus a latency". Those
// go to a plain queue, and only the rest pay for the heap. container/heap is not used because
// it allocates for each entry.
type TimerQueue[T any] struct {
	inOrder Queue[entry[T]]
	latest  time.Duration // of the last entry of inOrder
	heap    []entry[T]
	added   uint64 // entries so far, which orders those of one time
}

type entry[T any] struct {
	at    time.Duration
	order uint64
	value T
}

func (e *entry[T]) before(other *entry[T]) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

// Len is the number of entries.
func (q *TimerQueue[T]) Len() int { return q.inOrder.Len() + len(q.heap) }

// Add enters value for the given time.
func (q *TimerQueue[T]) Add(at time.Duration, value T) {
	q.added++
	e := entry[T]{at, q.added, value}
	if at >= q.latest || q.inOrder.Len() == 0 {
		q.latest = at
		q.inOrder.Push(e)
		return
	}
	q.heap = append(q.heap, e)
	q.rise(len(q.heap)-1, e)
}

// First returns the earliest time in the queue.
func (q *TimerQueue[T]) First() (time.Duration, bool) {
	switch {
	case q.heapIsFirst():
		return q.heap[0].at, true
	case q.inOrder.Len() > 0:
		return q.inOrder.At(0).at, true
	}
	return 0, false
}

// Take removes the earliest entry. The queue must not be empty.
func (q *TimerQueue[T]) Take() (time.Duration, T) {
	if !q.heapIsFirst() {
		e := q.inOrder.Pop()
		return e.at, e.value
	}
	first, n := q.heap[0], len(q.heap)-1
	last := q.heap[n]
	q.heap = q.heap[:n]
	if n > 0 {
		q.rise(q.sinkHole(), last)
	}
	return first.at, first.value
}

// DropUntil removes every entry that is due by the given time.
func (q *TimerQueue[T]) DropUntil(now time.Duration) {
	for at, ok := q.First(); ok && at <= now; at, ok = q.First() {
		q.Take()
	}
}

func (q *TimerQueue[T]) heapIsFirst() bool {
	return len(q.heap) > 0 && (q.inOrder.Len() == 0 || q.heap[0].before(q.inOrder.At(0)))
}

// sinkHole moves the hole at the root down to a leaf, and returns where it ends.
func (q *TimerQueue[T]) sinkHole() int {
	heap, hole := q.heap, 0
	for child := 1; child < len(heap); child = 2*hole + 1 {
		if child+1 < len(heap) && heap[child+1].before(&heap[child]) {
			child++
		}
		heap[hole] = heap[child]
		hole = child
	}
	return hole
}

// rise puts e in the hole, or as far above it as e belongs.
func (q *TimerQueue[T]) rise(hole int, e entry[T]) {
	for hole > 0 && e.before(&q.heap[(hole-1)/2]) {
		parent := (hole - 1) / 2
		q.heap[hole] = q.heap[parent]
		hole = parent
	}
	q.heap[hole] = e
}
