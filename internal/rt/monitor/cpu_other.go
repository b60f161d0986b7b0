//go:build !unix

package monitor

import "time"

func processCPU() time.Duration { return 0 }
