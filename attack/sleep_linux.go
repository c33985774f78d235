package attack

import (
	"syscall"
	"time"
)

func preciseSleep(d time.Duration) {
	if d > 0 {
		_ = syscall.Nanosleep(new(syscall.NsecToTimespec(int64(d))), nil) // an alarm that rings early is set again
	}
}
