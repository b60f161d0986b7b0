package goruntime

import (
	"runtime"
	"runtime/metrics"
	"time"
)

// total adds up some of the runtime's metrics. One that it lacks counts as zero.
func total(names ...string) (sum uint64) {
	samples := make([]metrics.Sample, len(names))
	for i, name := range names {
		samples[i].Name = name
	}
	metrics.Read(samples)
	for _, s := range samples {
		if s.Value.Kind() == metrics.KindUint64 {
			sum += s.Value.Uint64()
		}
	}
	return sum
}

// LiveHeap returns the bytes that the last collection found reachable.
func LiveHeap() uint64 { return total("/gc/heap/live:bytes") }

// Collections returns how many have ended.
func Collections() uint64 { return total("/gc/cycles/total:gc-cycles") }

// CleanupsRun returns how many finalizers and cleanups have ended.
func CleanupsRun() uint64 {
	return total("/gc/finalizers/executed:finalizers", "/gc/cleanups/executed:cleanups")
}

// AwaitCleanups waits for the finalizers and cleanups that are queued. It
// gives up, and returns false, if none ends for as long as patience.
func AwaitCleanups(patience time.Duration) bool {
	const eagerness = 10 * time.Millisecond
	queued := total("/gc/finalizers/queued:finalizers", "/gc/cleanups/queued:cleanups")
	for run, since := uint64(0), Nanotime(); ; {
		if now := CleanupsRun(); now >= queued {
			return true
		} else if now > run {
			run, since = now, Nanotime()
		}
		switch waited := time.Duration(Nanotime() - since); {
		case waited > patience:
			return false
		case waited > eagerness:
			time.Sleep(time.Millisecond)
		default:
			runtime.Gosched() // a sleep would move a synctest bubble's clock
		}
	}
}
