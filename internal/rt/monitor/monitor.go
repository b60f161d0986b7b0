// Package monitor runs the periodic check.
package monitor

import (
	"runtime"
	"sync"
	"time"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/rt/settings"
	"github.com/refleak/refleak/internal/rt/verdict"
)

// beat is how often the monitor wakes, and so how exact a busy program's ages are.
const beat = 250 * time.Millisecond

// busyRate is the references per beat above which they share the beat's time.
const busyRate = 1000

// A monitor checks for leaks from time to time. It keeps no goroutine between
// beats, which leaves goroutine leak checkers undisturbed.
type monitor struct {
	mu            sync.Mutex
	settings      settings.Settings
	onLeak        func(report.Report)
	timer         *time.Timer
	beating       bool
	checking      bool
	taken         int64 // as of the last beat
	checks, looks pace
	nap           nap

	log     leakLog // of the check in progress
	archive archive
}

// configure puts s into force, by the next beat. An interval of zero stops the beats.
func (m *monitor) configure(s settings.Settings) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settings = s
	if !m.beating && !m.nap.dozing {
		m.checks.ended = goruntime.Nanotime()
		m.nap.began = m.checks.ended
	}
	if !goruntime.InBubble() {
		m.start()
	} else if !m.beating { // a timer would run on the bubble's clock
		m.nap.begin(m.rouse)
		m.nap.untilCollection(m.rouse)
	}
}

// stop ends the checks, and reports whether one is under way.
func (m *monitor) stop() (checking bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settings.Interval = 0
	return m.checking
}

func (m *monitor) rouse() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.start()
}

func (m *monitor) start() {
	m.nap.end()
	if m.beating || m.settings.Interval == 0 {
		return
	}
	m.beating = true
	if first := min(beat, m.settings.Interval); m.timer == nil {
		m.timer = time.AfterFunc(first, m.wake)
	} else {
		m.timer.Reset(first)
	}
}

func (m *monitor) wake() {
	m.mu.Lock()
	defer m.mu.Unlock()
	interval := m.settings.Interval
	now, taken := goruntime.Nanotime(), live.Taken()
	if interval > 0 && taken-m.taken > busyRate && m.settings.Age >= 2*beat {
		live.SetCoarseTime(now)
	} else {
		live.SetCoarseTime(0)
	}
	quiet := taken == m.taken
	m.taken = taken
	if m.beating = interval > 0 && !m.nap.dozing; !m.beating {
		return
	}
	m.timer.Reset(min(beat, interval))
	if m.checking {
		return
	}
	look := m.looks.due(now, max(interval, m.settings.Age), nil)
	check := m.checks.due(now, interval, live.Len) || m.checks.swollen(now, interval, goruntime.LiveHeap)
	if quiet && m.checks.rested(now) && m.nap.due(now, interval) {
		m.nap.begin(m.rouse)
		check = true // it may be the last
	}
	if m.checking = look || check || m.nap.dozing; m.checking {
		go m.work(m.settings, look, check)
	}
}

func (m *monitor) work(s settings.Settings, look, check bool) {
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.checking = false
	}()
	if look {
		cost := costOf(func() { verdict.Look(s.Age) })
		m.mu.Lock()
		m.looks.record(goruntime.Nanotime(), cost, 0, false)
		m.mu.Unlock()
	}
	var news report.Report
	if check {
		news = m.check(s)
	}
	m.mu.Lock()
	m.nap.untilCollection(m.rouse) // only now, since a check collects
	onLeak := m.onLeak
	m.mu.Unlock()
	switch {
	case len(news.Sites) == 0:
	case onLeak != nil:
		onLeak(news)
	default:
		m.log.write(news)
	}
}

func (m *monitor) check(s settings.Settings) (news report.Report) {
	cost := costOf(func() {
		if news = verdict.Patrol(); news.Count() > 0 && goruntime.LiveHeap() > headroom/2 {
			runtime.GC() // the lost values were still alive in the check's last collection
		}
		if s.Out != "" {
			m.archive.write(s.Out, verdict.Raw())
		}
	})
	listed := live.Len()

	m.mu.Lock()
	defer m.mu.Unlock()
	m.checks.record(goruntime.Nanotime(), cost, listed, news.Count() > 0)
	m.checks.weigh(goruntime.LiveHeap())
	return news
}
