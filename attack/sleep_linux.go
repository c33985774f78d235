package attack

import (
	"syscall"
	"time"
)

// preciseSleep sleeps in the kernel, which is more punctual than Go's timers.
func preciseSleep(d time.Duration) {
	if d > 0 {
		span := syscall.NsecToTimespec(int64(d))
		_ = syscall.Nanosleep(&span, nil) // if a signal cuts it short, the alarm rings early and is set again
	}
}
