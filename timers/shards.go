package timers

import (
	"runtime"
	"sync/atomic"
	"unsafe"
)

const (
	shardsPerProc = 4
	maxShards     = 64
	homeBits      = 8
	// After tolerance collisions on a shard, up to evictions timers leave it.
	tolerance = 4
	evictions = 256
)

// shards spreads goroutines over locks. Each goroutine has a home shard for
// its new timers, and moves on to the next one when it meets contention there.
type shards struct {
	all   []shard
	homes [1 << homeBits]atomic.Pointer[shard]
	moves atomic.Uint32
}

func (ss *shards) init(m *Manager) {
	// Shards do not order their ties. The ordered queue's order is total, and under
	// Poll a timer that re-arms itself on a stopped clock would starve another shard's.
	count := 1
	if m.tick != 0 && !m.manual {
		count = min(shardsPerProc*runtime.GOMAXPROCS(0), maxShards)
	}
	ss.all = make([]shard, count)
	for i := range ss.all {
		s := &ss.all[i]
		s.manager, s.oneShot.shard = m, s
		s.bound.Store(int64(never))
		if m.tick == 0 {
			s.queue = new(ordered)
		} else {
			s.queue = &wheel{tick: uint64(m.tick)}
		}
		if !m.manual { // it takes a goroutine to end a burst
			s.burst.window = min(m.tick, maxWindow)
		}
	}
}

// home returns the calling goroutine's entry in homes. Go has no goroutine
// identity, but the address of a stack is a good enough hint: any shard is correct.
func (ss *shards) home() *atomic.Pointer[shard] {
	const (
		minStackBits = 11
		goldenRatio  = 0x9E3779B97F4A7C15
	)
	var onStack byte
	stack := uint64(uintptr(unsafe.Pointer(&onStack))) >> minStackBits
	return &ss.homes[stack*goldenRatio>>(64-homeBits)]
}

// lockHome locks the calling goroutine's shard and returns it.
func (ss *shards) lockHome() *shard {
	s := ss.own()
	if !s.mu.TryLock() {
		s.mu.Lock()
		ss.collided(s)
	}
	return s
}

// own returns the calling goroutine's shard.
func (ss *shards) own() *shard {
	home := ss.home()
	if s := home.Load(); s != nil {
		return s
	}
	return ss.move(home)
}

// collided records that the caller had to wait for the lock of s, which it now
// holds. If that keeps happening, the caller and some timers move elsewhere.
func (ss *shards) collided(s *shard) {
	if s.collisions++; s.collisions < tolerance {
		return
	}
	s.collisions, s.crowded = 0, evictions
	if home := ss.home(); home.Load() == s {
		ss.move(home)
	}
}

func (ss *shards) move(home *atomic.Pointer[shard]) *shard {
	s := &ss.all[ss.moves.Add(1)%uint32(len(ss.all))]
	home.Store(s)
	return s
}

// each calls visit on every shard with all of them locked, so that it meets
// every timer exactly once, even one that is moving.
func (ss *shards) each(visit func(*shard)) {
	for i := range ss.all {
		ss.all[i].mu.Lock()
	}
	for i := range ss.all {
		visit(&ss.all[i])
	}
	for i := range ss.all {
		ss.all[i].mu.Unlock()
	}
}

// earliest returns the shard that is due first, its bound, and the lowest bound of the others.
func (ss *shards) earliest() (s *shard, first, second instant) {
	first, second = never, never
	for i := range ss.all {
		if bound := instant(ss.all[i].bound.Load()); bound < first {
			s, first, second = &ss.all[i], bound, first
		} else {
			second = min(second, bound)
		}
	}
	return s, first, second
}
