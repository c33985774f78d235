package agenda

// A Queue is first in, first out, and stops allocating once it has grown. The zero value is empty.
//
// It is a slice and not a ring, since the compiler then inlines every method.
type Queue[T any] struct {
	values []T
	head   int // the values before it have left
}

// Len is the number of values waiting.
func (q *Queue[T]) Len() int { return len(q.values) - q.head }

// At points to the value that is i places from the front. The pointer is valid until the queue changes.
func (q *Queue[T]) At(i int) *T { return &q.values[q.head+i] }

// Push adds value at the back.
func (q *Queue[T]) Push(value T) { q.values = append(q.values, value) }

// Pop removes the value at the front. The queue must not be empty.
func (q *Queue[T]) Pop() T {
	value := q.values[q.head]
	q.Drop()
	return value
}

// Drop is Pop without the value. Once most of the slice has left, the rest moves to its start.
func (q *Queue[T]) Drop() {
	const slack = 32 // so that a short queue seldom moves
	q.head++
	if 2*q.head > len(q.values)+slack {
		q.values = q.values[:copy(q.values, q.values[q.head:])]
		q.head = 0
	}
}
