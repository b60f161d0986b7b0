package timers

import (
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

func TestSleepsUntilTheFirstDeadline(t *testing.T) {
	for _, opts := range [][]Option{nil, {Wheel(time.Millisecond)}} {
		synctest.Test(t, func(t *testing.T) {
			m := New(opts...)
			timer := m.AfterFunc(time.Hour, func() {})
			assert.Equal(t, instant(time.Hour), m.driver.target, "no wake-up on the way, not even to move it down the wheel")
			timer.Reset(2 * time.Hour)
			assert.Equal(t, instant(2*time.Hour), m.driver.target)
			timer.Stop()
			assert.False(t, m.driver.alarm.Stop(), "the alarm is still set")
		})
	}
}

func TestTimerIsSmall(t *testing.T) {
	assert.LessOrEqual(t, unsafe.Sizeof(Timer{}), uintptr(32))
}
