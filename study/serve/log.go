package serve

import (
	"sync"
	"time"

	"tensile/trace"
)

// A serveLog is the sink of a simulator, which several goroutines use.
type serveLog struct {
	mu             sync.Mutex
	writer         *trace.Writer // nil once it is closed
	calls, refused int
}

func (l *serveLog) Add(a *trace.Attempt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls++
	if a.Refused() {
		l.refused++
	}
	if l.writer != nil && l.calls <= MaxRecorded {
		l.writer.Add(a)
	}
}

func (l *serveLog) counts() (calls, refused int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.calls, l.refused
}

// flushing keeps the file up to date while do runs.
func (l *serveLog) flushing(do func() error) error {
	done := make(chan error, 1)
	go func() { done <- do() }()
	for ticker := time.NewTicker(200 * time.Millisecond); ; {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
			l.mu.Lock()
			_ = l.writer.Flush() // close reports it
			l.mu.Unlock()
		}
	}
}

func (l *serveLog) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	writer := l.writer
	l.writer = nil
	return writer.Flush()
}
