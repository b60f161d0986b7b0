package timers

import (
	"log/slog"
	"time"
)

// An Option configures a [Manager].
type Option func(*config)

type config struct {
	tick       time.Duration // 0 selects the ordered queue
	manual     bool
	fixedDelay bool
	maxPending int64 // 0 means no cap
	executor   func(task func())
	onPanic    func(value any, stack []byte)
}

// Wheel selects the hashed wheel, on which a timer fires at most two ticks
// late. It panics unless tick is positive.
func Wheel(tick time.Duration) Option {
	if tick <= 0 {
		panic("timers: Wheel needs a positive tick")
	}
	return func(c *config) { c.tick = tick }
}

// Manual leaves it to the caller to run due callbacks, with [Manager.Poll].
func Manual() Option {
	return func(c *config) { c.manual = true }
}

// FixedDelay makes periodic timers wait a whole period after each callback
// returns, instead of keeping a fixed rate.
func FixedDelay() Option {
	return func(c *config) { c.fixedDelay = true }
}

// MaxPending refuses to start a timer while n are pending: its [Timer.Err] is
// then [ErrFull]. It panics unless n is positive.
func MaxPending(n int) Option {
	if n <= 0 {
		panic("timers: MaxPending needs a positive cap")
	}
	return func(c *config) { c.maxPending = int64(n) }
}

// Executor hands each due callback to submit, in deadline order, instead of
// running it. submit must see to it that the task runs, on any goroutine. A
// periodic timer is re-armed when its task ends, so it does not overlap itself.
func Executor(submit func(task func())) Option {
	if submit == nil {
		panic("timers: Executor needs a function")
	}
	return func(c *config) { c.executor = submit }
}

// OnPanic passes what a callback or the [Executor] panics with to handle,
// instead of logging it through [log/slog]. Either way the timers go on.
func OnPanic(handle func(value any, stack []byte)) Option {
	if handle == nil {
		panic("timers: OnPanic needs a function")
	}
	return func(c *config) { c.onPanic = handle }
}

func logPanic(value any, stack []byte) {
	slog.Error("timers: callback panicked", "panic", value, "stack", string(stack))
}
