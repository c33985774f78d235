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

	// A simulation asks for these several times for each entry that it takes.
	size  int
	first time.Duration // it means nothing while size is 0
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
func (q *TimerQueue[T]) Len() int { return q.size }

// Add enters value for the given time.
func (q *TimerQueue[T]) Add(at time.Duration, value T) {
	if at < q.first || q.size == 0 {
		q.first = at
	}
	q.size++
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

// First returns the earliest time in the queue, and whether there is one.
func (q *TimerQueue[T]) First() (time.Duration, bool) { return q.first, q.size > 0 }

// HasDue reports whether any entry is due by the given time.
func (q *TimerQueue[T]) HasDue(now time.Duration) bool { return q.size > 0 && q.first <= now }

// Take removes the earliest entry. The queue must not be empty.
func (q *TimerQueue[T]) Take() (time.Duration, T) {
	var taken entry[T]
	if q.heapIsFirst() {
		taken = q.popHeap()
	} else {
		taken = q.inOrder.Pop()
	}
	q.size--
	if q.heapIsFirst() {
		q.first = q.heap[0].at
	} else if q.size > 0 {
		q.first = q.inOrder.At(0).at
	}
	return taken.at, taken.value
}

// DropUntil removes every entry that is due by the given time.
func (q *TimerQueue[T]) DropUntil(now time.Duration) {
	for q.HasDue(now) {
		q.Take()
	}
}

func (q *TimerQueue[T]) heapIsFirst() bool {
	return len(q.heap) > 0 && (q.inOrder.Len() == 0 || q.heap[0].before(q.inOrder.At(0)))
}

// popHeap removes the root. The hole that it leaves sinks to a leaf, and the last entry rises from there.
func (q *TimerQueue[T]) popHeap() entry[T] {
	root := q.heap[0]
	last := q.heap[len(q.heap)-1]
	heap := q.heap[:len(q.heap)-1]
	q.heap = heap
	if len(heap) == 0 {
		return root
	}
	hole := 0
	for child := 1; child < len(heap); child = 2*hole + 1 {
		if child+1 < len(heap) {
			child += earlier(&heap[child], &heap[child+1])
		}
		heap[hole] = heap[child]
		hole = child
	}
	q.rise(hole, last)
	return root
}

// earlier returns 0 if the left entry is the earlier, and otherwise 1. That is a toss of a coin, so it is
// written in a way that compiles to no branch, unless the two are for one time.
func earlier[T any](left, right *entry[T]) (side int) {
	isRight := right.at < left.at
	if right.at == left.at {
		isRight = right.order < left.order
	}
	if isRight {
		side = 1
	}
	return side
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
