//go:build unix

package monitor

import (
	"syscall"
	"time"
)

// processCPU returns the CPU time that the process has used, or zero if unknown.
func processCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // a failure leaves zero
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
