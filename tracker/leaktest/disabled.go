//go:build !refleak

package leaktest

import (
	"time"

	"github.com/refleak/refleak/tracker"
)

func watchTest(string, time.Duration) (finish func() error) { return tracker.Check }
func watchAll(time.Duration) (finish func() error)          { return tracker.Check }
