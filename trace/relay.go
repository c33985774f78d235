package trace

// A Relay is a Sink that feeds another on a goroutine of its own, so that a prediction and its figures
// can have a core each. Attempts keep their order, and so do laps, but not one among the other. What an
// attempt points to must never change, so a Relay is not for those that went over HTTP.
//
// The other sink must be left alone until Close has returned.
type Relay struct {
	filling     *batch
	full, empty chan *batch
	done        chan struct{}
}

// A batch is handed over whole, since to wake a goroutine costs as much as to count many attempts.
type batch struct {
	attempts     [batchSize]Attempt
	attemptCount int
	laps         []Lap
}

const (
	batchSize = 2048
	batches   = 4
)

// NewRelay starts a relay to a sink. It passes laps on if that takes them.
func NewRelay(to Sink) *Relay {
	r := &Relay{
		filling: new(batch),
		full:    make(chan *batch, batches),
		empty:   make(chan *batch, batches),
		done:    make(chan struct{}),
	}
	for range batches - 1 {
		r.empty <- new(batch)
	}
	go r.feed(to)
	return r
}

// Add implements Sink.
func (r *Relay) Add(a *Attempt) {
	b := r.filling
	b.attempts[b.attemptCount] = *a
	b.attemptCount++
	if b.attemptCount == batchSize {
		r.handOver()
	}
}

// AddLap implements LapSink.
func (r *Relay) AddLap(lap *Lap) {
	b := r.filling
	b.laps = append(b.laps, *lap)
	if len(b.laps) == batchSize {
		r.handOver()
	}
}

// Close returns once the other sink has had everything.
func (r *Relay) Close() {
	r.full <- r.filling
	close(r.full)
	<-r.done
}

// handOver waits if the other sink has fallen behind, which bounds the memory.
func (r *Relay) handOver() {
	r.full <- r.filling
	r.filling = <-r.empty
}

func (r *Relay) feed(to Sink) {
	defer close(r.done)
	laps := Sinks{to} // drops them unless the sink takes them
	for b := range r.full {
		for i := range b.attemptCount {
			to.Add(&b.attempts[i])
		}
		for i := range b.laps {
			laps.AddLap(&b.laps[i])
		}
		b.attemptCount = 0
		b.laps = b.laps[:0]
		r.empty <- b
	}
}
