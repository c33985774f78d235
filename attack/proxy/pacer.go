package proxy

import (
	"context"
	"sync"
	"time"

	"tensile/internal/input"
)

// A pacer plays a queue on the wall clock. It is safe for concurrent use.
type pacer struct {
	began   time.Time
	stopped chan struct{} // closing it ends every wait

	mu    sync.Mutex
	queue *queue
	timer *time.Timer
}

func newPacer(q *queue) *pacer {
	p := &pacer{began: time.Now(), stopped: make(chan struct{}), queue: q}
	p.timer = time.AfterFunc(input.Forever, func() { p.update(func(*queue, time.Duration) {}) })
	return p
}

func (p *pacer) now() time.Duration { return time.Since(p.began) }

// update changes the queue, and lets go whatever then can.
func (p *pacer) update(change func(q *queue, now time.Duration)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	change(p.queue, now)
	p.timer.Reset(p.queue.dispatch(now) - now)
}

// wait holds a ticket until the queue has decided on it, or its client has gone.
func (p *pacer) wait(ctx context.Context, t *ticket) (decision, error) {
	p.update(func(q *queue, _ time.Duration) { q.join(t) })
	select {
	case d := <-t.decided:
		return d, nil
	case <-ctx.Done():
	case <-p.stopped:
	}
	p.update(func(q *queue, _ time.Duration) { q.leave(t) })
	return decision{}, context.Canceled
}
